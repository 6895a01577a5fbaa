"""The default generator, which predicts when each pixel turns."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.days import LAST_DAY
from ripeness.nn.colour import mean_colour
from ripeness.ripening.layers import CODE_WIDTH, DayCode, enlarge, interpolate_rows
from ripeness.ripening.methods.ripenessgan.reader import Reader
from ripeness.ripening.turning import BLACK, NOISE, Plan, shares

# A set with no photo between green and yellow would have the slider jump. This allows twice the first rate.
QUICKEST = 0.7


class FrontGenerator(nn.Module):
    """Reads a fruit once, into a `Plan`. A day only says how far each pixel has come from look to look.

    So a spot never moves or vanishes, the fruit's own day changes nothing, and any day is cheap.
    """

    COMPILED = ("plan",)
    to_hue: Tensor

    def __init__(self, stages: int, widths: list[int]) -> None:
        super().__init__()
        self.stages, self.span = stages, LAST_DAY / stages
        self.code = DayCode(stages, smooth=True)
        self.reader = Reader(widths)
        self.register_buffer("colours", torch.zeros(stages + 1, 3))  # logs; training takes them from the data
        self.colours: Tensor
        self.timing = nn.Parameter(torch.zeros(2, stages))  # of each change: its delay, and its rate's log
        # A look has a colour, a brightness for each pixel and a hue for every four, as in a camera's JPEG.
        self.sizes = [3, 4 * widths[0], 3 * widths[0], 9]
        self.head = nn.Sequential(nn.Linear(CODE_WIDTH + 64, 64), nn.SiLU(), nn.Linear(64, sum(self.sizes)))
        self.maps = nn.Conv2d(widths[0], stages + 2, 1)  # skin or not, a delay for all changes, one for each
        for layer in (self.head[-1], self.maps):
            layer.weight.data.mul_(0.1)  # type: ignore[operator]
            layer.bias.data.zero_()  # type: ignore[operator,union-attr]
        # Damps grey, which shading spreads far more widely than hue.
        self.register_buffer("to_hue", 4 * (torch.eye(3) - 0.2), persistent=False)

    def adopt_colours(self, typical: Tensor) -> None:
        """Take the looks' first colours from the crop's usual one on each whole day."""
        borders = self.span * torch.arange(self.stages + 1.0)
        self.colours.copy_((interpolate_rows(typical.float(), borders) + BLACK).log())

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        """Frames for training and its samples, with new noise. Photos are painted from a `plan`."""
        count, _, side, _ = fruits.shape
        plan = self.plan(fruits, own, torch.randn(count, NOISE, side // 2, side // 2, device=fruits.device))
        with torch.autocast(fruits.device.type, enabled=False):
            return _frames(fruits[:, :3].contiguous(), plan, own, days)

    def plan(self, fruits: Tensor, own: Tensor, noise: Tensor) -> Plan[Tensor]:
        photo, alpha = fruits.contiguous().split(3, 1)
        count, looks = len(fruits), self.stages + 1
        skin = (mean_colour(photo, alpha) + BLACK).log()
        departures = (photo + BLACK).log() - skin[..., None, None]
        departures = (self.to_hue @ departures.flatten(2)).view_as(photo) * alpha
        about = torch.cat([self.code(own), (skin + 1) @ self.to_hue], 1)
        features, whole = self.reader(torch.cat([departures, alpha], 1), about, noise)
        borders = self.span * torch.arange(looks, device=fruits.device)
        codes = self.code(borders).expand(count, -1, -1)
        weights = self.head(torch.cat([codes, whole[:, None].expand(-1, looks, -1).to(codes)], 2))
        shift, to_light, to_hue, matrix = (0.2 * weights.float()).split(self.sizes, -1)
        light, hue = (
            (each.reshape(count, -1, features.shape[1]) @ features.flatten(2)).float()
            for each in (0.5 * to_light, to_hue)
        )
        maps = self.maps(features).float().contiguous()
        # A small change to a colour needs more than bf16's eight bits.
        with torch.autocast(fruits.device.type, enabled=False):
            departures, half = F.avg_pool2d(departures.float(), 2), maps.shape[2:]
            usual = self._colours(skin, own, borders) + shift - skin.exp().mean(1).log().view(-1, 1, 1)
            hue = hue + matrix.reshape(count, -1, 3) @ departures.flatten(2) + usual.view(count, -1, 1)
            hue = hue.clamp(max=4).exp().view(count, looks, 3, *half)
            grey = hue.mean(2, keepdim=True)
            light = light.clamp(max=2).exp().view(count, looks, 4, *half) * grey
            # No mark pales as the days pass: a pixel brightens no more than the whole skin does.
            limit = (1.1 * usual.exp().mean(2)).clamp(min=1).detach() + 100 * (borders < own[:, None])
            light = F.pixel_shuffle(light.clamp(max=limit[..., None, None, None]).flatten(1, 2), 2)
            alpha = F.avg_pool2d(alpha, 2)
            delays = _evened(maps[:, 1:2] + maps[:, 2:] - self._leads(departures), alpha)
            # Most of a fruit is skin. Were none taken for it, no gradient would ever bring it back.
            is_skin = 3 + 3 * (maps[:, :1] - mean_colour(maps[:, :1], alpha)[..., None, None])
            middles = borders[1:] - self.span / 2 + 4 * self.span * self.timing[0]
            return Plan(
                light=light,
                hue=hue / grey,
                skin=(1.1 * is_skin.sigmoid()).clamp(max=1),
                turning=middles[:, None, None] + self.span * delays,
                rates=(4 / self.span * (6 * self.timing[1]).clamp(-0.5, QUICKEST).exp()).expand(count, -1),
            )

    def _colours(self, skin: Tensor, own: Tensor, borders: Tensor) -> Tensor:
        """Each look's log colour before any learned change: the crop's usual one, in this photo's light."""
        unusual = (skin - interpolate_rows(self.colours, own / self.span))[:, None]
        return self.colours + lasting(unusual, borders[:, None] - own[:, None, None])

    def _leads(self, departures: Tensor) -> Tensor:
        """Skin that already has some of a change's colour makes that change first, as does skin near it."""
        size = departures.shape[2:]
        shade = enlarge(F.avg_pool2d(departures.mean(1, keepdim=True), 8), size)  # which is no mark
        steps = (self.colours[1:] - self.colours[:-1]) @ self.to_hue
        along = steps / (steps.square().sum(1, keepdim=True) + 4)
        leads = (along @ (departures - shade).flatten(2)).unflatten(2, size)
        return 0.5 * (leads + enlarge(F.avg_pool2d(leads, 4), size))


