"""The public face of the trajectory transformer."""

import dataclasses
import warnings
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from markovscope.data.logs.formats.sources import open_table
from markovscope.data.logs.reading import Log, read_log
from markovscope.data.logs.roles import Roles
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError, require_known
from markovscope.offline.acting import OfflinePolicy
from markovscope.offline.augment import synthesise
from markovscope.offline.backtest import Backtest, backtest
from markovscope.offline.futures import Pasts, as_episodes
from markovscope.offline.model import Model, TrainingSummary
from markovscope.offline.planner import Planner
from markovscope.offline.recommend import Recommendation, recommend
from markovscope.offline.settings import (
    AugmentSettings,
    PlannerSettings,
    SimulatorSettings,
    require_within,
)
from markovscope.offline.training import OnValidation, train_model
from markovscope.offline.what_if import Actions, WhatIf, follow, read_actions, what_if
from markovscope.storage import PathLike

_ROLES = [role.name for role in dataclasses.fields(Roles)]
_IF_RECENT_ROWS_LACK = {"action": "none", "reward": "none", "episode": None, "time": None}
_Settings = TypeVar("_Settings")


class Simulator:
    """A model of a system, learned from its log. Make one with `train` or `load`.

    Wherever a method takes a log, that is a path, a DataFrame or `Trajectories`, and the roles
    (`state=`, `action=`, `reward=`, `episode=`, `time=`, `categorical=`) are those of `check`.
    So are `encoding=`, `sep=`, `decimal=` and `skip_rows=`, which apply to that one file.
    Roles given in training are remembered. The present is the log's last row, or the row `at`,
    counted from 0; any action in that row is not yet taken. An episode's end counts as terminal
    only where the log says `terminated`.
    """

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def train(
        cls,
        log: Any,
        *,
        settings: SimulatorSettings | None = None,
        seed: int = 0,
        progress: OnValidation | None = None,
        **roles: Any,
    ) -> "Simulator":
        """Learn from a log.

        Args:
            log, roles: The log, and how to read it.
            settings: The size of the network and its training. By default, `SimulatorSettings()`.
            seed: Fixes the first weights and the batches.
            progress: Called with the updates so far and the validation loss.
        """
        settings, read = _or_default(settings, SimulatorSettings), _read(log, roles)
        if read.trajectories.terminated is None and read.trajectories.episodes > 1:
            warnings.warn(
                "The log does not say which episodes ended in a terminal state, so the simulator "
                "will never end one. If some did, mark their last steps in a column `terminated`.",
                stacklevel=2,
            )
        model = train_model(read.trajectories, settings, seed=seed, progress=progress)
        columns = {k: list(v) for k, v in read.roles.given().items() if roles.get(k) is not None}
        return cls(dataclasses.replace(model, roles=columns))

    @classmethod
    def load(cls, path: PathLike) -> "Simulator":
        """Read what `save` stored."""
        return cls(Model.load(path))

    def save(self, path: PathLike) -> None:
        """Store the weights, the tokenizer and the settings in one file, without pickle."""
        self._model.save(path)

    @property
    def training(self) -> TrainingSummary:
        """How training went."""
        return self._model.training

    def __repr__(self) -> str:
        code = self._model.code
        roles = {"State": code.states, "Action": code.actions, "Reward": code.rewards}
        lines = [f"{k}: {', '.join(s.name for s in slots) or 'none'}" for k, slots in roles.items()]
        return "\n".join([*lines, str(self.training)])

    def what_if(
        self,
        log: Any,
        actions: Actions = None,
        *,
        steps: int | None = None,
        at: int | None = None,
        samples: int = 200,
        seed: int = 0,
        **roles: Any,
    ) -> WhatIf:
        """The outcomes to expect from some actions, and their spread.

        Args:
            log, roles: The steps that lead up to the present, and how to read them.
            actions: A value for each step, or such values by the action's name. The last is held
                until `steps`. An action that is not given follows the log's own policy.
            steps: How far to look ahead. By default one step for each value, or 12.
            at: The row to start from. By default, the last.
            samples: How many futures to draw.
            seed: Fixes them.
        """
        return what_if(self._past(log, at, roles), actions, steps=steps, samples=samples, seed=seed)

    def sample(
        self,
        log: Any,
        actions: Actions = None,
        *,
        steps: int | None = None,
        at: int | None = None,
        samples: int = 200,
        seed: int = 0,
        **roles: Any,
    ) -> Trajectories:
        """The futures that `what_if` summarises, one episode each. It takes the same arguments."""
        past, code = self._past(log, at, roles), self._model.code
        futures, _ = follow(past, read_actions(code, actions, steps), samples=samples, seed=seed)
        return as_episodes(code, past.states, futures)

    def backtest(
        self, log: Any, *, steps: int | None = None, seed: int = 0, **roles: Any
    ) -> Backtest:
        """Errors on the held-out end of the log, beside persistence and a linear model.

        That end is the log's last tenth, so give a log whose last tenth was not trained on.
        Errors within a tenth of each other are a tie.

        Args:
            log, roles: The log, and how to read it.
            steps: How far to forecast. By default 12, or as far as the episodes allow.
            seed: Fixes the forecasts.
        """
        return backtest(self._model, self._aligned(log, roles), steps=steps, seed=seed)

    def augment(
        self, log: Any, *, settings: AugmentSettings | None = None, seed: int = 0, **roles: Any
    ) -> tuple[Trajectories, Trajectories]:
        """The log as it was read, and synthetic episodes that branch off it.

        Args:
            log, roles: The log, and how to read it.
            settings: How much to make. By default, `AugmentSettings()`.
            seed: Fixes the episodes.
        """
        settings, real = _or_default(settings, AugmentSettings), self._aligned(log, roles)
        return real, synthesise(self._model, real, settings, seed=seed)

    def recommend(
        self,
        log: Any,
        *,
        at: int | None = None,
        settings: PlannerSettings | None = None,
        seed: int = 0,
        **roles: Any,
    ) -> Recommendation:
        """The action with the best predicted return, among those that the log supports.

        Args:
            log, roles: The steps that lead up to the present, and how to read them.
            at: The row to plan from. By default, the last.
            settings: How far and how widely to search. By default, `PlannerSettings()`.
            seed: Fixes the search.
        """
        settings = _or_default(settings, PlannerSettings)
        return recommend(self._past(log, at, roles), settings, seed=seed)

    def policy(self, env: gym.Env, *, settings: PlannerSettings | None = None) -> OfflinePolicy:
        """The planner, with `reset(seed)` and `act(observation)`, for the log's environment.

        Args:
            env: An environment with the variables of the log.
            settings: As for `recommend`.
        """
        return OfflinePolicy(Planner(self._model, _or_default(settings, PlannerSettings)), env)

    def _read(self, source: Any, roles: dict[str, Any], *, recent: bool = False) -> Log:
        given = {role: columns for role, columns in roles.items() if columns is not None}
        remembered = {k: v for k, v in self._model.roles.items() if k not in given}
        if isinstance(source, Trajectories):
            return _read(source, given)
        try:
            return _read(source, remembered | given)
        except InputError as error:
            lacking = _lacking(source, remembered, given)
            if not lacking:
                raise
            if not recent or not lacking <= _IF_RECENT_ROWS_LACK.keys():
                raise InputError(
                    f"{error} The roles given in training ({', '.join(remembered)}) apply unless "
                    "you give others, or 'none'."
                ) from error
        return _read(source, remembered | {k: _IF_RECENT_ROWS_LACK[k] for k in lacking} | given)

    def _aligned(self, source: Any, roles: dict[str, Any]) -> Trajectories:
        return self._model.code.align(self._read(source, roles).trajectories)

    def _past(self, source: Any, at: int | None, roles: dict[str, Any]) -> Pasts:
        log = self._read(source, roles, recent=True)
        code, steps = self._model.code, log.trajectories
        rewards_known = steps.rewards is not None
        if code.rewards and not rewards_known:
            steps = steps.replace(rewards=np.zeros(len(steps)), reward_name=code.rewards[0].name)
        if len(steps) == 1 and not steps.action_names:  # a first state, with no action yet
            names = [slot.name for slot in code.actions]
            steps = steps.replace(actions=np.full((1, len(names)), np.nan), action_names=names)
        aligned, row = code.align(steps), len(steps) - 1
        if at is not None:
            last = int(log.rows.max())
            require_within("at", at, -last - 1, last)
            found = np.flatnonzero(log.rows == at % (last + 1))
            if not len(found):
                raise InputError(f"Row {at} of the log is not a step. Choose another.")
            row = int(found[0])
        missing = np.flatnonzero(~np.isfinite(aligned.observations[row]))
        if len(missing):
            raise InputError(
                f"{'The last row' if at is None else f'Row {at}'} of the log has no "
                f"{aligned.observation_names[missing[0]]}. Start from another row (--at)."
            )
        return Pasts(self._model, aligned, np.array([row]), rewards_known=rewards_known)


