"""Read the files of one measured policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from markovscope.data.additions import Additions
from markovscope.measures.mvs import Link
from markovscope.study.columns import KEY, names_in_a_cell
from markovscope.study.measures import Measure
from markovscope.study.rollouts import Rollouts
from markovscope.study.training_record import TrainingRecord

_ENV_KINDS = {True: "compiled", False: "real"}


@dataclass(frozen=True)
class Record:
    """All that is known of one policy: a stage of a run."""

    about: Mapping[str, Any]
    training: TrainingRecord | None
    evaluation_returns: tuple[float, ...]
    measured: Mapping[str, Any]
    notes: Sequence[str]
    links: Sequence[Link]
    compiled_rollouts: bool = False

    @staticmethod
    def read(row: Mapping[str, Any], study: Path, measures: Sequence[Measure]) -> "Record":
        """Read the files of one of `Plan.rows`."""
        about = dict(row)
        folder, stage = study / about.pop("folder"), about["stage"]
        training = TrainingRecord.read(folder) if about.pop("trains") else None
        rollouts = Rollouts.load(folder / f"rollouts-{stage}.npz")
        measured: dict[str, Any] = {}
        notes, links = [], []
        for measure in measures:
            cells = measure.read(folder / measure.file(stage))
            notes += cells.pop("notes", ())
            links += cells.pop("links", ())
            measured |= cells
        returns = rollouts.evaluation_returns
        return Record(about, training, returns, measured, notes, links, rollouts.compiled_env)

    def run_row(self) -> dict[str, Any]:
        """Its row of runs.csv."""
        training, stage = self.training, self.about["stage"]
        evaluation = float(np.mean(self.evaluation_returns)) if self.evaluation_returns else None
        final = training.final_return(stage) if training else evaluation
        added = Additions(training.history, training.summaries) if training else Additions()
        notes = list(self.notes)
        if final is None:
            notes.append("No episode finished, so there is no return. Raise `steps`.")
        return {
            **self.about,
            "trainer": training.trainer if training else None,
            "return": final,
            "evaluation_return": evaluation,
            "episodes": len(training.returns_by(stage) if training else self.evaluation_returns),
            **self.measured,
            "history": names_in_a_cell(added.sources()),
            "note": " | ".join(notes),
            "training_env": _ENV_KINDS[training.compiled_env] if training else None,
            "rollout_env": _ENV_KINDS[self.compiled_rollouts],
        }

    def link_rows(self) -> list[list[Any]]:
        """Its rows of links.csv."""
        about = [self.about[name] for name in (*KEY, "seed")]
        return [
            [*about, link.child, link.parent, link.lag, link.p_value, link.strength]
            for link in self.links
        ]
