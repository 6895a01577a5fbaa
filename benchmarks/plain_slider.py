"""The peer for the Ripen tab: a plain Gradio slider that returns a ready image, with no model behind it."""

import tempfile
from pathlib import Path

import gradio as gr

from ripeness.data.examples import examples
from ripeness.ripening.crops import WORKING_SIDE
from ripeness.ripening.ripener import Ripening

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, f"{day}.jpg")) for day in range(57)]
        frames = Ripening(examples("avocado")[0].path).frames(range(57), WORKING_SIDE)
        for file, frame in zip(files, frames, strict=True):
            frame.save(file, quality=88)
        with gr.Blocks(analytics_enabled=False) as demo:
            image, slider = gr.Image(files[0], elem_id="frame"), gr.Slider(0, 56, step=1)
            slider.input(
                lambda day: files[day], slider, image, show_progress="hidden", trigger_mode="always_last"
            )
        demo.launch(quiet=True)