def _evened(delays: Tensor, alpha: Tensor) -> Tensor:
    """With a mean of 0 over the fruit. The edge follows the skin within, or its shade becomes a rim."""
    core = F.avg_pool2d(alpha, 5, 1, 2) ** 6
    inside, weight = (enlarge(F.avg_pool2d(x, 4), core.shape[2:]) for x in (delays * core, core))
    delays = core * delays + (1 - core) * inside / (weight + 1e-5)
    return delays - mean_colour(delays, alpha)[..., None, None]


def _frames(photo: Tensor, plan: Plan[Tensor], own: Tensor, days: Tensor) -> Tensor:
    size, own, days = photo.shape[2:], own.view(-1, 1, 1, 1), days[..., None, None]
    rates = plan.rates[..., None, None]
    changes = list(zip(enlarge(-rates * plan.turning, size).split(1, 1), rates.split(1, 1), strict=True))
    now, then = ([(logit + rate * at).sigmoid() for logit, rate in changes] for at in (own, days))
    parts, skin = shares(now, then, own, days), enlarge(plan.skin, size)
    lights = [part * light for part, light in zip(parts, plan.light.split(1, 1), strict=True)]
    # Hues are mixed at half size, which is several times quicker and looks the same.
    weights = [F.avg_pool2d(light, 2)[:, :, None] + 1e-4 for light in lights]
    hue: Any = sum(weight * hue[:, None] for weight, hue in zip(weights, plan.hue.unbind(1), strict=True))
    light = sum(lights) * (skin * (photo.mean(1, keepdim=True) + BLACK))
    made = enlarge(hue / sum(weights), size) * light[:, :, None]
    made = made + photo[:, None] - (photo[:, None] + BLACK) * (skin * sum(parts))[:, :, None]
    return made.flatten(1).view_as(made)  # which puts a critic's channels-last gradient in order


def lasting(unusual: Tensor, days: Tensor) -> Tensor:
    """What is left, so many days on, of a log colour's departure from the crop's usual one.

    What sets a fruit apart fades as it ripens. Much of its brightness is the lamp's, and stays.
    """
    light, kept = unusual.mean(-1, keepdim=True), torch.exp(-days.abs() / 10)
    return light * (0.6 + 0.4 * kept) + (unusual - light) * (0.1 + 0.9 * kept)
