from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from ripeness.ripening.layers import CODE_WIDTH, DayCode, SelfAttention, with_code


class Discriminator(nn.Module):
    """A spectral-norm PatchGAN: does each patch look like real fruit of that day?

    The paper's form joins the day's code to the input. Ours projects it onto the last features.
    """

    def __init__(self, stages: int, widths: list[int], paper: bool) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=not paper)
        layers: list[nn.Module] = []
        inputs = 3 + CODE_WIDTH if paper else 3
        for level, (before, width) in enumerate(zip([inputs, *widths], widths, strict=False)):
            layers += [spectral_norm(nn.Conv2d(before, width, 4, 2, 1)), nn.LeakyReLU(0.2, inplace=True)]
            layers += [SelfAttention(width)] if paper and level == 1 else []
        self.features = nn.Sequential(*layers)
        self.out = nn.Sequential(nn.ZeroPad2d((1, 2, 1, 2)), spectral_norm(nn.Conv2d(widths[-1], 1, 4)))
        self.projection = None if paper else spectral_norm(nn.Linear(CODE_WIDTH, widths[-1]))

    def see(self, photos: Tensor) -> list[Tensor]:
        """What `forward` takes. The feature critic does its costly part here, once for both updates."""
        return [photos]

    def forward(self, photos: Tensor, days: Tensor) -> Tensor:
        code = self.code(days)
        if self.projection is None:
            return self.out(self.features(with_code(photos, code))).float()
        # Spectral norm only shrinks, and skin texture is faint.
        features = self.features(4 * photos)
        fit = (features * self.projection(code)[..., None, None]).sum(1, keepdim=True)
        return (self.out(features) + fit).float()
