import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from ripeness import checkpoints
from ripeness.apples import networks
from ripeness.apples.gan.generator import load_generator
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import comparison_weights, load_method, weights_for
from ripeness.seeing.network import load_matte

LOADERS = {
    "coffee": load_method,
    "coffee-cyclegan": load_method,
    "matte": load_matte,
    "apple-grader": networks.load,
    "apple-damage": load_generator,
}


def copy_of(name, tmp_path):
    return shutil.copytree(checkpoints.find(name), tmp_path / "copy")


def change_config(folder, model=None, **changes):
    config = json.loads((folder / "config.json").read_text())
    config["model"] |= model or {}
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.mark.parametrize("name", LOADERS)
def test_bad_weights_get_a_message_from_every_loader(name, tmp_path):
    folder = copy_of(name, tmp_path)
    file = folder / "model.safetensors"
    weights = {key: value.clone() for key, value in load_file(file).items()}
    key = next(key for key, value in weights.items() if value.ndim > 1)
    for changed, words in [
        (weights | {key: weights[key] * float("nan")}, "not finite"),
        (weights | {key: weights[key].flatten()}, "do not fit"),
        ({key: weights[key]}, "do not fit"),
    ]:
        save_file(changed, file)
        with pytest.raises(InputError, match=words):
            LOADERS[name](folder)
    file.write_bytes(b"broken")
    with pytest.raises(InputError, match="cannot be read"):
        LOADERS[name](folder)
    change_config(folder, format_version=99)
    with pytest.raises(InputError, match="upgrade"):
        LOADERS[name](folder)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("coffee", "widths", [16, 32, 10**9]),
        ("coffee", "stages", []),
        ("coffee", "real_range", [[[1]]]),
        ("coffee-cyclegan", "blocks", "many"),
        ("apple-grader", "size", None),
        ("apple-damage", "lesions", []),
    ],
)
def test_a_bad_config_value_is_named(name, key, value, tmp_path):
    folder = copy_of(name, tmp_path)
    change_config(folder, {key: value})
    with pytest.raises(InputError, match=f"bad '{key}"):
        LOADERS[name](folder)


def test_a_comparisons_rows_are_found_by_their_config():
    row = checkpoints.find("avocado-equal")
    assert comparison_weights(checkpoints.find("avocado")) == row
    assert weights_for("avocado-ddpm", "ripenessgan") == row
    assert comparison_weights(checkpoints.find("tomato")) == checkpoints.find("tomato")
