"""What a frozen DINOv2 sees in each patch of a photo. It is fetched once, and runs in 8 bits."""

import hashlib
import logging
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from ripeness.errors import InputError
from ripeness.nn.resizing import resize
from ripeness.nn.runtime import cached_session, export_onnx

MODEL, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = {
    "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
}
PATCH, WIDTH = 14, 384


def patch_features(photo: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """rows x columns x WIDTH patch tokens, from the photo stretched to fit."""
    pixels = resize(photo, PATCH * columns, PATCH * rows)
    tokens = session().run(None, {"pixels": pixels[None]})[0][0]
    return tokens[1:].reshape(rows, columns, WIDTH)


def pooled(patches: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mean token under a mask of the same view. Patches that the mask fills count for most."""
    weights = np.square(resize(mask, *patches.shape[1::-1])) + 1e-9
    return np.tensordot(weights / weights.sum(), patches, 2)


@cache
def session() -> onnxruntime.InferenceSession:
    return cached_session(_export, [Path(__file__)])


def _export() -> bytes:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import Dinov2Model

    class Tokens(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.dino = Dinov2Model.from_pretrained(_download(), attn_implementation="eager")

        def forward(self, pixels: torch.Tensor) -> torch.Tensor:
            scaled = (pixels - torch.tensor([123.675, 116.28, 103.53])) / torch.tensor(
                [58.395, 57.12, 57.375]
            )
            return self.dino(scaled.permute(0, 3, 1, 2)).last_hidden_state

    inputs = {"pixels": np.zeros((1, 16 * PATCH, 14 * PATCH, 3), np.uint8)}
    model = export_onnx(
        Tokens().eval(), inputs, {"pixels": {1: "height", 2: "width"}, "tokens": {1: "count"}}
    )
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "model.onnx")
        file.write_bytes(model)
        logging.disable(logging.WARNING)  # it advises an optimisation pass that gains nothing here
        try:
            # Seven-bit weights, since processors without VNNI overflow on eight.
            quantize_dynamic(file, file, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        return file.read_bytes()


def _download() -> Path:
    from huggingface_hub import snapshot_download

    print(f"Preparing {MODEL} (88 MB), which finds and names fruit. This happens once.", file=sys.stderr)
    try:
        folder = Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=list(SHA256)))
        sums = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in SHA256}
    except Exception as error:  # the HTTP library, and so its errors, change with the Hub client's version
        raise InputError(
            f"{MODEL}, which finds and names fruit, could not be downloaded from huggingface.co. Connect to "
            f"the internet once and run `ripeness setup`, or set HF_ENDPOINT to a mirror. ({error!r:.200})"
        ) from None
    if sums != SHA256:
        raise InputError(f"The download of {MODEL} is damaged. Delete {folder.parents[1]} and try again.")
    return folder
