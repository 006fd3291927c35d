"""What a study measures of each policy. The plan, the tables and the figures all read this list.

A new measure needs an entry here, and a rule that writes its file.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from markovscope.measures.history_gain.result import HistoryGain
from markovscope.measures.history_gain.settings import HORIZON
from markovscope.measures.history_gain.wording import worded
from markovscope.measures.mvs import MvsResult
from markovscope.study.columns import names_in_a_cell
from markovscope.study.stored import GAIN_FORMAT, MEASURE_FORMAT, MVS_FORMAT, read_result


@dataclass(frozen=True)
class Quantity:
    """A number that each run has, and that the summary averages over seeds.

    Attributes:
        name: How its columns in summary.csv begin.
        column: Its column in runs.csv.
        title: What figures call it.
        unknown: Why a run may have no value. Empty if another quantity says so already.
        least_span: The least range from 0 that its axis shows, so that noise does not fill it.
        has_panel: Whether figures give it a panel unless the config names their measures.
    """

    name: str
    column: str
    title: str
    unknown: str = "no value"
    least_span: float = 0
    has_panel: bool = True


@dataclass(frozen=True)
class Measure:
    """A quantity that a job works out from rollouts, and stores in a file.

    `read` turns that file into cells of runs.csv. Its `notes` and `links` are gathered apart.
    """

    quantity: Quantity
    stem: str
    read: Callable[[Path], dict[str, Any]]

    def file(self, stage: str) -> str:
        """The name of its file in a run's folder."""
        return f"{self.stem}-{stage}.json"


RETURN = Quantity("return", "return", "Final return", "no finished episode")
EVALUATION = Quantity(
    "evaluation", "evaluation_return", "Evaluation return", "no finished episode", has_panel=False
)
MVS = Quantity("mvs", "mvs", "MVS", "insufficient data", least_span=0.1)
GAIN = Quantity("gain", "history_gain", "History gain", "insufficient data", least_span=0.02)
LONG_GAIN = Quantity(
    "long_gain", "long_gain", f"Gain over {HORIZON} steps", "", least_span=0.02, has_panel=False
)
BUILT_IN = (RETURN, MVS, GAIN, EVALUATION, LONG_GAIN)


def study_measures(functions: Sequence[str] = (), gain: bool = True) -> list[Measure]:
    """MVS, history gain unless it is left out, then the user's, given as `module:function`."""
    ours = [Measure(MVS, "mvs", _read_mvs), *([Measure(GAIN, "gain", _read_gain)] if gain else [])]
    return [*ours, *(_users_measure(function.rpartition(":")[2]) for function in functions)]


def study_quantities(functions: Sequence[str] = (), gain: bool = True) -> list[Quantity]:
    """The returns, and the quantities of `study_measures`."""
    ours = [each for each in BUILT_IN if gain or each not in (GAIN, LONG_GAIN)]
    return [*dict.fromkeys([*ours, *(each.quantity for each in study_measures(functions, gain))])]


def users_quantity(name: str) -> Quantity:
    """The quantity that the user's function of this name returns."""
    return Quantity(name, name, name)


def _users_measure(name: str) -> Measure:
    def read(path: Path) -> dict[str, Any]:
        return {name: MEASURE_FORMAT.read_json(path)["value"]}

    return Measure(users_quantity(name), f"measure-{name}", read)


def _read_mvs(path: Path) -> dict[str, Any]:
    mvs = read_result(MvsResult, MVS_FORMAT, path)
    alone = mvs.rollout_scores
    return {
        "mvs": mvs.score,
        "mvs_rollout_mean": fmean(alone) if alone else None,
        "mvs_rollout_sd": stdev(alone) if len(alone) > 1 else None,
        "notes": mvs.notes,
        "links": mvs.links,
    }


def _read_gain(path: Path) -> dict[str, Any]:
    gain = read_result(HistoryGain, GAIN_FORMAT, path)
    low, high = gain.interval or (None, None)
    return {
        "history_gain": gain.gain,
        "long_gain": gain.long_gain,
        "gain_low": low,
        "gain_high": high,
        "p_value": gain.p_value,
        "verdict": gain.verdict,
        "order": gain.order,
        "action_delay": gain.action_delay,
        "culprits": names_in_a_cell(gain.culprits),
        "notes": [f"No history gain: {worded(gain).reason}"] if gain.gain is None else [],
    }
