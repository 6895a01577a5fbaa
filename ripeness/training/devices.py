"""Which device trains, and how to get the most from it."""

import ctypes
import hashlib
import os
import platform

import psutil
import torch
from torch import nn
from torch.optim import SGD, Adam, AdamW, Optimizer

from ripeness.errors import InputError
from ripeness.training.run import Spec


def available() -> list[str]:
    """This machine's devices, the fastest first."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def pick(name: str) -> torch.device:
    devices = available()
    chosen = {"auto": devices[0], "cuda": "cuda:0"}.get(name.lower(), name.lower())
    if chosen not in devices:
        raise InputError(f"There is no device '{name}' here. Choose from: auto, {', '.join(devices)}.")
    return torch.device(chosen)


def queue_name(device: torch.device) -> str:
    """One name for each piece of hardware. Runs pinned to different cores do not wait for each other."""
    if device.type == "cuda":
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        return f"cuda-{visible.split(',')[device.index].strip() if visible else device.index}"
    if device.type == "cpu" and hasattr(psutil.Process, "cpu_affinity"):
        return "cpu-" + hashlib.sha256(str(psutil.Process().cpu_affinity()).encode()).hexdigest()[:8]
    return device.type


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return f"{name} CPU, {torch.get_num_threads()} thread(s)" if device.type == "cpu" else f"{name} GPU"


def has_bf16(device: torch.device) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def activate(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")


def seed(value: int, device: torch.device) -> None:
    """Seed the generators in use. torch.manual_seed visits every backend, too slowly for each step."""
    torch.default_generator.manual_seed(value)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(value)


def keep_freed_memory() -> None:
    """glibc hands each large tensor's pages back to the system, and the next step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**30)
        mallopt(mmap_max, 0)


def place(modules: nn.Module, optimizers: list[Optimizer], device: torch.device) -> None:
    """Move the networks, with the memory layout and the optimiser kernels that are fastest there."""
    modules.to(device)
    if device.type == "mps":
        return
    modules.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for optimizer in optimizers:
        if type(optimizer) in (Adam, AdamW, SGD):
            for group in optimizer.param_groups:
                group.update(fused=True, foreach=None)


def compile_mode(asked: str, device: torch.device, spec: Spec) -> str:
    """Compiling takes a minute or so, which only a long run on a GPU earns back."""
    long = (spec.minutes or 0) >= 10 or (spec.steps or 0) >= 10_000
    return asked if asked != "auto" else "on" if device.type == "cuda" and long else "off"


def compile_networks(module: nn.Module, mode: str) -> None:
    """Compile in place, so that names in the state stay as they are."""
    if mode == "off":
        return
    torch._dynamo.config.suppress_errors = True  # without a compiler, train uncompiled
    if type(module).forward is not nn.Module.forward:
        module.compile(mode="reduce-overhead" if mode == "graphs" else None)
    else:  # a holder of networks, which the task calls one by one
        for child in module.children():
            compile_networks(child, mode)


def gpu_memory_mb(device: torch.device) -> int | None:
    return torch.cuda.max_memory_reserved(device) >> 20 if device.type == "cuda" else None
