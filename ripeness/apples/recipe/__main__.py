"""`python -m ripeness.apples.recipe DATA OUT` writes OUT/grades, OUT/find and OUT/defects."""

from pathlib import Path

import typer

from ripeness.apples.finder import Finder
from ripeness.apples.recipe.sets import Sets
from ripeness.apples.recipe.stock import Stock


def main(data: Path, out: Path, finder: str = "") -> None:
    """Build the apple training sets from DATA, which holds apples/, avocado/, tomato/ and tomato-masks/.

    With a trained --finder, it adds OUT/grades-mined and OUT/find-green, for the second stage.
    """
    if any(out.glob("grades-mined/" if finder else "*/")):
        raise typer.BadParameter(f"{out} already holds these sets. Choose a new folder.")
    sets = Sets(Stock(data, out / "fruit.json"), out)
    if finder:
        sets.write_grades(Finder(finder))
        sets.write_find(second=True)
    else:
        sets.write_grades()
        sets.write_find()
        sets.write_defects()


if __name__ == "__main__":
    typer.run(main)
