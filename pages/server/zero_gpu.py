"""ZeroGPU starts no app without a GPU function. The tabs need none, so this one only names the GPU."""

import gradio as gr

from ripeness.training import space


def build() -> None:
    if space.is_zero_gpu():
        import spaces  # every Gradio Space has it

        gr.api(spaces.GPU(gpu_name, duration=5), api_name="gpu_name", api_visibility="undocumented")


def gpu_name() -> str:
    import torch

    return torch.cuda.get_device_name()
