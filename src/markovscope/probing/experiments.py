"""Take recorded steps again from an edited state, and measure how their outcomes change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from markovscope.budget import Budget
from markovscope.environments.step_values import reward_as_float, snapshot
from markovscope.probing.paths import Path
from markovscope.probing.recording import StateRecording

Edit = Mapping[Path, Any]

# A squared change below this share of an outcome's variance is rounding.
NO_CHANGE = 1e-7
# Where steps do not repeat exactly, two runs may differ by this share of an edit's effect.
_STRAY = 1e-4
# An effect is estimated from this many steps at which the edit changes something.
_CHANGES_FOR_ONE_STEP = 60
_CHANGES_FOR_MANY_STEPS = 15


class OutOfBudgetError(Exception):
    """The CPU time is spent."""


@dataclass(frozen=True)
class Effect:
    """How much an edit changes the outcomes, on average over the recorded steps.

    Attributes:
        shares: (horizon, outcomes): the mean squared change after each step, as a share of the
            outcome's variance.
        changes: The trials that changed something, largest first, as (share, step, horizon).
        only_at_the_end: Whether it changed only the last step of episodes, and none's length.
        refused: Whether the simulator raised an error in most trials, so that little is known.
    """

    shares: np.ndarray
    changes: list[tuple[float, int, int]]
    only_at_the_end: bool
    refused: bool

    @property
    def size(self) -> float:
        """The largest share."""
        return float(self.shares.max())


class Experiments:
    """Runs trials on a recording's simulator. A trial repeats its actions and random numbers.

    Attributes:
        held: An edit that is part of every trial, those without an edit of their own included.
    """

    def __init__(
        self, recording: StateRecording, horizon: int, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.recording, self.horizon, self.rng = recording, horizon, rng
        self.held: dict[Path, Any] = {}
        self.budget = budget
        self._categorical = np.array([bool(c.labels) for c in recording.columns] + [False, False])
        self._variances = _variances(recording, horizon, self._categorical)
        self._unedited = cache(lambda step, horizon: self.run(step, horizon, {}))
        self._repeats = True

    def hold(self, edit: Edit) -> None:
        """Add to `held`."""
        self.held |= edit
        self._unedited.cache_clear()

    def trials(self) -> list[tuple[int, int]]:
        """(step, horizon), shuffled: every step alone, and runs that cover every step once."""
        recording = self.recording
        starts = np.flatnonzero((recording.elapsed % self.horizon == 0) & (recording.remaining > 1))
        trials = [(step, 1) for step in range(len(recording))]
        trials += [(step, self.horizon) for step in starts.tolist()]
        return [trials[index] for index in self.rng.permutation(len(trials))]

    def run(self, step: int, horizon: int, edit: Edit, action: Any = None) -> np.ndarray | None:
        """The outcomes of up to `horizon` steps, or None if the simulator refuses the state."""
        if self.budget.left <= 0:
            raise OutOfBudgetError
        recording, outcomes = self.recording, []
        try:
            recording.store.restore(recording.snapshots[step], {**edit, **self.held})
            for index in range(step, step + min(horizon, recording.remaining[step])):
                recording.store.reseed(recording.snapshots[step], recording.first_seed + index)
                taken = snapshot(recording.actions[index]) if action is None else action
                observation, reward, terminated, truncated, _ = recording.env.step(taken)
                if self._is_redrawn():
                    break
                ending = reward_as_float(reward), bool(terminated)
                outcomes.append(np.append(recording.columns.flatten(observation), ending))
                if terminated or truncated:
                    break
        except Exception:  # an edit can make a state that the user's code never meets
            return None
        rows = np.reshape(outcomes, (-1, len(self._categorical)))
        return rows if np.isfinite(rows).all() else None

    def change(
        self, step: int, horizon: int, edit: Edit, negligible: float = NO_CHANGE
    ) -> np.ndarray | None:
        """(horizon, outcomes): the squared change that an edit makes, as a share of variance.

        All zero if it is below `negligible`, and None if the simulator refuses the edited state.
        """
        if (edited := self.run(step, horizon, edit)) is None:
            return None
        nothing = np.zeros((horizon, edited.shape[1]))
        if self._from_recording(edited, step, horizon).max() < negligible:
            return nothing
        if (unedited := self._unedited(step, horizon)) is None:
            return nothing
        if (shares := self._shares(edited, unedited, horizon)).max() < negligible:
            return nothing
        if not self._repeats:
            # State that is out of reach changes outcomes too, so both runs must come out twice.
            runs = [self.run(step, horizon, each) for each in ({}, edit, edit, {})]
            if len(done := [run for run in runs if run is not None]) < len(runs):
                return nothing
            shares = self._shares(done[0], done[1], horizon)
            strays = (self._shares(done[i], done[-1 - i], horizon).max() for i in (0, 1))
            if shares.max() < negligible or max(strays) > _STRAY * shares.max():
                return nothing
        return shares

    def replay_error(self) -> np.ndarray:
        """For each outcome, the share of its variance that restored states fail to repeat.

        Each state is restored over one from another moment, so whatever a snapshot lacks shows.
        """
        trials, errors = self.trials(), []
        single = [trial for trial in trials if trial[1] == 1][: len(self.recording) // 8]
        for group in filter(None, (single, [trial for trial in trials if trial[1] > 1])):
            shares = [
                np.ones((1, len(self._categorical)))
                if (replayed := self._unedited(step, horizon)) is None
                else self._from_recording(replayed, step, horizon)[: len(replayed)]
                for step, horizon in group
            ]
            errors.append(np.concatenate(shares).mean(axis=0))
        error = np.max(errors, axis=0)
        self._repeats = bool(error.max() < NO_CHANGE)
        return np.asarray(error)

    def effect(self, edit_at: Callable[[int], Edit], weights: np.ndarray) -> Effect:
        """The effect of editing each step's state.

        Steps are tried until enough have changed, so a rare effect is sought at every step. They
        are drawn by priority sampling, which keeps the mean unbiased for any weights.

        Args:
            edit_at: The edit for a step.
            weights: For each step, how much the edit may matter. 0 where there is none.
        """
        shares = np.zeros((self.horizon, len(self._categorical)))
        changes, refusals, tried, only_at_the_end = [], 0, 0, True
        for horizon, enough in (
            (self.horizon, _CHANGES_FOR_MANY_STEPS),
            (1, _CHANGES_FOR_ONE_STEP),
        ):
            priorities = weights / (1 - self.rng.random(len(weights)))
            order = np.argsort(-priorities)[: np.count_nonzero(weights)].tolist()
            found: dict[int, np.ndarray] = {}
            threshold, spent = 0.0, 0
            for step in order:
                if len(found) >= enough or spent > len(weights):
                    threshold = priorities[step]
                    break
                change = self.change(step, horizon, edit_at(step))
                spent += min(horizon, self.recording.remaining[step])
                tried, refusals = tried + 1, refusals + (change is None)
                if change is not None and change.max() >= NO_CHANGE:
                    found[step] = change
                    first = step + int(np.argmax(change.max(axis=1) >= NO_CHANGE))
                    ends = self.recording.outcomes[first, -1] == 1
                    only_at_the_end &= ends and not change[:, -1].any()
            total = sum(max(1, threshold / weights[step]) * found[step] for step in found)
            shares[:horizon] = total / len(weights)
            changes += [(float(change.max()), step, horizon) for step, change in found.items()]
        return Effect(
            shares, sorted(changes, reverse=True), bool(only_at_the_end), refusals > tried / 2
        )

    def _is_redrawn(self) -> bool:
        """Whether the simulator has replaced a held block of noise, so that runs would differ."""
        peek = self.recording.store.peek
        return not all(np.array_equal(peek(path), value) for path, value in self.held.items())

    def _from_recording(self, outcomes: np.ndarray, step: int, horizon: int) -> np.ndarray:
        return self._shares(outcomes, self.recording.outcomes[step:], horizon)

    def _shares(self, first: np.ndarray, second: np.ndarray, horizon: int) -> np.ndarray:
        steps = min(len(first), len(second))
        squares = _squared(first[:steps] - second[:steps], self._categorical)
        shares = np.zeros((horizon, squares.shape[1]))
        shares[:steps] = squares / self._variances[:steps]
        return shares


def _squared(differences: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    return np.where(categorical, differences != 0, differences**2)


def _variances(recording: StateRecording, horizon: int, categorical: np.ndarray) -> np.ndarray:
    """(horizon, outcomes): what a change is measured against.

    That is an outcome's variance or, where smaller, the mean square of its change over so many
    steps. Otherwise nothing would matter to a variable that moves slowly.
    """
    outcomes = recording.outcomes
    level = outcomes.var(axis=0)
    for index in np.flatnonzero(categorical):
        counts = np.unique(outcomes[:, index], return_counts=True)[1]
        level[index] = 1 - np.sum((counts / len(outcomes)) ** 2)
    rounding = np.finfo(np.float32).eps ** 2 / NO_CHANGE * np.mean(outcomes**2, axis=0)
    level = np.where(level > 0, level, np.maximum(outcomes[0] ** 2, 1))
    variances = np.tile(level, (horizon, 1))
    for ahead in range(horizon):
        steps = np.flatnonzero(recording.remaining > ahead)
        if len(steps):
            moved = outcomes[steps + ahead, :-2] - recording.observations[steps]
            moved = _squared(moved, categorical[:-2]).mean(axis=0)
            variances[ahead, :-2] = np.where(moved > 0, np.minimum(moved, level[:-2]), level[:-2])
    return np.asarray(np.maximum(variances, rounding * ~categorical))
