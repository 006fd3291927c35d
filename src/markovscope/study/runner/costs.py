"""How long jobs take: typical figures, scaled by what this study's own jobs have taken."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from markovscope.errors import StoredFileError
from markovscope.storage import Format
from markovscope.study.location import STATE_FOLDER
from markovscope.study.plan import Plan
from markovscope.study.runner.events import Job
from markovscope.study.runs import Run

_FORMAT = Format("timings")

# Rounded from the timings.json of the default study.
_TYPICAL_SECONDS = {
    "roll_out": 0.6,
    "run_pcmci": 0.4,
    "score_mvs": 0.2,
    "apply_measure": 0.5,
    "measure_gain": 4.5,
    "record_provenance": 0.5,
    "record_checksums": 2.0,
    "tabulate": 3.0,
    "draw_figures": 10.0,
    "write_report": 3.0,
}
_OTHER_RULES_SECONDS = 30.0
_START_SECONDS = {"compiled": 0.3, "sb3": 6.0}
_STEPS_PER_SECOND = {"compiled": 80_000, "sb3": 1_000}


class Costs:
    """Expected seconds for the jobs of a plan."""

    def __init__(self, plan: Plan) -> None:
        self._file: Path = plan.config.output / STATE_FOLDER / "timings.json"
        self._training = {run.folder: _training_seconds(run) for run in plan.runs if run.agent}
        self._mean_training = fmean(self._training.values() or [0.0])
        self._taken: dict[str, float] = defaultdict(float)
        self._typical: dict[str, float] = defaultdict(float)
        with suppress(StoredFileError, KeyError, TypeError, ValueError):  # only an estimate is lost
            for rule, (taken, typical) in _FORMAT.read_json(self._file)["rules"].items():
                self._taken[rule], self._typical[rule] = float(taken), float(typical)

    @property
    def measured(self) -> bool:
        """Whether any of this study's jobs has been timed."""
        return bool(self._taken)

    def expected(self, job: Job) -> float:
        """The seconds that a job should take."""
        typical = self._typical.get(job.rule)
        return self._typical_seconds(job) * (self._taken[job.rule] / typical if typical else 1.0)

    def total(self, counts: Mapping[str, int]) -> float:
        """The seconds that so many jobs of each rule should take, one after another."""
        return sum(count * self.expected(Job(rule)) for rule, count in counts.items())

    def record(self, job: Job, seconds: float) -> None:
        """Learn from a finished job."""
        self._taken[job.rule] += seconds
        self._typical[job.rule] += self._typical_seconds(job)

    def save(self) -> None:
        """Keep what was learnt for later runs, if the disk allows."""
        rules = {rule: [taken, self._typical[rule]] for rule, taken in self._taken.items()}
        with suppress(OSError):
            _FORMAT.write_json(self._file, {"rules": rules})

    def _typical_seconds(self, job: Job) -> float:
        if job.rule == "train":
            return self._training.get(job.run or "", self._mean_training)
        return _TYPICAL_SECONDS.get(job.rule, _OTHER_RULES_SECONDS)


def _training_seconds(run: Run) -> float:
    trainer = run.trainer or "sb3"
    return _START_SECONDS[trainer] + run.steps / _STEPS_PER_SECOND[trainer]
