"""Writes generated apples as a YOLO data set, which the grader and the defect detector take as `extra`."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ripeness.apples import names
from ripeness.apples.augment import Sample
from ripeness.apples.cropping import WHOLE, shared
from ripeness.apples.datasets import DefectSet, GradeSet, brightened
from ripeness.apples.gan.generator import DamageGenerator, load_generator
from ripeness.apples.gan.patches import outline, patch_of, square_around
from ripeness.data.boxes import Boxed, save_yolo
from ripeness.data.spreadsheets import escape_text
from ripeness.days import LAST_DAY
from ripeness.errors import InputError
from ripeness.files import check_empty, new_folder
from ripeness.nn.grids import as_tensor
from ripeness.nn.resizing import resize_by_halves
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.ripener import Ripening

CLASSES = [*names.GRADES, names.DEFECT]
COLUMNS = ["file_name", "synthetic", "grade", "source", "model", "seed"]
SIZES = {"grader": 192, "defects": 352}
SMALLEST = {"grader": 0.12, "defects": 0.0}  # the grader's small input cannot show a speck
REACH = 0.38  # from the crop's middle: a lesion farther out might leave the apple
COVERED = 0.35  # of the crop: with less of it found, most of the apple would keep its colour
TRIES = 10  # source apples for each one wanted
DAYS = {names.UNRIPE: (0, 0.2 * LAST_DAY), names.RIPE: (0.8 * LAST_DAY, LAST_DAY)}
GeneratedApple = tuple[Path, str, Sample]  # the source photo, the grade and the picture


def generate_apples(
    data: str | Path,
    out: str | Path,
    task: str,
    count: int = 600,
    damage: str | Path = "apple-damage",
    ripener: str | Path = "",
    finder: str = "apple-finder",
    seed: int = 0,
) -> dict[str, int]:
    """Make `count` apples from the training split of a data set for `task`. Returns how many of each grade.

    With `ripener`, a RipenessGAN run on unripe and ripe apples, half of the grader's change ripeness.
    """
    data, out, rng = Path(data), Path(out), np.random.default_rng(seed)
    if task not in SIZES:
        raise InputError(f"Apples are generated for {' or '.join(SIZES)}, not for '{task}'.")
    if count < 1:
        raise InputError("Ask for at least one apple.")
    if ripener and task != "grader":
        raise InputError("Only the grader learns from apples of other ripeness.")
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError("Generated apples cannot go inside the data set: they would pass for real ones.")
    check_empty(out)
    generator = load_generator(damage)
    source = GradeSet(data) if task == "grader" else DefectSet(data, finder)
    changed = count // 2 if ripener else 0
    apples = islice(_apples(source, SIZES[task], rng), TRIES * count)
    streams = [
        (ripener, changed, _ripened(islice(apples, TRIES * changed), ripener, rng)),
        (damage, count - changed, _damaged(apples, generator, SMALLEST[task], rng)),
    ]
    rows: list[list[str]] = []
    with new_folder(out) as folder:
        for model, wanted, stream in streams:
            for path, grade, apple in islice(stream, wanted):
                name = f"generated_{len(rows):05d}"
                labels = [CLASSES.index(grade)] + [CLASSES.index(names.DEFECT)] * len(apple.boxes)
                save_yolo(folder, name, apple.pixels, np.vstack([WHOLE, apple.boxes]), labels)
                origin = path.absolute().relative_to(data.absolute()).as_posix(), Path(model).name
                rows.append([f"images/{name}.jpg", "true", grade, *map(escape_text, origin), str(seed)])
        if not rows:
            raise InputError(f"No apple in {data.name} has room for more damage.")
        (folder / "classes.txt").write_text("\n".join(CLASSES) + "\n")
        with (folder / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
    return {grade: sum(row[2] == grade for row in rows) for grade in names.GRADES}


def injure(apple: Sample, generator: DamageGenerator, smallest: float, rng: np.random.Generator) -> Sample:
    """Add up to three lesions, clear of those that an apple has. Its fourth channel is the damaged area."""
    pixels, boxes, size = apple.pixels.copy(), apple.boxes, len(apple.pixels)
    noise = torch.Generator().manual_seed(int(rng.integers(2**62)))
    for *sides, dark in rng.choice(np.array(generator.config.lesions), rng.choice([1, 1, 2, 3])):
        sides = np.array(sides) * rng.uniform(0.85, 1.15, 2)
        sides = (sides * max(1, smallest * rng.uniform(1, 2.5) / sides.max())).clip(4 / size, 0.6)
        angle, distance = rng.uniform(0, 2 * np.pi), rng.random() ** 0.5 * (REACH - sides.max() / 2)
        centre = 0.5 + distance * np.array([np.cos(angle), np.sin(angle)])
        box = np.concatenate([centre - sides / 2, centre + sides / 2])
        if shared(box[None], boxes).any():
            continue
        area, square = outline(box, size, rng), square_around(box, size)
        patch = as_tensor(patch_of(np.dstack([pixels[..., :3], area]), square)[None])
        factor = generator(patch, torch.tensor([float(dark)]), noise)[0].permute(1, 2, 0).numpy()
        skin = pixels[square][..., :3]
        skin[:] = (skin * resize_by_halves(factor, len(skin), len(skin))).round().clip(0, 255)
        pixels[..., 3] |= area
        boxes = np.vstack([boxes, box])
    return Sample(pixels, boxes, np.zeros(len(boxes), int))


def _apples(source: GradeSet | DefectSet, size: int, rng: np.random.Generator) -> Iterator[GeneratedApple]:
    """Training apples to start from, each with a fourth channel: all of them, then all again, without end."""

    def crops(item: Boxed) -> Iterator[GeneratedApple]:
        if isinstance(source, DefectSet):
            yield from ((item.path, "", brightened(crop)) for crop in source.crops([item], size))
        else:
            for crop in source.crops([item], size, sound := list(DAYS)):
                undamaged = np.pad(crop.pixels, [(0, 0), (0, 0), (0, 1)])
                yield item.path, sound[crop.labels[0]], replace(crop, pixels=undamaged)

    while True:
        found = False
        for number in rng.permutation(len(source.data.train)):
            for apple in crops(source.data.train[number]):
                found = True
                yield apple
        if not found:
            raise InputError(f"{source.data.name} has no unripe or ripe training apples to start from.")


def _damaged(
    apples: Iterator[GeneratedApple], generator: DamageGenerator, smallest: float, rng: np.random.Generator
) -> Iterator[GeneratedApple]:
    for path, _, apple in apples:
        if len((injured := injure(apple, generator, smallest, rng)).boxes) > len(apple.boxes):
            yield path, names.DEFECTIVE, injured


def _ripened(
    apples: Iterator[GeneratedApple], ripener: str | Path, rng: np.random.Generator
) -> Iterator[GeneratedApple]:
    for path, grade, apple in apples:
        other = names.RIPE if grade == names.UNRIPE else names.UNRIPE
        try:
            ripening = Ripening(Image.fromarray(apple.pixels[..., :3]), ripener, insist=True)
        except NoFruitError:
            continue
        if sum(fruit.area for fruit in ripening.fruits) > COVERED:
            frame = next(ripening.frames([rng.uniform(*DAYS[other])]))
            yield path, other, replace(apple, pixels=np.asarray(frame))
