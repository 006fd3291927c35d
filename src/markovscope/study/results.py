"""A finished study as data frames, to analyse, compare and export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from markovscope.errors import InputError, did_you_mean, require_known
from markovscope.intervals import INTERVALS, student_interval, welch_interval
from markovscope.storage import PathLike
from markovscope.study.columns import KEY, TAKEN_NAMES
from markovscope.study.latex import latex_table
from markovscope.study.measures import BUILT_IN, Quantity, users_quantity
from markovscope.study.stored import folder_name, run_folder
from markovscope.study.tables.curves import seed_curves
from markovscope.study.tables.reading import read_study_table
from markovscope.study.tables.summary import estimates
from markovscope.study.training_record import TrainingRecord

_COMPARISON = ["measure", "first", "second", "difference", "low", "high", "paired"]


def load_study(folder: PathLike) -> "StudyResults":
    """Open the results of a study.

    Args:
        folder: The study's output folder, which holds runs.csv.
    """
    path = Path(folder).expanduser()
    if not (path / "runs.csv").is_file():
        raise InputError(
            f"There is no runs.csv in {path}. Give the output folder of a finished study, such as "
            "results/default, or the folder `partial` of a partial report."
        )
    return StudyResults(path)


@dataclass(frozen=True)
class StudyResults:
    """A study's tables. `env`, `perturbation`, `agent`, `fix` and `stage` name a condition."""

    folder: Path

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each seed of each condition."""
        return read_study_table(self.folder, "runs")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each condition."""
        return read_study_table(self.folder, "summary")

    @cached_property
    def claims(self) -> pd.DataFrame:
        """A row for each test of a paper's claim."""
        return read_study_table(self.folder, "claims")

    @cached_property
    def fixes(self) -> pd.DataFrame:
        """A row for each remedy under each perturbation."""
        return read_study_table(self.folder, "fixes")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each `step` of each seed's learning curve, with its `return`."""
        return pd.concat(map(self.curves_of, self.runs["env"].unique()), ignore_index=True)

    @cached_property
    def links(self) -> pd.DataFrame:
        """A row for each of PCMCI's significant links in each run."""
        return pd.concat(map(self.links_of, self.runs["env"].unique()), ignore_index=True)

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """The returns and measures, by their columns in `runs`."""
        ours = {quantity.column: quantity for quantity in BUILT_IN if quantity.column in self.runs}
        return ours | {name: users_quantity(name) for name in self.runs if name not in TAKEN_NAMES}

    def curves_of(self, env: str) -> pd.DataFrame:
        """The rows of `curves` for one environment."""
        folder = self.folder / folder_name(env)
        if (folder / "seed-curves.csv").is_file() or not (folder / "runs").is_dir():
            return read_study_table(folder, "seed-curves")
        # Release 0.1 kept each seed's curve in its run's folder alone.
        trained = self.runs[(self.runs["env"] == env) & self.runs["trainer"].notna()]
        return seed_curves(
            (run, TrainingRecord.read(self.folder / run_folder(**run)))
            for run in trained[[*KEY[:-1], "seed"]].to_dict("records")
        )

    def links_of(self, env: str) -> pd.DataFrame:
        """The rows of `links` for one environment."""
        return read_study_table(self.folder / folder_name(env), "links")

    def estimates(
        self, measures: str | Sequence[str] | None = None, *, interval: str = "student"
    ) -> pd.DataFrame:
        """A row for each `measure` of each condition, with its `estimate`, `low` and `high`.

        Args:
            measures: Columns of `runs`, such as "evaluation_return" and "mvs". By default, all.
            interval: "student", "normal" (1.96 σ/√n) or "bootstrap" for the mean over seeds, or
                "iqm" for the interquartile mean with a bootstrap interval.
        """
        require_known([interval], INTERVALS, "There is no interval")
        found = {
            name: estimates(self.runs, KEY, name, interval) for name in self._columns(measures)
        }
        long = pd.concat(found, names=["measure"]).reset_index()
        return long[[*KEY, "measure", "estimate", "low", "high"]]

    def compare(
        self,
        other: "StudyResults | PathLike",
        measures: str | Sequence[str] | None = None,
        *,
        on: Sequence[str] = tuple(KEY),
    ) -> pd.DataFrame:
        """The `difference` of another study's mean from this one's, in each condition they share.

        Its 95% interval, `low` to `high`, is Student's over the differences within seeds where both
        have the same seeds (`paired`), and otherwise Welch's.

        Args:
            other: A study, or its folder.
            measures: Columns of `runs`. By default, all that both studies have.
            on: The columns that match conditions. Leave out "agent", say, to compare two studies
                of one agent each.
        """
        second = other if isinstance(other, StudyResults) else load_study(other)
        shared = [name for name in self.quantities if name in second.quantities]
        columns = second._columns(self._columns(measures or shared))
        ours, theirs = self._conditions(on), second._conditions(on)
        rows = [
            (*key, *row)
            for key in ours
            if key in theirs
            for row in _differences(ours[key], theirs[key], columns)
        ]
        if not rows:
            raise InputError(
                f"{self.folder} and {second.folder} share no condition. Leave the column in which "
                f"they differ out of on={list(on)}."
            )
        return pd.DataFrame(rows, columns=[*on, *_COMPARISON])

    def to_latex(
        self,
        measures: str | Sequence[str] | None = None,
        *,
        interval: str = "student",
        **only: Any,
    ) -> str:
        """A booktabs table, with a row for each condition and a column for each measure.

        Args:
            measures: Columns of `runs`. By default the evaluation return, MVS and history gain.
            interval: As for `estimates`.
            only: Keep the conditions with these values, such as env="CartPole-v1" or kind="drop".
        """
        conditions = self.summary
        require_known(only, conditions.columns, "There is no column")
        for name, wanted in only.items():
            kept = conditions[
                conditions[name].isin(wanted if isinstance(wanted, list) else [wanted])
            ]
            if kept.empty:
                advice = did_you_mean(wanted, map(str, conditions[name].unique()))
                raise InputError(f"No condition has the {name} {wanted!r}. {advice}")
            conditions = kept
        usual = [name for name in ("evaluation_return", "mvs", "history_gain") if name in self.runs]
        measures = measures or usual
        found = conditions[[*KEY, "label"]].merge(self.estimates(measures, interval=interval))
        titles = {name: self.quantities[name].title for name in self.quantities}
        return latex_table(found.replace({"measure": titles}), interval)

    def _columns(self, measures: str | Sequence[str] | None) -> list[str]:
        names = [measures] if isinstance(measures, str) else list(measures or self.quantities)
        require_known(names, self.quantities, f"{self.folder} has no measure")
        return names

    def _conditions(self, on: Sequence[str]) -> dict[Any, pd.DataFrame]:
        require_known([name for name in on if name not in self.runs], KEY, "There is no column")
        if self.runs.duplicated([*on, "seed"]).any():
            raise InputError(
                f"{list(on)} do not tell the conditions of {self.folder} apart. Add more."
            )
        return {
            key: runs.set_index("seed") for key, runs in self.runs.groupby(list(on), sort=False)
        }


def _differences(
    first: pd.DataFrame, second: pd.DataFrame, columns: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    for name in columns:
        before, after = first[name].dropna(), second[name].dropna()
        paired = set(before.index) == set(after.index)
        change = student_interval(after - before) if paired else welch_interval(before, after)
        yield name, before.mean(), after.mean(), *change, paired
