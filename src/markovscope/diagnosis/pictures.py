"""What the history gain of an image's features says about the image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from markovscope.answers import Fact
from markovscope.data.additions import Additions
from markovscope.data.features import REGIONS, region_weights
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.measures.history_gain.settings import FRAME_STACK_TOLERANCE
from markovscope.measures.history_gain.wording import addition_in_words, worded
from markovscope.phrases import listed, percent
from markovscope.sources.opening import OpenedSource
from markovscope.sources.views import ENCODING, View

Picture = tuple[tuple[float, ...], ...]

_MOST_REGIONS = 3


@dataclass(frozen=True)
class ImageGain:
    """How many frames an image needs, and where in it history helps.

    Attributes:
        frames: How many of this image the fix stacks, the present one included. 1 for no stack.
        regions: The gain in each ninth of the image that is at fault, the largest first.
        background: The mean brightness of each pixel of a thumbnail, from 0 to 1.
        gain_map: The regions' gains, spread over that thumbnail in proportion to its movement.
    """

    frames: int
    regions: dict[str, float]
    background: Picture = field(repr=False)
    gain_map: Picture = field(repr=False)


def with_stacks(gain: HistoryGain, source: OpenedSource) -> HistoryGain:
    """Put a fix of features in terms of the images, or of what the encoder was given."""
    if not source.checked.features:
        return gain
    lags = source.checked.stacked(gain.history)
    if source.encoded:
        observed = [*source.view.plain, *source.view.features]
        lags = tuple(
            (part, lag) for name, lag in lags for part in (observed if name == ENCODING else [name])
        )
    fix = Additions().plus(lags)
    order = gain.order and fix.farthest + 1
    gain = worded(replace(gain, history=fix.lags, order=order, reason=""))
    before, after = gain.gain or 0, gain.gain_after_fix
    if source.encoded or gain.fix_verdict == "markov":
        return gain
    if after is None or after >= FRAME_STACK_TOLERANCE * before:
        return gain
    advice = (
        f"{addition_in_words(gain)} That takes the gain from {percent(before)} to "
        f"{percent(after)}. The rest may be only detail that pixels and their features lose. "
        "To see what more frames would add, check the fixed environment."
    )
    return replace(gain, advice=advice)


def describe_images(gain: HistoryGain, view: View) -> dict[str, ImageGain]:
    """The findings for each image of a view. The fix is that of `with_stacks`."""
    described = {}
    for name, image in view.images.items():
        regions, gains = view.features[name].regions, np.zeros(len(REGIONS))
        for target in gain.targets:
            if target.verdict == "not_markov" and target.variable in regions:
                region = regions[target.variable]
                gains[region] = max(gains[region], target.gain)
        weights = region_weights(*image.movement.shape)
        described[name] = ImageGain(
            dict(gain.history).get(name, 0) + 1,
            {REGIONS[i]: float(gains[i]) for i in np.argsort(-gains) if gains[i]},
            _picture(_to_unit(image.background - image.background.min())),
            _picture(np.tensordot(gains, weights, axes=1) * _to_unit(image.movement)),
        )
    return described


def image_findings(images: Mapping[str, ImageGain]) -> Iterator[Fact]:
    """The stack and the worst regions of each image."""
    for name, image in images.items():
        if image.frames > 1:
            yield "Frames", f"stack {image.frames} of {name}"
        if image.regions:
            places = (f"{r.replace('_', ' ')} ({percent(g)})" for r, g in image.regions.items())
            yield "Where", f"in {name}: {listed(places, _MOST_REGIONS)}"


def _to_unit(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / (values.max() or 1))


def _picture(values: np.ndarray) -> Picture:
    return tuple(map(tuple, values.astype(float).round(2).tolist()))
