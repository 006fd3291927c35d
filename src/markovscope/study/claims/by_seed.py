"""Statistics that are worked out within each seed, so that seeds give their intervals."""

import math

import pandas as pd

from markovscope.study.stored import RANDOM_AGENT, RANDOM_REFERENCE

MEASURES = {"mvs": "MVS", "history_gain": "history gain"}

_FEWEST_TO_CORRELATE = 3


def against_baseline(runs: pd.DataFrame) -> pd.DataFrame:
    """The final policies of each environment's first agent, compared with its clean runs.

    Adds `mvs_rise` and `history_gain_rise`, and `lost`: the evaluation return lost, as a share of
    the baseline's lead over random actions.
    """
    final = runs[runs["stage"] == "final"]
    final = final[final["agent"] == final.groupby("env")["agent"].transform("first")]
    clean = final[final["perturbation"] == "baseline"]
    random = clean_random(runs)
    lead = (
        clean.groupby("env")["evaluation_return"].mean()
        - random.groupby("env")["evaluation_return"].mean()
    )
    paired = with_rises(final, clean)
    lost = paired["clean_evaluation_return"] - paired["evaluation_return"]
    return paired.assign(lost=lost / paired["env"].map(lead.where(lead > 0)).astype(float))


def with_rises(runs: pd.DataFrame, clean: pd.DataFrame) -> pd.DataFrame:
    """Add the figures of the same seed's clean run, and each measure's rise over it."""
    # A measure that the study left out is unknown, and so is every claim about it.
    runs, clean = (t.reindex(columns=t.columns.union([*MEASURES])) for t in (runs, clean))
    figures = clean.set_index(["env", "seed"])[[*MEASURES, "evaluation_return"]]
    paired = runs.join(figures.add_prefix("clean_"), on=["env", "seed"])
    return paired.assign(**{f"{m}_rise": paired[m] - paired[f"clean_{m}"] for m in MEASURES})


def clean_random(runs: pd.DataFrame) -> pd.DataFrame:
    """Random actions in each clean environment, whether as the reference or as a stage."""
    is_clean = runs["perturbation"].isin(["baseline", RANDOM_REFERENCE])
    return runs[is_clean & (runs["agent"] == RANDOM_AGENT)].drop_duplicates(["env", "seed"])


def mean_by_seed(runs: pd.DataFrame, column: str) -> pd.Series:
    """Each seed's mean over the given conditions."""
    return runs.groupby("seed")[column].mean()


def correlation_by_seed(runs: pd.DataFrame, x: str, y: str) -> list[float]:
    """Each seed's Spearman correlation across the given conditions."""
    return [_spearman(seed[[x, y]].dropna()) for _, seed in runs.groupby("seed")]


def _spearman(pairs: pd.DataFrame) -> float:
    if len(pairs) < _FEWEST_TO_CORRELATE:
        return math.nan
    return float(pairs.corr(method="spearman").iloc[0, 1])
