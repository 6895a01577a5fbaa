"""`python -m ripeness.ripening.recipe DATA OUT` trains the shipped crops and their rivals again."""

from pathlib import Path
from typing import Any

import typer

from ripeness.ripening.methods.registry import METHODS, TASK_OF
from ripeness.training.loop import train

EQUAL_MINUTES = 7  # of each row in the comparisons
DAYS_ONLY: dict[str, Any] = {"generator": False, "estimator_batch": 32}
DAYS_KEPT: dict[str, Any] = {"estimator_batch": 0}


def rebuild(data: Path, out: Path, trial: bool = False) -> None:
    """Each run goes into OUT/NAME, for the shipped weights' processor minutes. A trial is two steps each."""

    def run(name: str, minutes: float, start: str = "", method: str = "ripenessgan", **options: Any) -> None:
        crop = name.partition("-")[0]
        preset = METHODS[method].preset
        if method == "ripenessgan":
            preset = "fine" if crop == "avocado" else "default"
            options |= {"size": 128} if crop in ("banana", "tomato") else {}
        budget: dict[str, Any] = {"steps": 2, "max_photos": 10} if trial else {"minutes": minutes}
        options |= budget | {"start": out / start if start else None, "clock": "cpu"}
        train(TASK_OF[method], data / crop, out / name, preset, **options)

    for crop in ("avocado", "banana"):
        run(f"{crop}-equal", EQUAL_MINUTES, marks=0)
    run("avocado-days", 30, **DAYS_ONLY)
    run("avocado", 12, "avocado-equal", estimator=str(out / "avocado-days"), **DAYS_KEPT)
    run("banana-days", 2, "banana-equal", **DAYS_ONLY)
    run("banana", 5, "banana-days", **DAYS_KEPT)
    for crop, minutes in {"coffee": 4, "strawberry": 4, "tomato": 6.5}.items():
        run(f"{crop}-days", 4, **DAYS_ONLY)
        run(crop, minutes, f"{crop}-days", **DAYS_KEPT)
    for method in ("paper", "cyclegan", "ddpm"):
        for crop in ("avocado", "banana"):
            run(f"{crop}-{method}", EQUAL_MINUTES, method=method)
        for crop in ("coffee", "strawberry", "tomato"):
            run(f"{crop}-{method}", 2, f"banana-{method}", method)


if __name__ == "__main__":
    typer.run(rebuild)
