"""An encoding of each row of a log: one that was logged, or one that an encoder makes now."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from markovscope.data.logs.log import Log
from markovscope.data.logs.reading import read_log
from markovscope.data.logs.roles import Roles


def log_encodings(source: Any, roles: Roles, log: Log, encoder: Any, rows: int) -> np.ndarray:
    """(rows, width): the encoding of the first rows of `log.trajectories`.

    Args:
        source: What the log was read from.
        roles: The roles that it was read with.
        log: The log.
        encoder: The columns or the array that hold an encoding, or what `read_encoder` takes.
        rows: How many rows to encode.
    """
    if is_selection(encoder):
        logged = read_log(source, replace(roles, state=encoder))
        by_table_row = np.full(
            (len(log.table) + 1, len(logged.trajectories.observation_names)), np.nan
        )
        by_table_row[logged.rows] = logged.trajectories.observations
        by_table_row[-1] = np.nan  # the place of final observations that are no rows of the table
        return np.asarray(by_table_row[log.rows[:rows]])
    from markovscope.agents.given_encoder import read_encoder

    encode, steps = read_encoder(encoder)(), log.trajectories
    seen = np.flatnonzero(np.isfinite(steps.observations[:rows]).all(axis=1))
    encoded = [encode(_observation(log, row), _last_action(log, row)) for row in seen.tolist()]
    encodings = np.full((rows, len(encoded[0]) if encoded else 1), np.nan, dtype=np.float32)
    encodings[seen] = encoded
    return encodings


def is_selection(encoder: Any) -> bool:
    """Whether `encoder=` points at values in a log, and is no function or model."""
    if isinstance(encoder, str | os.PathLike):
        return not (
            Path(encoder).is_file()
            or str(encoder).endswith(".zip")
            or Path(f"{encoder}.zip").is_file()
        )
    return isinstance(encoder, list | tuple) or hasattr(encoder, "__array__")


def _observation(log: Log, row: int) -> Any:
    """A lone image or the state's columns as one array; or else a dict, with those as `state`."""
    parts = {name: frames[row] for name, frames in log.images.items()}
    if log.trajectories.observation_names:
        parts["state"] = log.trajectories.observations[row].astype(np.float32)
    return parts if len(parts) > 1 else parts.popitem()[1]


def _last_action(log: Log, row: int) -> Any:
    steps = log.trajectories
    if not steps.depth[row]:
        return None
    action = steps.actions[row - 1]
    discrete = len(action) == 1 and steps.action_names[0] in steps.categories
    return int(action[0]) if discrete else action.astype(np.float32)
