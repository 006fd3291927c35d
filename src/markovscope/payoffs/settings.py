"""The options of `payoff`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from markovscope.settings import Settings

ALPHA = 0.05
BUDGET = 600
RECURRENT_BUDGET = 3600

EarlyEnds = Literal["terminal", "truncated"]


@dataclass(frozen=True, kw_only=True)
class PayoffSettings(Settings):
    """What counts as a gain, and how much work to spend on finding it."""

    floor: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """Memory pays if it surely adds more than this share of the return above random actions.
    There is no gain if it surely adds less than twice this share."""
    frames: Annotated[int, Field(ge=2, le=64)] | None = None
    """Steps in the frame stack, the present included. By default 4, or up to 8 for a log."""
    steps: PositiveInt | None = None
    """The steps of each training run, or those to read from a log."""
    horizon: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """The most steps that a return adds up."""
    early_ends: EarlyEnds | None = None
    """How the episodes that are shorter than the longest ended, in a log that does not say."""
    budget: PositiveFloat | None = None
    """CPU-seconds of training, over all cores."""
    workers: PositiveInt | None = None
    """Processes that train. By default, one for each core."""
    seed: NonNegativeInt = 0
