"""How slow work on data says how far it is."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ripeness.data.download import Progress


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Progress]:
    """A bar on the terminal, which appears only if the work takes a while."""
    with tqdm(desc=label, unit=unit, unit_scale=True, disable=None, delay=0.5, leave=False) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
