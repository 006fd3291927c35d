"""Work a study's tables out again, and compare them with the stored ones cell by cell."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from markovscope.errors import StoredFileError
from markovscope.phrases import count
from markovscope.storage import read_table
from markovscope.study.columns import KEY, USUAL_NAMES
from markovscope.study.plan import Plan
from markovscope.study.tables.writing import write_conclusions, write_tables
from markovscope.study.verification.result import Check
from markovscope.study.what_if import tables as what_if

# Tables keep six digits or more. The ends of an interval are differences, and so keep fewer: they
# are held to a share of their column's largest number.
_SHARE_OF_CELL, _SHARE_OF_COLUMN = 1e-5, 1e-7
_REWORDED = ("note", "warnings")  # a later release may put the same finding in other words


def check_tables(plan: Plan, study: Path, scratch: Path) -> Check:
    """Recompute every table from the runs' files or, in a copy without those, from runs.csv."""
    has_runs = any(study.glob("*/runs")) or any(study.glob("what-if/*/seed-*"))
    if not has_runs and not plan.runs:
        return Check("Tables", None, "This copy holds no runs to recompute them from.")
    try:
        (_from_files if has_runs else _from_runs_table)(plan, study, scratch)
    except StoredFileError as error:
        return Check("Tables", "different", "They cannot be recomputed.", (str(error),))
    names = sorted(file.relative_to(scratch) for file in scratch.rglob("*.csv"))
    names = [name for name in names if (study / name).is_file()]  # a later release adds tables
    problems = [f"{n}: {p}" for n in names for p in differences(study / n, scratch / n)]
    source = "the runs' files" if has_runs else "runs.csv"
    outcome = "differ from" if problems else "match"
    summary = f"{count(len(names), 'table')} recomputed from {source} {outcome} the stored ones."
    return Check("Tables", "different" if problems else "identical", summary, tuple(problems))


def differences(stored_file: Path, fresh_file: Path) -> Iterator[str]:
    """Each cell of a stored table that is not as in the fresh one, which may have more columns."""
    try:
        stored, fresh = read_table(stored_file), read_table(fresh_file)
    except ValueError:
        yield "it cannot be read as CSV"
        return
    if len(stored) != len(fresh):
        yield f"it has {count(len(stored), 'row')}, and should have {len(fresh):,}"
        return
    for column in stored.columns.difference(_REWORDED, sort=False):
        if column not in fresh:
            yield f"it should have no column {column!r}"
            continue
        for row in np.flatnonzero(~same_cells(stored[column], fresh[column])):
            was, now = (shown(table[column].iloc[row]) for table in (stored, fresh))
            yield f"line {row + 2} has {column} {was}, which should be {now}"


def same_cells(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Where two columns of the same length agree, but for rounding."""
    numbers = [pd.to_numeric(cells, errors="coerce").to_numpy(float) for cells in (first, second)]
    texts = [cells.astype(object).fillna("").to_numpy() for cells in (first, second)]
    least = _SHARE_OF_COLUMN * np.max(np.abs(numbers[1]), where=np.isfinite(numbers[1]), initial=1)
    close = np.isclose(numbers[0], numbers[1], rtol=_SHARE_OF_CELL, atol=least)
    return np.asarray(close | (texts[0] == texts[1]))


def shown(cell: object) -> str:
    """A cell in a sentence."""
    return "empty" if pd.isna(cell) else f"{cell:.8g}" if isinstance(cell, float) else str(cell)


def read_runs(plan: Plan, study: Path) -> pd.DataFrame:
    """runs.csv, with the plan's folder and usual names in each row. It must hold just its runs."""
    planned, key = pd.DataFrame(plan.rows()), [*KEY, "seed"]
    try:
        runs = read_table(study / "runs.csv")
        matches = runs[key].map(shown).equals(planned[key].map(shown))
    except (OSError, KeyError, ValueError) as error:
        raise StoredFileError(f"runs.csv cannot be read ({error}).") from error
    if not matches:
        raise StoredFileError(
            f"runs.csv has {count(len(runs), 'row')}, which are not the {len(planned):,} that "
            "config.yaml asks for."
        )
    return runs.assign(**planned[["folder", *key, *USUAL_NAMES.values()]])


def _from_files(plan: Plan, study: Path, scratch: Path) -> None:
    config = plan.config
    if config.what_if:
        names = config.what_if.case_names
        what_if.write_tables(study / "what-if", config.seed_list, names, scratch / "what-if")
    claims = [scratch / "what-if/claims.csv"] if config.what_if else []
    write_tables(
        plan.rows(), study, claims, functions=config.measures, gain=config.has_gain, target=scratch
    )


def _from_runs_table(plan: Plan, study: Path, scratch: Path) -> None:
    runs = read_runs(plan, study).fillna({"note": "", "history": "", "dimensions": ""})
    claims = [study / "what-if/claims.csv"] if plan.config.what_if else []
    try:
        write_conclusions(runs, plan.config.measures, claims, scratch)
    except (KeyError, ValueError) as error:
        raise StoredFileError(f"runs.csv lacks a column or a number ({error}).") from error
