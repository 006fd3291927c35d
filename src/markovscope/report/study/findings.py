"""What a study found in an environment, in a few sentences."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from markovscope.report.page import number
from markovscope.report.study.labels import REMEDIES, VERDICTS
from markovscope.report.study.tables import EnvTables, matching, rows_of
from markovscope.study.measures import EVALUATION, GAIN, MVS, Quantity


def estimate(mean: float, half_width: float, places: int) -> str:
    """A mean with its interval, where it has one.

    >>> estimate(-1.5, 0.25, 2), estimate(3, float("nan"), 1)
    ('−1.50 ± 0.25', '3.0')
    """
    interval = "" if pd.isna(mean) or pd.isna(half_width) else f" ± {number(half_width, places)}"
    return number(mean, places) + interval


def shown(tables: EnvTables, row: Any, quantity: Quantity) -> str:
    """A quantity in a row of the summary, with the config's interval."""
    middle, low, high = (row[f"{quantity.name}_{end}"] for end in ("estimate", "low", "high"))
    places = digits(tables, quantity)
    if pd.isna(low) or tables.settings.interval in ("student", "normal"):
        return estimate(middle, high - middle, places)
    return f"{number(middle, places)} ({number(low, places)} to {number(high, places)})"


def digits(tables: EnvTables, quantity: Quantity) -> int:
    """Decimals that suit the size of a quantity in this environment."""
    largest = tables.summary[f"{quantity.name}_estimate"].abs().max()
    return 0 if largest >= 100 else 1 if largest >= 10 else 2 if quantity is MVS else 3


def usual_culprits(tables: EnvTables, condition: Any) -> str:
    """The variables that most seeds found in need of history, worst first."""
    if not tables.has_verdicts:
        return ""
    named = Counter(names for names in rows_of(tables.runs, condition)["culprits"] if names)
    return named.most_common(1)[0][0] if named and condition.verdict == "not_markov" else ""


def findings(tables: EnvTables) -> list[str]:
    """The baseline, the verdicts, the worst cases and the fixes."""
    verdicts = [*_verdicts(tables), *_largest_gain(tables)] if tables.has_verdicts else []
    return [*_baseline(tables), *verdicts, *_lowest_return(tables), *_fixes(tables)]


def _baseline(tables: EnvTables) -> Iterator[str]:
    for row in tables.baseline.to_dict("records"):
        gain, mvs, earned = (
            "unknown" if pd.isna(row.get(f"{each.name}_estimate")) else shown(tables, row, each)
            for each in (GAIN, MVS, EVALUATION)
        )
        chance = "".join(
            f" (random actions: {number(value, digits(tables, EVALUATION))})"
            for value in tables.reference["evaluation_estimate"].dropna()
        )
        judged = (
            f"the verdict is {VERDICTS[row['verdict']]}. Its history gain is {gain}, its"
            if tables.has_verdicts
            else "the"
        )
        yield f"On the clean task {judged} MVS is {mvs}, and its return is {earned}{chance}."
        if pd.notna(spread := row.get("mvs_rollout_sd")):
            yield f"The clean MVS has a standard deviation of {spread:.2f} between rollouts."


def _verdicts(tables: EnvTables) -> Iterator[str]:
    counts = Counter(tables.perturbed["verdict"])
    if counts:
        tally = ", ".join(f"{counts[v]} {word}" for v, word in VERDICTS.items() if counts[v])
        yield f"Verdicts under perturbation: {tally}."


def _largest_gain(tables: EnvTables) -> Iterator[str]:
    violations = matching(tables.perturbed, verdict="not_markov").dropna(subset="gain_estimate")
    for row in violations.nlargest(1, "gain_estimate").to_dict("records"):
        mvs, clean = row["mvs_estimate"], tables.baseline["mvs_estimate"].min()
        beside = "" if pd.isna(clean) else f", beside the baseline's {number(clean, 2)}"
        scores = "" if pd.isna(mvs) else f" Its MVS is {number(mvs, 2)}{beside}."
        gain = shown(tables, row, GAIN)
        yield f"History adds most under “{row['label']}”: a gain of {gain}.{scores}"


def _lowest_return(tables: EnvTables) -> Iterator[str]:
    for row in tables.perturbed.nsmallest(1, "evaluation_estimate").to_dict("records"):
        if row["evaluation_estimate"] < tables.baseline["evaluation_estimate"].min():
            yield f"Return is lowest under “{row['label']}”: {shown(tables, row, EVALUATION)}."


def _fixes(tables: EnvTables) -> Iterator[str]:
    fixes = matching(tables.fixes, agent=tables.agent).dropna(subset="recovered")
    for remedy, rows in fixes.groupby("remedy", sort=False):
        low, high = (f"{number(100 * x, 0)}%" for x in rows["recovered"].agg(["min", "max"]))
        span = low if len(rows) == 1 else f"{low} to {high}"
        where = "the one condition" if len(rows) == 1 else f"the {len(rows)} conditions"
        yield f"{REMEDIES[remedy]} recovers {span} of the return, in {where} that lost some."
