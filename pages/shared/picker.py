"""The photo picker: a crop, an upload and examples."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
import numpy as np

from pages.server import access, gate, upkeep
from pages.server.errors import plain_errors
from pages.shared import look, lots
from pages.shared.choices import refreshed
from pages.shared.events import PRIVATE, QUIET
from ripeness.data.examples import Example, get_examples
from ripeness.errors import InputError
from ripeness.photos import open_photo
from ripeness.ripening.methods.registry import crop_of
from ripeness.urls import data_url

if TYPE_CHECKING:
    from ripeness.ripening.crops import Sight


@dataclass(frozen=True)
class Picked:
    """The crop and the photo that one visitor is looking at."""

    crop: str | None = access.FIRST_CROP  # None for a photo that shows no crop
    photo: Path | None = None
    label: str = ""  # an example's; an upload has none
    named: bool = False  # the visitor chose the crop. Otherwise each upload's own is taken
    insist: bool = False
    seed: int = 0
    lot: tuple[Path, ...] = ()  # all that were uploaded with it, if there were several
    key: str = field(default_factory=secrets.token_hex)  # tells a late answer about an earlier photo

    def file(self) -> Path:
        if self.photo is None:
            raise InputError("Upload a photo of this crop.")
        return upkeep.kept(self.photo)

    def sight(self) -> "Sight":
        return _sight(self.file(), self.file().stat().st_size)

    def recognised(self, crops: dict[str, Path]) -> "Picked":
        """With the crop that the photo shows. One that the visitor chose stays, for as long as it fits."""
        from ripeness.ripening.crops import NoFruitError

        if self.named and self.crop in crops:
            with suppress(NoFruitError):
                self.sight().fruits_of(crop_of(crops[self.crop]))
                return self
        found = self.sight().crop(crops.values())
        return replace(self, crop=next(label for label in crops if crops[label] == found), named=False)


def _recognised(photos: list[Path], last: Picked, crops: dict[str, Path]) -> Picked:
    """An upload's first photo of its crop. Three vote on that, so that a stray one does not decide."""
    lot = tuple(photos) if len(photos) > 1 else ()
    votes, refusals = [], []
    for photo in photos:
        try:
            votes.append(Picked(last.crop, photo, named=last.named, lot=lot).recognised(crops))
        except InputError as error:
            refusals.append(error)
        if len(votes) == 3:
            break
    if not votes:
        raise refusals[0]
    return max(votes, key=lambda vote: sum(other.crop == vote.crop for other in votes))


@lru_cache(maxsize=8)
def _sight(photo: Path, _size: int) -> "Sight":
    """Kept, so that a change of crop or a download does not look for the fruit again."""
    from ripeness.ripening.crops import Sight

    return Sight(photo)


