"""Read a study's tables back."""

from pathlib import Path
from typing import Any

import pandas as pd

from markovscope.errors import StoredFileError
from markovscope.storage import read_table
from markovscope.study.columns import KEY

_TEXT = (
    *(*KEY, "kind", "dimensions", "label", "level_name", "verdict", "note", "culprits", "history"),
    *("child", "parent", "remedy", "verdict_before", "verdict_after"),
)
_NEEDED = {
    "summary": [*KEY, "kind", "dimensions", "level", "label", "seeds", "note"],
    "runs": [*KEY, "seed", "return", "evaluation_return", "mvs"],
    "seed-curves": [*KEY, "seed", "step", "return"],
    "links": [*KEY, "seed", "child", "parent", "lag", "p_value", "partial_correlation"],
    "fixes": ["env", "perturbation", "agent", "remedy", "history", "recovered"],
    "claims": ["paper", "claim", "env", "measure", "estimate", "low", "high", "holds", "test"],
}


def read_study_table(folder: Path, table: str) -> pd.DataFrame:
    """The CSV file of this name. An absent one has no rows, and an empty text cell is ''."""
    path = folder / f"{table}.csv"
    if not path.is_file():
        return pd.DataFrame(columns=_NEEDED[table])
    try:
        rows = read_table(path)
    except ValueError as error:
        raise _damaged(path, "it cannot be read as CSV") from error
    if absent := [name for name in _NEEDED[table] if name not in rows]:
        raise _damaged(path, f"it has no column {absent[0]!r}")
    return rows.assign(**{name: rows[name].map(_as_text) for name in _TEXT if name in rows})


def _as_text(cell: Any) -> str:
    """A name such as 0 is read as a number."""
    if isinstance(cell, float):
        return "" if pd.isna(cell) else f"{cell:.15g}"
    return str(cell)


def _damaged(path: Path, reason: str) -> StoredFileError:
    return StoredFileError(
        f"{path} is not a study's {path.stem} table: {reason}. Delete it and run the study again."
    )
