"""Tell noise from memory. Hidden state that no history can reveal leaves an observation Markov."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from markovscope.data.trajectories import Trajectories
from markovscope.probing import paths
from markovscope.probing.estimates import EXACT, Estimator, polynomial, standardised, trees
from markovscope.probing.experiments import Experiments
from markovscope.probing.parts import MOST_SEPARATE_ENTRIES, Part

_LAGS = 3
# The past reveals a part if it removes this share of the error that the observation leaves.
_REVEALED = 0.02
_REGRESSIONS = (polynomial, partial(trees, leaf=10))
_FEWEST_EPISODES = 100
_BLOCKS_READ, _ENTRIES_TRIED, _STEPS_TRIED = 30, 6, 300


def drawn_afresh(parts: Sequence[Part], estimator: Estimator) -> list[Part]:
    """The parts about which the past says nothing that the observation does not.

    The past is the last observations, actions and rewards, a part's own last values, and those of
    any part that the past does reveal.
    """
    recording = estimator.recording
    seen = np.column_stack(
        [estimator.features, recording.action_numbers, recording.outcomes[:, -2]]
    )
    lagged = partial(Trajectories(recording.elapsed, starts=recording.elapsed == 0).shift, fill=0)

    def error(inputs: np.ndarray, part: Part) -> float:
        targets, inputs = standardised(part.numbers), standardised(inputs)
        fits = (estimator.cross_fit(fit, inputs, targets) for fit in _REGRESSIONS)
        return min(float(np.mean((targets - predictions) ** 2)) for predictions in fits)

    def is_revealed(part: Part, others: list[np.ndarray]) -> bool:
        own = [lagged(part.numbers, lag) for lag in range(1, _LAGS + 1)]
        alone = (1 - _REVEALED) * error(estimator.features, part)
        past = [lagged(seen, lag) for lag in range(1, _LAGS + 1)]
        return any(
            error(np.column_stack([estimator.features, *inputs]), part) < alone
            for inputs in (own[:1], [past[0], own[0], *others], [*past, *own])
        )

    fresh = [part for part in parts if part.entries and not _persists(part, recording.elapsed)]
    while True:
        others = [lagged(part.numbers, 1) for part in parts if part not in fresh]
        still = [part for part in fresh if not is_revealed(part, others)]
        if len(still) == len(fresh):
            return fresh
        fresh = still


def _persists(part: Part, elapsed: np.ndarray) -> bool:
    """Whether a part keeps its value far more often than independent draws would."""
    kept = (part.codes == np.roll(part.codes, 1))[elapsed > 0]
    by_chance = np.sum((np.bincount(part.codes) / len(part.codes)) ** 2)
    return bool(len(kept) and 1 - kept.mean() < (1 - by_chance) / 2)


def leaves_no_trace(part: Part, others: Sequence[Part], estimator: Estimator) -> bool:
    """Whether a reset draws a part independently of the observations and of the other parts.

    No history reveals such a part if, like a face-down card, it matters only to the last step.
    """
    recording = estimator.recording
    firsts = np.flatnonzero(recording.elapsed == 0)
    is_constant = recording.is_fixed_at_reset(part.codes)
    if not is_constant or not part.entries or len(firsts) < _FEWEST_EPISODES:
        return False
    targets = standardised(part.numbers[firsts])
    seen = estimator.features[firsts]
    for columns in (seen, np.column_stack([seen, *(other.numbers[firsts] for other in others)])):
        for regression in (polynomial, partial(trees, leaf=3)):
            predictions = estimator.cross_fit(regression, standardised(columns), targets, firsts)
            correlations = np.mean(predictions * targets, axis=0) / (
                predictions.std(axis=0) + EXACT
            )
            if correlations.max() > 3 / np.sqrt(len(firsts)):
                return False
    return True


def is_drawn_ahead(part: Part, experiments: Experiments) -> bool:
    """Whether a part is a block of white noise that is drawn at once, and read once by entry.

    Such a block is a random generator in all but name.
    """
    if part.is_number:
        return False
    arrays = [_as_block(value) for value in part.values]
    if any(array is None for array in arrays):
        return False
    blocks: list[np.ndarray] = [array for array in arrays if array is not None]
    refills = [
        step
        for step, block in enumerate(blocks)
        if block.size and (step == 0 or not np.isin(block[[0, -1]], blocks[step - 1]).all())
    ]
    drawn = [blocks[step] for step in refills[:_BLOCKS_READ]]
    if len(refills) > len(blocks) / 2 or min(map(len, drawn), default=0) <= MOST_SEPARATE_ENTRIES:
        return False
    return _is_white(drawn) and (part.structured or _is_read_once(part, refills, experiments))


def _as_block(value: Any) -> np.ndarray | None:
    """(draws, columns), if the value is a sequence of floats or of rows of them."""
    items = paths.upcoming(value) if isinstance(value, Iterator) else value
    if not isinstance(items, (*paths.SEQUENCES, np.ndarray)) or not np.iterable(items):
        return None
    if not len(items):
        return np.empty((0, 0))
    if not isinstance(items[0], float | np.floating | np.ndarray):
        return None
    try:
        return np.array(items, dtype=float).reshape(len(items), -1)
    except (TypeError, ValueError):
        return None


def _is_white(blocks: list[np.ndarray]) -> bool:
    pooled = np.concatenate(blocks)
    if len(np.unique(pooled)) < len(pooled) / 2:  # a deck of cards, dealt without replacement
        return False
    scores = standardised(pooled)
    correlations = [np.mean(scores[lag:] * scores[:-lag], axis=0) for lag in range(1, _LAGS + 1)]
    return bool(np.abs(correlations).max() < 4 / np.sqrt(len(scores)))


def _is_read_once(part: Part, refills: list[int], experiments: Experiments) -> bool:
    """Whether each entry of the longest-lived block matters at just one step, unlike a map's."""
    lives = np.diff([*refills, len(part.values)])
    first = refills[lives.argmax()]
    steps = range(first, first + min(lives.max(), _STEPS_TRIED))
    spreads, counts = part.numbers.std(axis=0), []
    for entry in np.linspace(0, min(len(spreads), len(steps)) - 1, _ENTRIES_TRIED).astype(int):
        nudge = spreads * (np.arange(len(spreads)) == entry)
        edits = ({part.path: part.value_with(step, part.numbers[step] + nudge)} for step in steps)
        changes = [
            experiments.change(step, 1, edit) for step, edit in zip(steps, edits, strict=True)
        ]
        counts.append(sum(change is None or change.any() for change in changes))
    return max(counts) == 1
