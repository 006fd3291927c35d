"""Read a source's steps, with its candidates beside the state."""

from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from markovscope.data.logs.roles import Roles, select_columns
from markovscope.data.logs.variables import NotAVariableError, read_variable
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.measures.history_gain.settings import MOST_VARIABLES
from markovscope.selection.settings import ENV_STEPS
from markovscope.sources.opening import OpenedSource, as_env, open_source

if TYPE_CHECKING:
    import gymnasium as gym

Origin = Literal["columns", "info", "function"]


@dataclass(frozen=True)
class CandidateSource:
    """Steps whose observations are the given state, followed by the candidates.

    Attributes:
        roles: The columns used for each role.
        origin: Where the candidates come from.
        refused: The candidates that could not be read or used, each with the reason.
    """

    name: str
    trajectories: Trajectories
    roles: dict[str, tuple[str, ...]]
    episodes_from: str
    origin: Origin
    warnings: tuple[str, ...]
    refused: dict[str, str]

    @property
    def candidates(self) -> tuple[str, ...]:
        """The names of those that can be used."""
        return self.trajectories.observation_names[len(self.roles["state"]) :]


def read_candidate_source(
    source: Any, candidates: Any, roles: Roles, *, policy: Any, steps: int | None, seed: int
) -> CandidateSource:
    """Read a log or drive an environment. The arguments are those of `select`."""
    opened = partial(open_source, policy=policy, steps=steps, env_steps=ENV_STEPS, seed=seed)
    if (env := as_env(source)) is None:
        return _from_log(partial(opened, source), candidates, roles)
    with nullcontext() if env is source else closing(env):
        return _from_env(env, candidates, partial(opened, roles=roles))


def _from_log(opened: Callable[..., Any], candidates: Any, roles: Roles) -> CandidateSource:
    if callable(candidates):
        raise InputError("A function as candidates needs an environment. For a log, name columns.")
    with opened(roles) as data:
        columns = data.log.columns if data.log else {}
    names = [name for name in data.ignored if name in columns]
    if candidates is not None:
        names = list(select_columns("candidates", candidates, list(columns), {}))
    # Where no state is named, it is all the columns that have no other use.
    if roles.state is None and set(names) & set(data.roles["state"]):
        if not (state := [name for name in data.roles["state"] if name not in names]):
            raise InputError("The candidates leave no column for the state. Name it with `state`.")
        return _from_log(opened, names, replace(roles, state=state))
    rows = data.log.rows[: len(data.trajectories)] if data.log else np.empty(0, int)
    return _with_candidates(data, "columns", {name: columns[name] for name in names}, rows)


def _from_env(env: "gym.Env", candidates: Any, opened: Callable[..., Any]) -> CandidateSource:
    import gymnasium as gym

    from markovscope.selection.exposure import CandidateRecorder

    if not isinstance(env, gym.Env):
        raise InputError("`select` drives a single environment. Give one copy, or its factory.")
    function = candidates if callable(candidates) else None
    recorder = CandidateRecorder(env, function)
    with opened(recorder) as data:
        table = pd.DataFrame(recorder.rows[-len(data.trajectories) :])
    names = list(table)
    if function is None and candidates is not None:
        names = list(select_columns("candidates", candidates, names, {}))
    # A number that a reset leaves out of `info` is 0, as it will be in the fixed environment.
    table = table.fillna(dict.fromkeys(table.select_dtypes("number"), 0.0))
    columns = {name: table[name] for name in names}
    return _with_candidates(
        data, "function" if function else "info", columns, np.arange(len(table))
    )


def _with_candidates(
    data: OpenedSource, origin: Origin, columns: Mapping[str, Any], rows: np.ndarray
) -> CandidateSource:
    """Add the usable columns to the state. `rows` has each step's place in them, or -1."""
    steps, values, labels, refused = data.trajectories, {}, {}, {}
    if steps.observation_names != data.roles["state"]:
        raise InputError("`select` takes no images. Name the other variables with `state`.")
    if len(steps.names) + len(columns) > MOST_VARIABLES:
        raise InputError(
            f"There are {len(columns):,} candidates, and `select` takes at most {MOST_VARIABLES} "
            "variables in all. Name fewer with `candidates`."
        )
    for name, column in columns.items():
        try:
            variable = read_variable(name, pd.Series(column).reset_index(drop=True))
        except NotAVariableError:
            refused[name] = "holds neither numbers nor labels"
            continue
        read = np.where(
            (rows >= 0) & np.isfinite(variable.values[rows]), variable.values[rows], np.nan
        )
        if name in steps.names:
            refused[name] = "has the name of a state, an action or the reward"
        elif np.isnan(read[~steps.finals]).mean() > 1 / 2:
            refused[name] = "is missing in most steps"
        else:
            values[name], labels[name] = read, variable.labels
    wider = steps.replace(
        observations=np.column_stack([steps.observations, *values.values()]),
        observation_names=[*steps.observation_names, *values],
        categories=steps.categories | {name: each for name, each in labels.items() if each},
    )
    return CandidateSource(
        data.name, wider, data.roles, data.episodes_from, origin, data.warnings, refused
    )
