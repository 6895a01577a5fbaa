"""`python -m ripeness.apples.recipe DATA OUT` writes OUT/grades, OUT/find and OUT/defects."""

from pathlib import Path

import typer

from ripeness.apples.recipe.sets import Sets
from ripeness.apples.recipe.stock import Stock


def main(data: Path, out: Path) -> None:
    """Build the apple training sets from DATA, which holds apples/, avocado/, tomato/ and tomato-masks/."""
    if any(out.glob("*/")):
        raise typer.BadParameter(f"{out} already holds folders. Choose a new one.")
    sets = Sets(Stock(data, out / "fruit.json"), out)
    sets.write_grades()
    sets.write_find()
    sets.write_defects()


if __name__ == "__main__":
    typer.run(main)