def _or_default(settings: _Settings | None, kind: type[_Settings]) -> _Settings:
    if settings is None:
        return kind()
    if not isinstance(settings, kind):
        raise InputError(f"settings is {settings!r}. Give a markovscope.{kind.__name__}.")
    return settings


def _lacking(source: Any, roles: dict[str, list[str]], given: dict[str, Any]) -> set[str]:
    """The roles that name a column which is absent from a log, or blank throughout."""
    try:
        table = open_table(source, Roles(**{k: v for k, v in given.items() if k in _ROLES}))
    except InputError:
        return set()
    if isinstance(table, Trajectories):
        filled = set(table.names)
    else:
        filled = {name for name in table.columns if table.series(name).notna().any()}
    return {role for role, names in roles.items() if not filled.issuperset(names)}


def _read(source: Any, roles: dict[str, Any]) -> Log:
    for name in roles:
        for kind in (SimulatorSettings, PlannerSettings, AugmentSettings):
            if hasattr(kind, name):
                raise InputError(
                    f"{name} is a setting, as in settings={kind.__name__}({name}=...)."
                )
    require_known(roles, _ROLES, "There is no option or role")
    log = read_log(source, Roles(**roles))
    for warning in log.warnings:
        warnings.warn(warning, stacklevel=3)
    return log
