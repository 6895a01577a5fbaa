"""Each score against another library's."""

import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage import color
from skimage import metrics as reference
from torchmetrics.image.fid import _compute_fid
from torchmetrics.image.kid import poly_mmd

from ripeness import InputError
from ripeness.evaluation import metrics
from ripeness.nn import pretrained as networks
from ripeness.nn.colour import lab, srgb
from ripeness.studies.compare.costs import PeakMemory

SEEDS = st.integers(0, 10_000)


def pair(seed, *shape):
    one, noise = torch.rand(2, *shape, generator=torch.Generator().manual_seed(seed))
    return one, 0.7 * one + 0.2 * noise


@given(SEEDS, st.integers(3, 40))
def test_fid_and_kid_match_torchmetrics_with_few_samples_or_many(seed, count):
    one, other = (features.double() for features in pair(seed, count, 16))
    fid = _compute_fid(one.mean(0), one.T.cov(), other.mean(0), other.T.cov())
    assert metrics.frechet_distance(one, other) == pytest.approx(float(fid), abs=1e-5)
    assert metrics.kernel_distance(one, other) == pytest.approx(float(poly_mmd(one, other)))
    assert metrics.kernel_distance(one, one) == pytest.approx(float(poly_mmd(one, one)))


@given(SEEDS)
def test_psnr_ssim_and_colour_match_scikit_image(seed):
    one, other = pair(seed, 3, 32, 32)
    a, b = (image.permute(1, 2, 0).double().numpy() for image in (one, other))
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2, "data_range": 1}
    assert metrics.psnr(one, other) == pytest.approx(reference.peak_signal_noise_ratio(a, b), abs=1e-3)
    assert metrics.ssim(one, other) == pytest.approx(reference.structural_similarity(a, b, **wang), abs=1e-4)
    centres = (color.rgb2lab(image[12:20, 12:20].mean((0, 1))) for image in (a, b))
    assert float(metrics.colour_errors(one, other)) == pytest.approx(color.deltaE_cie76(*centres), abs=0.02)
    assert torch.allclose(srgb(lab(one.permute(1, 2, 0))), one.permute(1, 2, 0), atol=1e-3)


def test_the_biggest_step_of_a_glide_and_of_a_jump():
    greys = color.lab2rgb(np.linspace([20, 0, 0], [80, 0, 0], 57))
    glide = torch.tensor(greys).float()[..., None, None].expand(-1, -1, 8, 8)
    assert metrics.biggest_step(glide) == pytest.approx(1 / 56, abs=1e-4)
    assert metrics.biggest_step(glide[[0, 0, -1, -1]]) == 1


def test_lpips_matches_its_definition_on_timms_vgg(real_data):
    one, other = pair(0, 3, 64, 64)
    metric, vgg = networks.lpips_vgg(), networks.pretrained(networks.VGG)
    mean, spread = (torch.tensor(vgg.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    x, taps, expected = (torch.stack([one, other]) - mean) / spread, [3, 8, 15, 22, 29], 0
    for index, layer in enumerate(vgg.features):
        x = layer(x)
        if index in taps:
            a, b = x / (x.norm(dim=1, keepdim=True) + 1e-10)
            expected += metric.lins[taps.index(index)]((a - b)[None] ** 2).mean()
    assert networks.lpips_distance(metric, one, other) == pytest.approx(float(expected), rel=1e-3)


def test_a_failed_download_is_an_error(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(InputError, match="could not be downloaded: no network"):
        networks.pretrained(networks.INCEPTION)


def test_peak_memory_counts_what_is_held_at_once():
    with PeakMemory() as memory:
        kept = torch.zeros(1000)
        for _ in range(5):
            (kept + 1).view(10, 100)
    assert memory.peak == 8000