class PhotoPicker:
    """A crop list, an upload and the crop's examples. The `opening` events fill the lists."""

    def __init__(
        self,
        name: str,
        crops: Callable[[], dict],
        examples: Callable[[str], list[Example]],
        opening: list,
        many: bool = False,
    ) -> None:
        self.name, self.crops, self.examples, self.picked = name, crops, examples, gr.State(Picked())
        self.crop = crop_list(list(crops()), f"{name}-crop")
        self.upload = photo_input("Upload a photo" + " or many" * many, many, f"{name}-upload")
        self.gallery = example_gallery(
            lambda crop: examples(crop or access.FIRST_CROP), [self.crop], [*opening, self.crop.change]
        )
        gr.on(opening, self._relist, self.crop, self.crop, **QUIET)

    def _relist(self, chosen: str | None) -> Any:
        return refreshed(self.crops(), chosen, access.FIRST_CROP if chosen else None)

    def show_in(
        self,
        viewer: gr.HTML,
        first: Any,
        show: Callable[[Picked], dict],
        tiles: gr.Gallery | None = None,
        leader: gr.State | None = None,
    ) -> None:
        """At the event `first` and at each pick, the viewer gets the scene that `show` gives for it.

        `tiles` shows a lot's photos, in their order. At `first`, the pick of another tab's `leader` is taken.
        """

        def answer(picked: Picked, listed: Any = gr.skip()) -> tuple:  # noqa: B008
            try:
                return picked, show(picked), listed
            except InputError as error:
                return picked, _refusal(picked, error), listed

        def example(crop: str, index: int, named: bool) -> Picked:
            found = (Picked(crop, each.path, each.label, named, True) for each in self.examples(crop)[index:])
            return next(found, Picked(crop, named=named))

        def start() -> tuple:
            return answer(example(access.FIRST_CROP, 0, False))

        def change_crop(crop: str | None, last: Picked) -> tuple:
            """A visitor's own photo stays; an example gives way to one of the new crop."""
            if not crop or crop == last.crop:  # it was set from the photo
                return gr.skip(), None, gr.skip()
            own = last.photo and not last.label
            return answer(
                Picked(crop, last.photo, named=True, lot=last.lot) if own else example(crop, 0, True)
            )

        def upload(files: str | list[str], last: Picked) -> tuple:
            photos = [Path(file) for file in ([files] if isinstance(files, str) else files)]
            if len(photos) > (most := lots.most_photos()):
                gr.Warning(
                    f"The page takes {most:,} photos at a time, so these {len(photos):,} were not read."
                )
                return gr.skip(), None, gr.skip()
            try:
                picked = _recognised(photos, last, self.crops())
            except InputError as error:
                picked = Picked(None, photos[0], lot=tuple(photos) if len(photos) > 1 else ())
                return picked, _refusal(picked, error), None
            return answer(picked, picked.crop)

        def select(last: Picked, event: gr.SelectData) -> tuple:
            crop = last.crop or access.FIRST_CROP
            return answer(example(crop, event.index, last.named), crop)

        def select_tile(last: Picked, event: gr.SelectData) -> tuple:
            return answer(replace(last, photo=next(iter(last.lot[event.index :]), last.photo), insist=False))

        def insist(last: Picked) -> tuple:
            return answer(replace(last, insist=True))

        def another(last: Picked) -> tuple:
            return answer(replace(last, seed=last.seed + 1))

        def follow(followed: tuple | None, lead: Picked) -> tuple:
            """What was picked here stays, until the other tab shows something new."""
            if lead.photo is None and lead.crop == access.FIRST_CROP:  # that tab is still loading
                lead = example(access.FIRST_CROP, 0, False)
            shown = lead.crop, lead.photo, lead.insist, lead.seed
            answered = (gr.skip(), None, gr.skip()) if shown == followed else answer(lead, lead.crop)
            return *answered, shown

        scene = gr.JSON(visible=False, elem_id=f"{self.name}-scene")
        outputs = [self.picked, scene, self.crop]
        queued: dict[str, Any] = PRIVATE | {
            "outputs": outputs,
            "trigger_mode": "multiple",
            "concurrency_id": self.name,  # one queue for all, so that the last request is the last one drawn
            "show_progress": "minimal",
            "show_progress_on": viewer,
        }
        if leader:
            followed = gr.State()
            opening = gr.on(first, follow, [followed, leader], **queued | {"outputs": [*outputs, followed]})
        else:
            opening = gr.on(first, start, **queued)
        picks = [
            opening,
            self.crop.change(change_crop, [self.crop, self.picked], **queued),
            self.upload.upload(upload, [self.upload, self.picked], **queued),
            self.gallery.select(select, self.picked, **queued),
            viewer.apply(insist, self.picked, **queued),
            viewer.retry(another, self.picked, **queued),
            *([tiles.select(select_tile, self.picked, **queued)] if tiles else []),
        ]
        draw = f"scene => scene && window.{self.name}Viewer.show(scene)"
        for pick in picks:
            pick.success(None, scene, js=draw)


def _refusal(picked: Picked, error: InputError) -> dict:
    """The scene for a photo that cannot be ripened: itself, the reason, and what to offer instead."""
    from ripeness.ripening.crops import NoFruitError, WrongCropError

    scene = {"message": error.on_page}
    if isinstance(error, NoFruitError):
        scene["photo"] = data_url(picked.sight().working)
        if isinstance(error, WrongCropError):
            scene["offer"] = "insist"
        elif error.kind is not None:
            scene["offer"] = "grade" if error.kind == "apple" else "train"
    return scene


def crop_list(crops: list[str], elem_id: str) -> gr.Dropdown:
    """Any label is let through, as runs come and go; `access.crop_folder` checks it."""
    return gr.Dropdown(crops, value=crops[0], label="Crop", allow_custom_value=True, elem_id=elem_id)


def photo_input(label: str = "Upload a photo", many: bool = False, elem_id: str = "") -> gr.UploadButton:
    """Upload, drop, paste or webcam. Each fires the button's `.upload` with the file as it was saved."""
    with gr.Column(elem_id=elem_id, elem_classes="photo-input", min_width=0):
        # No file_types: the decoder judges a file by its content, and names what is wrong with it.
        button = gr.UploadButton(label, variant="primary", file_count="multiple" if many else "single")
        ways = look.static("shared/picker.html").replace("VISITOR_MB", str(gate.VISITOR_MB))
        gr.HTML(ways, js_on_load=look.static("shared/picker.js"), apply_default_css=False)
    return button


def example_gallery(examples: Callable[..., list[Example]], given: list, refill: list) -> gr.Gallery:
    """Shows `examples(*given)` at each of the `refill` events, and offers to download real ones."""

    def thumbnails(*values: str) -> list[tuple[np.ndarray, str]]:
        """Not the photos themselves, which lie outside the folders that the app serves."""
        return [(np.asarray(open_photo(example.path, 256)), example.label) for example in examples(*values)]

    gallery = gr.Gallery(
        label="Examples",
        columns=3,
        height="auto",
        allow_preview=False,
        object_fit="cover",
        interactive=False,
        buttons=[],
        elem_classes="examples",
    )
    fetch = gr.Button("Download real examples", size="sm")
    fetched = fetch.click(_download_examples, show_progress_on=gallery, **PRIVATE)
    fetched.success(thumbnails, given, gallery, **QUIET)
    gr.on(refill, thumbnails, given, gallery, **QUIET)
    return gallery


@plain_errors()
def _download_examples(progress: gr.Progress = gr.Progress()) -> None:  # noqa: B008
    get_examples(lambda done, total: progress((done, total), "Downloading") and None)  # type: ignore[arg-type]
