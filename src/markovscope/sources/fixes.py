"""Add past values and summaries to an environment or a log."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from markovscope.data.additions import Additions
from markovscope.data.grids import cells_of
from markovscope.data.logs.roles import Roles
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.phrases import listed
from markovscope.sources.opening import as_env, is_factory

if TYPE_CHECKING:
    import gymnasium as gym


def wrap_source(source: Any, wrap: "Callable[[gym.Env], gym.Env]") -> Any:
    """Wrap an environment, each copy of a vector one, or what a factory makes. None for a log."""
    if is_factory(source):
        return lambda: wrap_source(as_env(source), wrap)
    if (env := as_env(source)) is None:
        return None
    from markovscope.environments.each_copy import wrap_copies

    return wrap_copies(env, wrap)


class NothingAddedWarning(UserWarning):
    """A fix adds nothing to a state that has not passed the test."""


def warn_of_empty_fix(verdict: str) -> None:
    """Keep an unchanged state from being taken for a fixed one. A Markov state needs no fix."""
    if verdict != "markov":
        warnings.warn(
            f"fix added nothing: the verdict is {verdict}, and no fix was found. "
            "Print the result to see why, and what to try next.",
            NothingAddedWarning,
            stacklevel=3,
        )


def require_split_points(episodes_from: str, roles: Mapping[str, Any]) -> None:
    """Refuse to read a log again without the split points that it was first read with."""
    from markovscope.data.logs.given import SPLIT_POINTS

    if SPLIT_POINTS in episodes_from and "episode" not in roles:
        raise InputError(
            "The log was read with split points, and without them lags would cross resets. "
            "Give them again: result.fix(log, episode=...)."
        )


@dataclass(frozen=True)
class HistoryFix:
    """What to add, and how the source that needs it was read.

    Attributes:
        scales: The typical step of each observation whose past is added.
        reading: The keywords of `Roles`.
        episodes_from: How episodes were told apart.
        images: The names of the state's images. Their lags are frames to stack.
    """

    additions: Additions
    scales: Mapping[str, float]
    reading: Mapping[str, Any]
    episodes_from: str
    images: tuple[str, ...] = ()

    def apply(self, source: Any, roles: Mapping[str, Any]) -> Any:
        """Fix a source. For a log, `roles` override those of the check."""
        if (fixed := wrap_source(source, self._wrap)) is not None:
            return fixed
        if self.images:
            raise InputError(
                "A table cannot hold stacked images, so this fix needs the environment: "
                "result.fix(env). For a log, stack the frames as you load them."
            )
        if isinstance(source, Trajectories):
            return self.additions.to_trajectories(source)
        from markovscope.data.logs.reading import read_log

        require_split_points(self.episodes_from, roles)
        log = read_log(source, Roles(**{**self.reading, **roles}))
        steps = log.trajectories
        return log.with_columns(self.additions.columns(steps), self.additions.categories(steps))

    def _wrap(self, env: "gym.Env") -> "gym.Env":
        from markovscope.environments.frame_stack import BesideImages, StackFrames
        from markovscope.environments.spaces import image_paths

        own = tuple(image_paths(env.observation_space))
        if not own and not self.images:
            return self._add_columns(env)
        lags, renamed = dict(self.additions.lags), _renaming(self.images, own)
        frames = {renamed.get(name, name): lags[name] + 1 for name in self.images if name in lags}
        env = StackFrames(env, frames) if frames else env
        needs_columns = self.additions.summaries or lags.keys() - set(self.images)
        return BesideImages(env, self._add_columns) if needs_columns else env

    def _add_columns(self, env: "gym.Env") -> "gym.Env":
        from markovscope.environments.frame_stack import PLACEHOLDER
        from markovscope.environments.history import History
        from markovscope.environments.naming import action_columns, observation_columns

        columns = observation_columns(env).names
        own = {
            "state": tuple(name for name in columns if name != PLACEHOLDER),
            "action": action_columns(env).names,
            "reward": ("reward",),
        }
        renamed: dict[str, str] = {}
        for role, names in own.items():
            logged = [name for name in self.reading.get(role, ()) if name not in self.images]
            self._require_match(role, logged, names)
            renamed |= _renaming(logged, names)
        lags = [
            (column, lag)
            for name, lag in self.additions.lags
            if name not in self.images
            for column in cells_of(renamed.get(name, name), columns)
        ]
        return History(
            tuple(lags),
            tuple((renamed.get(name, name), scale) for name, scale in self.scales.items()),
            tuple(
                replace(s, variable=renamed.get(s.variable, s.variable))
                for s in self.additions.summaries
            ),
        ).wrap(env)

    def _require_match(self, role: str, logged: Sequence[str], own: Sequence[str]) -> None:
        """Refuse variables that the fix needs, if neither names nor order say which they are."""
        needed = {*dict(self.additions.lags), *(s.variable for s in self.additions.summaries)}
        by_name = any(cell in own for name in logged for cell in cells_of(name, own))
        if needed.intersection(logged) and not by_name and len(logged) != len(own):
            raise InputError(
                f"The {role} that was checked ({listed(logged, 6)}) and this environment's "
                f"({listed(own, 6)}) share no name and differ in size, so the fix cannot tell "
                "which is which. Use the same names, as with NameDimensions(env, names), or keep "
                "only the checked variables, with DropDimensions."
            )


def _renaming(logged: Sequence[str], own: Sequence[str]) -> dict[str, str]:
    """A log of an environment may name the same variables otherwise. Then their order decides."""
    differ = len(logged) == len(own) and not set(logged) & set(own)
    return dict(zip(logged, own, strict=True)) if differ else {}
