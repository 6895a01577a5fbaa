"""RipenessGAN's rivals: the paper's own form, CycleGAN and DDPM."""

import numpy as np
import pytest
import timm
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import ripeness
from ripeness import checkpoints
from ripeness.data.render import write_practice_set
from ripeness.nn.colour import mean_colour
from ripeness.photos import photos_in
from ripeness.ripening.crops import crop_folders
from ripeness.ripening.layers import SelfAttention
from ripeness.ripening.methods import feature_critic
from ripeness.ripening.methods.cyclegan.model import CycleConfig, CycleGAN, instance_norm
from ripeness.ripening.methods.cyclegan.options import PRESETS as CYCLEGAN
from ripeness.ripening.methods.ddpm.coarse import Coarse
from ripeness.ripening.methods.ddpm.model import DDPM, DiffusionConfig
from ripeness.ripening.methods.ddpm.options import PRESETS as DIFFUSION
from ripeness.ripening.methods.registry import load_method, weights_for
from ripeness.ripening.methods.ripenessgan.discriminator import Discriminator
from ripeness.ripening.methods.ripenessgan.options import PRESETS
from ripeness.ripening.methods.ripenessgan.paper import PaperGenerator
from ripeness.ripening.methods.rival_batches import laid_over, tinted
from ripeness.ripening.ripener import ripen_together

SMALL = {"size": 32, "warmup_steps": 0, "batch_size": 2}
TINY = {
    "cyclegan": SMALL | {"size": 64, "width": 4, "blocks": 1, "critic_width": 4, "pool": 2},
    "ddpm": SMALL | {"widths": [8, 16], "attention_levels": 1, "inference_steps": 2},
}
SEEDS = st.integers(0, 999)


@pytest.fixture(scope="module")
def berries(tmp_path_factory):
    return write_practice_set(tmp_path_factory.mktemp("data") / "berry", photos_per_stage=6)


def disc(colour, seed=0, side=96):
    """A round fruit with a faint grain, as 1 x 4 x side x side."""
    grain = 0.06 * (torch.rand(side, side, generator=torch.Generator().manual_seed(seed)) - 0.5)
    across = torch.linspace(-1, 1, side)
    alpha = (across.hypot(across[:, None]) < 0.9).float()
    return torch.cat([torch.tensor(colour)[:, None, None] + grain, alpha[None]])[None]


@pytest.mark.parametrize("method", ["cyclegan", "ddpm"])
def test_a_baseline_trains_and_then_a_day_means_its_stage(berries, tmp_path, method):
    ripeness.train(method, berries, tmp_path / "run", steps=4, learning_rate=0.01, **TINY[method])
    ripening = ripeness.Ripening(photos_in(berries)[0], tmp_path / "run")
    early, late, last = ripening.arrays([29, 41, 56])
    assert (early == late).all() and (late != last).any()
    assert (next(ripening.arrays([35])) == early).all()
    batched = ripen_together([ripening, ripening], [29, 56])
    assert np.abs(np.array(batched, int) - [early, last]).max() <= 1
    assert (last[0, 0] == ripening.working[0, 0]).all()
    with pytest.raises(ripeness.InputError, match="widths and layers"):
        ripeness.train(method, berries, tmp_path / "more", steps=1, start=tmp_path / "run")


@pytest.mark.parametrize(
    ("model", "config", "preset"), [(CycleGAN, CycleConfig, CYCLEGAN), (DDPM, DiffusionConfig, DIFFUSION)]
)
def test_the_full_size_presets_keep_a_photos_shape(model, config, preset):
    with torch.device("meta"):
        made = model(
            config(
                **preset["paper"].model_dump(), crop="a", stages=["a", "b"], real_range=[[[0] * 3] * 3] * 57
            )
        )
        colours, alpha, one = torch.zeros(1, 3, 192, 192), torch.zeros(1, 1, 192, 192), torch.ones(1).long()
        out = made.predict(colours, alpha, one, one) if model is DDPM else made.there(colours, alpha, one)
    assert out.shape == colours.shape


