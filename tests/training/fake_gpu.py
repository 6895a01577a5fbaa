"""Fake GPU tensors: they hold real numbers on the CPU, name another device, and break where that one does.

So a step's branches run as they would there. None of the device's own kernels is run.
"""

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
MOVES = (Tensor.to, Tensor.cpu)
# These take tensors from two devices.
MIXING = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "expand_as", "view_as"}


def is_fake(tensor):
    return getattr(tensor.untyped_storage(), "fake", False)


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


class FakeGPU(TorchFunctionMode):
    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind, 0)

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        inputs = tensors_in(args, kwargs)
        there = any(map(is_fake, inputs))
        if func is torch.device or name == "_parse_to":
            return func(*args, **kwargs)
        if name == "__get__" and there:
            places = {"device": self.device, "is_cpu": False, f"is_{self.device.type}": True}
            if func.__self__.__name__ in places:
                return places[func.__self__.__name__]
        if func in MOVES:
            return self._move(args[0], [CPU] if func is Tensor.cpu else args[1:], kwargs)
        if kwargs.get("device") is not None:
            there, kwargs["device"] = torch.device(kwargs["device"]) != CPU, CPU
            result = func(*args, **kwargs)
            return self._place(result.clone() if any(result is each for each in inputs) else result, there)
        if there:
            self._check(func, name, args, inputs)
        result = func(*args, **kwargs)
        return self._place(result, there and name != "copy_")

    def _move(self, tensor, args, kwargs):
        if args and isinstance(args[0], Tensor):
            there, dtype = is_fake(args[0]), args[0].dtype
        else:
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            there = is_fake(tensor) if device is None else device != CPU
        layout = kwargs.get("memory_format", torch.preserve_format)
        return self._place(tensor.to(CPU, dtype, copy=there != is_fake(tensor), memory_format=layout), there)

    def _place(self, result, there):
        for tensor in tensors_in(result) if there else []:
            assert self.device.type != "mps" or tensor.dtype != torch.float64, "MPS has no float64"
            tensor.untyped_storage().fake = True
        return result

    def _check(self, func, name, args, inputs):
        assert name not in ("numpy", "__array__"), "numpy needs a tensor on the CPU"
        if name in ("__getitem__", "__setitem__"):  # indices may stay on the CPU, and a slice may be copied
            assert is_fake(args[0]) or not any(map(is_fake, tensors_in(args[1]))), "indexed from a GPU"
        elif name not in MIXING:
            assert all(is_fake(tensor) or not tensor.ndim for tensor in inputs), f"{name} mixes devices"
        if self.device.type == "mps" and func is F.adaptive_avg_pool2d:
            sizes = zip(args[0].shape[-2:], torch.tensor(args[1]).expand(2).tolist(), strict=True)
            assert all(old % new == 0 for old, new in sizes), "MPS pools only sizes that divide"
        if self.device.type == "mps" and func is F.scaled_dot_product_attention:
            assert args[0].shape[-1] == args[2].shape[-1], "on MPS, torch 2.11 needs equal widths"
