"""One environment's rows of a study's tables, and the selections that figures share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from markovscope.study.columns import KEY
from markovscope.study.config.figures import FiguresConfig
from markovscope.study.measures import EVALUATION, RETURN, Quantity
from markovscope.study.results import StudyResults
from markovscope.study.stored import RANDOM_AGENT, RANDOM_REFERENCE, RECURRENT_AGENT
from markovscope.study.tables.summary import estimates

BASELINE = "baseline"
STAGES = ("random", "early", "final")


def matching(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    chosen = pd.Series(True, index=table.index)
    for column, value in values.items():
        chosen &= table[column] == value
    return table[chosen]


def rows_of(table: pd.DataFrame, condition: Any) -> pd.DataFrame:
    """The rows of runs or links that belong to a row of the summary."""
    return matching(table, **{name: getattr(condition, name) for name in KEY[1:]})


@dataclass(frozen=True)
class EnvTables:
    """All that a study found in one environment, with one `agent` in view.

    `summary` has the chosen interval of each quantity, as NAME_estimate, NAME_low and NAME_high.
    """

    env: str
    settings: FiguresConfig
    quantities: dict[str, Quantity]
    summary: pd.DataFrame
    curves: pd.DataFrame
    links: pd.DataFrame
    runs: pd.DataFrame
    fixes: pd.DataFrame
    agent: str = RANDOM_AGENT

    @staticmethod
    def read(study: StudyResults, env: str, settings: FiguresConfig) -> "EnvTables":
        """The tables, with the config's first agent in view."""
        summary, runs = matching(study.summary, env=env), matching(study.runs, env=env)
        for quantity in study.quantities.values():
            found = estimates(runs, KEY, quantity.column, settings.interval)
            summary = summary.join(found.add_prefix(f"{quantity.name}_"), on=KEY)
        if "level_name" not in summary:  # as in release 0.1
            summary["level_name"] = "level"
        curves, links, fixes = study.curves_of(env), study.links_of(env), study.fixes
        tables = EnvTables(
            env, settings, study.quantities, summary, curves, links, runs, matching(fixes, env=env)
        )
        return tables.of_agent(tables.agents[0])

    def of_agent(self, agent: str) -> "EnvTables":
        """The same tables, with another agent in view."""
        return replace(self, agent=agent)

    @property
    def has_verdicts(self) -> bool:
        """Whether the study measured history gain."""
        return "verdict" in self.summary

    @cached_property
    def agents(self) -> list[str]:
        """The config's agents, in its order, or else the random one. A remedy is none of them."""
        names = self.summary["agent"].unique()
        return [name for name in names if name not in (RANDOM_AGENT, RECURRENT_AGENT)] or [
            RANDOM_AGENT
        ]

    @cached_property
    def final_return(self) -> Quantity:
        """The return at the end of training, unless the agent met some condition only after it."""
        trained = matching(self.curves, agent=self.agent)["perturbation"]
        return RETURN if self.conditions["perturbation"].isin(trained).all() else EVALUATION

    def shown(self, earned: Quantity) -> list[Quantity]:
        """The quantities that get panels, with `earned` for the return."""
        names = self.settings.measures or [n for n, q in self.quantities.items() if q.has_panel]
        return [earned if name == RETURN.column else self.quantities[name] for name in names]

    @cached_property
    def stage(self) -> str:
        """The latest stage at which the agent was measured."""
        return max(matching(self.summary, agent=self.agent)["stage"], key=STAGES.index, default="")

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The baseline and the perturbations, under the agent and stage, and with no fix."""
        rows = matching(self.summary, agent=self.agent, stage=self.stage, fix="none")
        return rows[rows["perturbation"] != RANDOM_REFERENCE]

    @cached_property
    def perturbed(self) -> pd.DataFrame:
        """The conditions but the baseline."""
        return self.conditions[self.conditions["perturbation"] != BASELINE]

    @cached_property
    def baseline(self) -> pd.DataFrame:
        """The baseline's row, which a partial study may lack."""
        return matching(self.conditions, perturbation=BASELINE)

    @cached_property
    def reference(self) -> pd.DataFrame:
        """The row for random actions on the clean task, if the study has one."""
        return matching(self.summary, perturbation=RANDOM_REFERENCE)

    def position(self, dimensions: str) -> int:
        """The place of a perturbed dimension, or set of them, which fixes its colour."""
        return self._dimensions.index(dimensions)

    @cached_property
    def _dimensions(self) -> list[str]:
        perturbed = list(self.perturbed["dimensions"].unique())
        observed = matching(self.links, perturbation=BASELINE)["child"].unique()
        return list(dict.fromkeys([*(name for name in observed if name in perturbed), *perturbed]))

    def strongest(self) -> pd.DataFrame:
        """The baseline, and of each kind of perturbation the condition with the highest MVS."""
        scored = self.conditions.dropna(subset="mvs_mean")
        return scored.loc[scored.groupby("kind", sort=False)["mvs_mean"].idxmax()]