def test_the_fast_instance_norm_is_torchs():
    x = torch.rand(3, 4, 5, 5, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(instance_norm(x, [(None, None)] * 3), nn.functional.instance_norm(x), atol=1e-5)


def test_the_paper_preset_has_the_published_shape():
    preset, shapes = PRESETS["paper"], []
    generator, critic = PaperGenerator(4, preset.widths), Discriminator(4, preset.critic_widths, paper=True)
    for module in [*generator.modules(), *critic.modules()]:
        if isinstance(module, SelfAttention) or module is generator.unet.down[-1]:
            module.register_forward_hook(lambda _, __, out: shapes.append(tuple(out.shape[1:])))
    with torch.no_grad():
        made = generator(torch.rand(1, 4, preset.size, preset.size), torch.zeros(1), torch.tensor([[20.5]]))
        assert made.shape == (1, 1, 3, 192, 192)
        assert critic(made[0], torch.tensor([20.5])).shape == (1, 1, 6, 6)
    assert shapes == [(128, 48, 48), (512, 6, 6), (128, 48, 48)]


def test_the_paper_presets_follow_the_paper():
    presets = [each["paper"] for each in (PRESETS, CYCLEGAN, DIFFUSION)]
    assert len({(each.batch_size, each.size, each.brightness, each.casts) for each in presets}) == 1
    gan, cycle, diffusion = presets
    assert gan.brightness > 0
    assert (gan.critic, gan.warm_start, gan.no_checkerboard) == ("pixels", 0, False)
    assert (cycle.blocks, cycle.cycle, cycle.adversarial, cycle.identity, cycle.warm_start) == (
        9,
        10,
        1,
        0,
        0,
    )
    assert cycle.critic_width and (diffusion.coarse, diffusion.inference_steps) == (False, 50)


@settings(max_examples=5)
@given(SEEDS)
def test_the_papers_generator_starts_as_a_copy_of_the_photo(seed):
    torch.manual_seed(seed)
    fruit = disc([0.5, 0.6, 0.4], seed, 32)
    made = PaperGenerator(3, [32, 8, 8])(fruit, torch.zeros(1), torch.tensor([[30.0]]))[:, 0]
    grain = [image[0, 1, 8:24, 8:24].diff().flatten() for image in (fruit, made)]
    assert torch.corrcoef(torch.stack(grain))[0, 1] > 0.9


@settings(max_examples=5)
@given(SEEDS)
def test_no_weights_draw_a_checkerboard_once_it_is_removed(seed):
    def checkers():
        """Of the middle of a plain picture, which the padding does not reach."""
        made = generator(torch.full((1, 4, 96, 96), 0.7), torch.zeros(1), torch.tensor([[30.0]]))
        return made[..., 40:56, 40:56].std((-2, -1)).max()

    torch.manual_seed(seed)
    generator = PaperGenerator(3, [32, 8, 8]).requires_grad_(False)
    for weight in generator.parameters():
        weight += 0.02 * torch.randn_like(weight)
    assert checkers() > 0.01
    generator.remove_checkerboard()
    assert checkers() < 1e-4


@pytest.mark.parametrize(
    ("task", "preset", "options"),
    [
        ("ripenessgan", "paper-compact", SMALL | {"widths": [32, 8, 8], "estimator_batch": 2}),
        ("cyclegan", "default", TINY["cyclegan"] | {"critic_width": 0, "identity": 1}),
    ],
)
def test_a_gan_starts_warm_and_then_meets_the_feature_critic(
    berries, tmp_path, monkeypatch, task, preset, options
):
    def see(critic, photos, see=feature_critic.FeatureCritic.see):
        made.append(photos.requires_grad)
        return see(critic, photos)

    made = []
    monkeypatch.setattr(feature_critic, "pretrained", lambda _: timm.create_model("resnet18"))
    monkeypatch.setattr(feature_critic.FeatureCritic, "see", see)
    ripeness.train(task, berries, tmp_path / "run", preset=preset, steps=4, warm_start=0.75, **options)
    assert sum(made) == 1


@pytest.mark.parametrize("method", ["cyclegan", "ddpm"])
def test_a_baseline_starts_from_a_crop_with_more_stages(berries, tmp_path, method):
    start = weights_for("avocado", method)
    size = {"size": 64, "batch_size": 1} | (
        {"critic_width": 4} if method == "cyclegan" else {"inference_steps": 1}
    )
    made = ripeness.train(method, berries, tmp_path / "run", steps=1, start=start, learning_rate=1e-9, **size)
    before, after = (checkpoints.load(folder)[1] for folder in (start, made))
    key = next(key for key in before if key.endswith(load_method(start).BY_STAGE))
    assert (len(before[key]), len(after[key])) == (5, 4)
    assert torch.allclose(before[key][[0, -1]], after[key][[0, -1]], atol=1e-3)


@given(SEEDS, st.lists(st.floats(0.1, 0.9), min_size=3, max_size=3))
def test_a_coarse_picture_gives_its_colour_to_the_photos_detail(seed, colour):
    photo, other = disc([0.4, 0.5, 0.2], seed), disc(colour, seed + 1)
    coarse, alpha = Coarse(photo, 24), photo[:, 3:]
    assert ((coarse.redrawn(coarse.picture) - photo[:, :3]) * alpha)[..., 24:72, 24:72].abs().max() < 1e-3
    made = coarse.redrawn(Coarse(other, 24).picture)
    assert mean_colour(made, alpha)[0].tolist() == pytest.approx(colour, abs=0.03)
    grain = [image[0, 1, 24:72, 24:72].diff().flatten() for image in (photo, made)]
    assert torch.corrcoef(torch.stack(grain))[0, 1] > 0.95


@given(st.integers(0, 3), st.booleans())
def test_a_real_fruit_is_laid_over_the_made_one(quarters, mirror):
    hook = torch.zeros(1, 4, 16, 16)
    hook[..., :4, :12] = hook[..., :8, :4] = 1
    assert torch.equal(
        laid_over((hook.flip(3) if mirror else hook).rot90(quarters, (2, 3)), hook[:, 3:]), hook
    )


def test_a_tinted_fruit_has_the_others_mean_colour():
    made = tinted(disc([0.4, 0.5, 0.2]), disc([0.8, 0.1, 0.1], 1))
    assert mean_colour(*made.split(3, 1))[0].tolist() == pytest.approx([0.8, 0.1, 0.1], abs=0.005)


@pytest.mark.parametrize("method", ["paper", "cyclegan", "ddpm"])
@pytest.mark.parametrize("crop", ["avocado", "banana", "coffee", "strawberry", "tomato"])
def test_every_crop_has_every_rival_and_none_is_offered_as_a_crop(crop, method):
    folder = weights_for(crop, method)
    assert folder.name == f"{crop}-{method}"
    assert folder not in crop_folders(checkpoints.read_config(folder).task).values()


def test_a_black_avocado_in_warm_dim_light_is_green_on_day_0():
    model, fruit = load_method("avocado", "cyclegan"), disc([0.17, 0.13, 0.1])
    with torch.no_grad():
        made = model.generator(fruit, model.estimator(fruit), torch.zeros(1, 1))[:, 0]
    red, green, blue = mean_colour(made, fruit[:, 3:])[0]
    assert green > max(red, blue, 0.18)
