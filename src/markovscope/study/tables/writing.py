"""Write all the tables of a study."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from markovscope.storage import PathLike, read_table, write_table
from markovscope.study.claims.fixes import fix_claims
from markovscope.study.claims.judging import claims_table
from markovscope.study.claims.mvs_paper import mvs_claims
from markovscope.study.columns import KEY, USUAL_NAMES
from markovscope.study.measures import Quantity, study_measures, study_quantities
from markovscope.study.tables.curves import mean_curves, seed_curves
from markovscope.study.tables.fixes import compare_fixes
from markovscope.study.tables.records import Record
from markovscope.study.tables.summary import summarise

LINK_COLUMNS = [*KEY, "seed", "child", "parent", "lag", "p_value", "partial_correlation"]


def write_tables(
    rows: Sequence[Mapping[str, Any]],
    study: Path,
    other_claims: Sequence[PathLike] = (),
    *,
    functions: Sequence[str] = (),
    gain: bool = True,
    target: Path | None = None,
) -> None:
    """Tabulate some of `Plan.rows` from the folder `study`, into it or into `target`.

    `functions` are the user's measures, as the config lists them. Without `gain`, the tables have
    no columns for history gain or the verdict.
    """
    target, measures = target or study, study_measures(functions, gain)
    by_env: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        by_env.setdefault(PurePosixPath(row["folder"]).parts[0], []).append(row)

    run_rows = []
    for folder, env_rows in by_env.items():
        records = [Record.read(row, study, measures) for row in env_rows]
        run_rows += [record.run_row() for record in records]
        links = [link for record in records for link in record.link_rows()]
        write_table(target / folder / "links.csv", pd.DataFrame(links, columns=LINK_COLUMNS))
        curves = seed_curves((r.about, r.training) for r in records if r.training)
        write_table(target / folder / "seed-curves.csv", curves)
        write_table(target / folder / "curves.csv", mean_curves(curves))

    runs = pd.DataFrame(run_rows)
    if run_rows:
        write_table(
            target / "runs.csv", _typed(runs, functions).drop(columns=[*USUAL_NAMES.values()])
        )
    write_conclusions(runs, functions, other_claims, target)


def write_conclusions(
    runs: pd.DataFrame, functions: Sequence[str], other_claims: Sequence[PathLike], target: Path
) -> None:
    """Write the tables that follow from the rows of runs.csv and their `USUAL_NAMES`."""
    claims = [read_table(path) for path in other_claims]
    if len(runs):
        runs = _typed(runs, functions)
        write_table(target / "summary.csv", summarise(runs, _quantities(runs, functions)))
        write_table(target / "fixes.csv", compare_fixes(runs))
        claims.insert(0, claims_table([*mvs_claims(runs), *fix_claims(runs)]))
    filled = [table for table in claims if len(table)]
    write_table(target / "claims.csv", pd.concat(filled) if filled else claims_table([]))


def _typed(runs: pd.DataFrame, functions: Sequence[str]) -> pd.DataFrame:
    """A column of numbers that are all unknown would otherwise hold objects."""
    numbers = ["level", "mvs_rollout_sd", *(each.column for each in _quantities(runs, functions))]
    return runs.astype(dict.fromkeys(numbers, float))


def _quantities(runs: pd.DataFrame, functions: Sequence[str]) -> list[Quantity]:
    return study_quantities(functions, gain="verdict" in runs)
