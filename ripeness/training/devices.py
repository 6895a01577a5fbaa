"""Which device trains, and how to get the most from it."""

import ctypes
import hashlib
import logging
import os
import platform
import time

import psutil
import torch
from torch import nn
from torch.optim import SGD, Adam, AdamW, Optimizer

from ripeness.errors import InputError
from ripeness.training import failures
from ripeness.training.run import Spec

log = logging.getLogger(__name__)


def available() -> list[str]:
    """This machine's devices, the fastest first."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def pick(name: str) -> torch.device:
    """The named device or, for auto, the fastest on which a training step works."""
    devices = available()
    chosen = {"cuda": "cuda:0"}.get(name.lower(), name.lower())
    if chosen not in ("auto", *devices):
        raise InputError(f"There is no device '{name}' here. Choose from: auto, {', '.join(devices)}.")
    for device in map(torch.device, devices if chosen == "auto" else [chosen]):
        if not (fault := _fault(device)):
            return device
        if chosen == "auto":
            log.warning("Passing over %s, on which torch cannot train: %s", device, fault)
    raise InputError(f"torch cannot train on {chosen}: {fault} Choose the device cpu.")


def _fault(device: torch.device) -> str:
    """Why a step fails, if it does. torch also lists GPUs whose driver or model is too old for it."""
    # Under torchrun, every process would take memory on the first GPU.
    if device.type == "cpu" or "WORLD_SIZE" in os.environ:
        return ""
    try:
        _try_step(device)
    except Exception as error:  # torch has no one kind of error for these
        if failures.known_cause(error) != failures.NO_MEMORY:  # a full GPU works, and has a queue
            return (str(error).strip() or repr(error)).splitlines()[0].rstrip(".") + "."
    return ""


@torch.enable_grad()
def _try_step(device: torch.device) -> None:
    network = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.Flatten(), nn.Linear(32, 1)).to(device)
    network(torch.rand(2, 3, 4, 4, device=device)).sum().backward()
    SGD(network.parameters()).step()
    next(network.parameters()).cpu()  # a GPU reports its errors only once a result is read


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


def work_seconds(device: torch.device) -> float:
    """A clock for the device's work: on a CPU, the processor time of each thread, and on a GPU real time."""
    return time.process_time() / torch.get_num_threads() if device.type == "cpu" else time.perf_counter()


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
    """Compile in place, so that names in the state stay as they are.

    A network that is trained through other methods than `forward` names them in `COMPILED`.
    """
    if mode == "off":
        return
    torch._dynamo.config.suppress_errors = True  # without a compiler, train uncompiled
    torch_mode = "reduce-overhead" if mode == "graphs" else None
    if methods := getattr(module, "COMPILED", ()):
        for method in methods:
            path, _, name = method.rpartition(".")
            owner = module.get_submodule(path)
            setattr(owner, name, torch.compile(getattr(owner, name), mode=torch_mode))
    elif type(module).forward is not nn.Module.forward:
        module.compile(mode=torch_mode)
    else:  # a holder of networks, which the task calls one by one
        for child in module.children():
            compile_networks(child, mode)


def gpu_memory_mb(device: torch.device) -> int | None:
    return torch.cuda.max_memory_reserved(device) >> 20 if device.type == "cuda" else None
