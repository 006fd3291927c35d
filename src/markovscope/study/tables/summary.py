"""One row for each condition: means and intervals over its seeds."""

from collections.abc import Sequence

import pandas as pd

from markovscope.intervals import INTERVALS, Z_95
from markovscope.study.columns import DESCRIPTORS, KEY
from markovscope.study.measures import BUILT_IN, Quantity
from markovscope.study.stored import RANDOM_AGENT, RANDOM_REFERENCE, RECURRENT_AGENT

_MOST_NOTES = 3


def summarise(runs: pd.DataFrame, quantities: Sequence[Quantity] = BUILT_IN) -> pd.DataFrame:
    """The rows of summary.csv, from those of runs.csv."""
    conditions = runs.groupby(KEY, sort=False)
    summary = conditions.size().to_frame("seeds")
    for quantity in quantities:
        summary[f"{quantity.name}_mean"] = conditions[quantity.column].mean()
        summary[f"{quantity.name}_ci95"] = Z_95 * conditions[quantity.column].sem()
    if "verdict" in runs:
        verdicts = conditions["verdict"]
        summary["verdict"] = verdicts.agg(majority)
        summary["not_markov_share"] = verdicts.agg(lambda seeds: seeds.eq("not_markov").mean())
    summary[DESCRIPTORS] = conditions[DESCRIPTORS].first()
    summary["note"] = [_note(seeds, quantities) for _, seeds in conditions]
    if "mvs_rollout_sd" in runs:
        summary["mvs_rollout_sd"] = conditions["mvs_rollout_sd"].mean()
    others = [_other_intervals(runs, quantity) for quantity in quantities]
    return _beside_baseline(pd.concat([summary, *others], axis=1).reset_index())


def estimates(table: pd.DataFrame, by: Sequence[str], column: str, interval: str) -> pd.DataFrame:
    """The `estimate`, `low` and `high` of a column over the seeds of each group of rows."""
    groups = table.groupby(list(by), sort=False)[column]
    found = [INTERVALS[interval](seeds) for _, seeds in groups]
    return pd.DataFrame(found, groups.size().index, ["estimate", "low", "high"], dtype=float)


def majority(verdicts: pd.Series) -> str:
    """The verdict of more than half of the seeds. Without one, it is inconclusive."""
    counts = verdicts.value_counts()
    return str(counts.idxmax()) if 2 * counts.max() > len(verdicts) else "inconclusive"


def _other_intervals(runs: pd.DataFrame, quantity: Quantity) -> pd.DataFrame:
    columns = {}
    for interval in ("student", "bootstrap", "iqm"):
        found = estimates(runs, KEY, quantity.column, interval)
        if interval == "iqm":
            columns[f"{quantity.name}_iqm"] = found["estimate"]
        columns |= {f"{quantity.name}_{interval}_{end}": found[end] for end in ("low", "high")}
    return pd.DataFrame(columns)


def _note(seeds: pd.DataFrame, quantities: Sequence[Quantity]) -> str:
    notes = ["One seed gives no interval."] if len(seeds) == 1 else []
    for quantity in quantities:
        if quantity.unknown and (unknown := int(seeds[quantity.column].isna().sum())):
            notes.append(
                f"{quantity.title}: {quantity.unknown} in {unknown} of {len(seeds)} seeds."
            )
    of_runs = dict.fromkeys(part for note in seeds["note"] for part in note.split(" | ") if part)
    return " | ".join([*notes, *list(of_runs)[:_MOST_NOTES]])


def _beside_baseline(summary: pd.DataFrame) -> pd.DataFrame:
    """Add the clean environment's MVS, under the same agent and stage where that was measured.

    The first agent's stands beside the random reference, and beside the recurrent remedy.
    """
    clean = summary[summary["perturbation"].isin(["baseline", RANDOM_REFERENCE])]
    scores = {
        (row.env, row.agent, row.stage): (row.mvs_mean, row.mvs_ci95) for row in clean.itertuples()
    }
    trained = clean[clean["agent"] != RANDOM_AGENT].sort_values(
        "stage", ascending=False, kind="stable"
    )
    of_env = {
        row.env: (row.mvs_mean, row.mvs_ci95) for row in trained.drop_duplicates("env").itertuples()
    }
    unknown = (float("nan"), float("nan"))
    beside = []
    for row in summary.itertuples():
        own = scores.get((row.env, row.agent, row.stage), unknown)
        borrows = row.perturbation == RANDOM_REFERENCE or row.agent == RECURRENT_AGENT
        beside.append(of_env.get(row.env, own) if borrows else own)
    position = summary.columns.get_loc("mvs_ci95") + 1
    summary.insert(position, "baseline_mvs_mean", [mean for mean, _ in beside])
    summary.insert(position + 1, "baseline_mvs_ci95", [half for _, half in beside])
    return summary
