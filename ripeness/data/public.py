"""Data sets to get: two public ones from their authors' repositories, and one that is made here."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ripeness.data import archives
from ripeness.data.download import Progress, download
from ripeness.data.published import AVOCADO_FOLDER, JUJUBE_SPLITS
from ripeness.errors import InputError

GITHUB = "https://github.com"


@dataclass(frozen=True)
class Source:
    """Where on GitHub a public data set is."""

    repository: str
    commit: str
    patterns: tuple[str, ...]  # the files to keep
    credit: str


SOURCES = {
    "jujube": Source(
        "kuiersaila/Jujube_classification_model",
        "HEAD",
        tuple(f"{folder}{ending}" for folder in JUJUBE_SPLITS for ending in ("/*", ".txt")),
        "The RipenessGAN paper's photos, about 630 MB. Their repository states no licence.",
    ),
    "avocado": Source(
        "ChronoStellar/Hass-Avocado-Dataset",
        "416f955dcbd79bd456baa0cf0a5ef71b5c460683",
        (f"{AVOCADO_FOLDER}/*",),
        "14,710 photos by Xavier, Rodrigues and Silva (2024), doi:10.17632/3xd9n945v8.1, CC BY 4.0.",
    ),
}
CREDITS = {
    "practice": "Synthetic fruit, drawn on this computer. It needs no network.",
    **{name: source.credit for name, source in SOURCES.items()},
}


def get_dataset(name: str, progress: Progress | None = None) -> Path:
    """The data set's folder, after fetching it if it is not there yet. `progress` counts bytes."""
    if name not in CREDITS:
        raise InputError(f"There is no data set '{name}'. Choose from: {', '.join(CREDITS)}.")
    # A plain name could be one of the user's own uploads.
    folder = archives.datasets_folder() / f"{name}-{'synthetic' if name == 'practice' else 'published'}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        if name == "practice":
            from ripeness.data.render import write_practice_set

            return archives.add_dataset(write_practice_set(Path(scratch, name)), folder.name, folder.parent)
        source, file = SOURCES[name], Path(scratch, f"{name}.zip")
        try:
            download(f"{GITHUB}/{source.repository}/archive/{source.commit}.zip", file, progress=progress)
        except InputError as error:
            raise InputError(f"{error} The practice set needs no network.") from None
        return archives.import_zip(file, folder.name, lambda path: any(map(path.match, source.patterns)))
