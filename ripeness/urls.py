"""Pictures inside text, for a page or a results file."""

import base64
import io

import numpy as np
from PIL import Image


def data_url(pixels: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=88 if pixels.size > 500_000 else 96)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
