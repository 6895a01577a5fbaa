"""Writes version-1.tar.xz. Run it with a clone of 5a50158 on PYTHONPATH, never with later code.

The runs train on rendered berries. To keep the archive small, `slider` has its checkpoint's large tensors
rounded, and all other large tensors are zero. `expected.json` is what 5a50158 gives after that.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import ripeness
from ripeness.data.render import write_practice_set
from ripeness.training.trainer import Trainer

TINY = {"size": 32, "widths": [8, 8, 8], "critic_widths": [8, 8], "estimator_batch": 4}
APPLE = {"size": 64, "weights": "random"}
RUNS = {
    "slider": ("ripenessgan", "berries", TINY),
    "shared-matte": ("ripenessgan", "berries", TINY | {"matte_share": 0, "detail": 8}),
    "paper": ("ripenessgan", "berries", TINY | {"matte_share": 0, "form": "paper"}),
    "cyclegan": ("cyclegan", "berries", {"size": 32, "width": 4, "blocks": 1, "critic_width": 4}),
    "ddpm": ("ddpm", "berries", {"size": 32, "widths": [8, 8], "inference_steps": 2}),
    "grader": ("grader", "berries", APPLE),
    "finder": ("finder", "boxes", APPLE),
    "defects": ("defects", "boxes", APPLE | {"finder": ""}),
}


def stop_after_two(trainer, progress, step=Trainer.step):
    trainer.session.stopping = trainer.clock.step == 1
    return step(trainer, progress)


def shrink(file):
    with safe_open(file, "pt") as opened:
        metadata = opened.metadata()
    tensors = {key: value.clone() for key, value in load_file(file).items()}
    for key, value in tensors.items():
        if file == Path("slider/checkpoint/model.safetensors"):
            if value.dtype == torch.half and value.numel() > 2000:
                value.view(torch.int16).add_(128).bitwise_and_(-256)
        elif value.numel() > 300 and "parametrizations" not in key:  # spectral norm would divide by zero
            value.zero_()
    save_file(tensors, file, metadata)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    target, Trainer.step = Path(sys.argv[1]).resolve(), stop_after_two
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        photos = sorted(write_practice_set(Path("berries"), 7).rglob("*.jpg"))
        for part in ("images", "labels"):
            Path("boxes", part).mkdir(parents=True)
        Path("boxes/classes.txt").write_text("apple\ndefect\n")
        for number, photo in enumerate(photos):
            shutil.copy(photo, f"boxes/images/{number}.jpg")
            Path(f"boxes/labels/{number}.txt").write_text("0 .5 .5 .6 .6\n1 .5 .5 .2 .2\n")
        for name, (task, data, options) in RUNS.items():
            with suppress(KeyboardInterrupt):
                ripeness.train(task, data, name, steps=4, batch_size=2, **options)
            shutil.rmtree(f"{name}/cache")
            spec = Path(name, "run.json")
            spec.write_text(spec.read_text().replace(f"{scratch}/", ""))
        for file in Path().rglob("*.safetensors"):
            shrink(file)
        expected = {
            "photo": photos[0].as_posix(),
            "growth_day": ripeness.age(photos[0], "slider").growth_day,
            "colour": np.asarray(ripeness.ripen(photos[0], "slider", 56))[40:56, 40:56].mean((0, 1)).tolist(),
        }
        Path("expected.json").write_text(json.dumps(expected))
        with tarfile.open(target, "w:xz") as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path, filter=anonymous)
