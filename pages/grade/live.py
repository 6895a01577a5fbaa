"""The Grade tab's live camera. The browser sends its newest frame only once the last is answered."""

import base64
import threading
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import gradio as gr
import numpy as np

from pages.grade.lot import inspector_of
from pages.server import access, internals, rate
from pages.shared import look
from ripeness.apples.drawing import colour
from ripeness.apples.reports import GradeSettings
from ripeness.errors import InputError
from ripeness.photos import open_photo

if TYPE_CHECKING:
    from ripeness.apples.tracking import Tracker

START = "(...settings) => window.gradeLive(settings)"
SIDE = 960
MOST_LETTERS = 2 * 10**6  # of a frame in base 64
GRID = 1000  # boxes are sent in thousandths
# Frames pass by Gradio's queue, so however many cameras there are, they get one thread between them.
_turn = threading.Lock()


def viewer() -> gr.HTML:
    """Its `play` event should run `START` on the sensitivity, "problems only" and the models."""
    page, script = look.static("grade/live.html"), look.static("grade/live.js")
    return gr.HTML(
        page, js_on_load=script, server_functions=[grade_frame], apply_default_css=False, elem_id="grade-live"
    )


def grade_frame(sent: dict[str, Any]) -> dict[str, Any]:
    """The apples to draw, or none if it is another camera's turn, and the seconds to leave between frames."""
    request = internals.current_request()
    local = request and request.request and rate.visitor_of(request.request) == rate.THIS_COMPUTER
    answer = {"pause": 0 if local or access.is_owner() else 2 * 60 / rate.PER_MINUTE}
    if not _turn.acquire(timeout=0.2):
        return answer
    try:
        return answer | {"apples": _apples(sent["camera"], sent["frame"], *sent["settings"])}
    except InputError as error:
        return {"error": error.on_page}
    except (LookupError, TypeError, ValueError):
        return {"error": "That was no camera frame."}
    finally:
        _turn.release()


def _apples(camera: str, frame: str, sensitivity: float, problems_only: bool, *models: str) -> list[dict]:
    from ripeness.apples.verdict import judge_apple

    settings, tracker = GradeSettings(sensitivity), _tracker(camera[:64], models, access.is_owner())
    pixels, shown = np.asarray(open_photo(base64.b64decode(frame[:MOST_LETTERS]), SIDE)), []
    for box, sighting in tracker.follow(pixels):
        apple = judge_apple(sighting, (GRID, GRID), settings)
        if apple.is_problem or not problems_only:
            # The defects move with their apple, from where it was when it was examined.
            then, now = np.reshape(apple.box, (2, 2)), GRID * box.reshape(2, 2)
            marks = np.reshape([defect.box for defect in apple.defects], (-1, 2, 2))
            marks = now[0] + (marks - then[0]) * (now[1] - now[0]) / (then[1] - then[0])
            shown.append(
                {
                    "box": now.ravel().round().tolist(),
                    "defects": marks.reshape(-1, 4).round().tolist(),
                    "grade": apple.grade + "?" * apple.unsure,
                    "colour": colour(apple.grade, tracker.inspector.grader.grades),
                }
            )
    return shown


@lru_cache(64)
def _tracker(_camera: str, models: tuple[str, ...], _owner: bool) -> "Tracker":
    from ripeness.apples.tracking import Tracker

    return Tracker(inspector_of(models))
