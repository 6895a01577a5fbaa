from PIL import Image

from ripeness.data.series import Series
from ripeness.data.staged import Item
from ripeness.evaluation.ripening import _pair_scores


def test_pairs_may_differ_in_size(tmp_path):
    items = []
    for stage, size in enumerate([(300, 200), (120, 160), (64, 64)]):
        Image.new("RGB", size, "grey").save(tmp_path / f"{stage}.png")
        items.append(Item(tmp_path / f"{stage}.png", stage, "a", 15.0 * stage))
    scores = _pair_scores("coffee", None, [Series(items[0], tuple(items[1:]))], networks=False)
    assert scores == {"pairs": 2, "colour_error": 0}
