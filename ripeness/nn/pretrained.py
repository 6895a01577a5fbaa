"""Pretrained networks. They download on first use; a failed download is an error."""

import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.nn.downloads import downloading

VGG, INCEPTION, RESNET = "vgg16.tv_in1k", "inception_v3.tv_in1k", "resnet18.a1_in1k"


def pretrained(name: str) -> nn.Module:
    import timm

    with downloading(f"timm/{name}"):
        return timm.create_model(name, pretrained=True, num_classes=0).eval().requires_grad_(False)


def lpips_vgg() -> nn.Module:
    """LPIPS for images in -1..1, with timm's copy of torchvision's VGG-16 weights."""
    import lpips

    with warnings.catch_warnings(action="ignore"):  # it calls torchvision in the old way
        metric = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    weights = pretrained(VGG).state_dict()
    ours = {key: weights[f"features.{key.split('.', 1)[1]}"] for key in metric.net.state_dict()}
    metric.net.load_state_dict(ours)
    return metric.eval().requires_grad_(False).to(memory_format=torch.channels_last)


@torch.inference_mode()
def lpips_distance(metric: nn.Module, one: Tensor, other: Tensor) -> float:
    """Of two images in 0..1."""
    return float(metric(one[None], other[None], normalize=True))


@torch.inference_mode()
def inception_features(network: nn.Module, images: Tensor) -> Tensor:
    """Pooled features of images in 0..1, enlarged bilinearly to 299 px and scaled to -1..1."""
    batches = (F.interpolate(batch, (299, 299), mode="bilinear", antialias=True) for batch in images.split(8))
    scaled = ((2 * batch - 1).contiguous(memory_format=torch.channels_last) for batch in batches)
    return torch.cat([network(batch) for batch in scaled])
