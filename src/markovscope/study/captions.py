"""The name, title and caption of each figure, in the order that the report shows them."""

from typing import NamedTuple


class Caption(NamedTuple):
    """What a figure shows."""

    title: str
    text: str


INTERVAL_WORDS = {
    "student": "mean and Student's 95% interval",
    "normal": "mean ± 1.96 σ/√n",
    "bootstrap": "mean and 95% bootstrap interval",
    "iqm": "interquartile mean and 95% bootstrap interval",
}

_CURVES = "The return is that of the last ten training episodes. The clean baseline is black."
_FINAL = "A final return is that of the last ten training episodes."
_SWEEP = f"{_FINAL} The black line and its band are the clean baseline."
_SCATTER = f"{_FINAL} The star is the clean baseline."
_ROWS = "The return is that of the trained policy's evaluation episodes."
_BARS = f"{_ROWS} The clean baseline is black, and random actions on the clean task are grey."

CAPTIONS = {
    "overview": Caption(
        "What the perturbations do", f"Each mark is a condition, coloured by any verdict. {_ROWS}"
    ),
    "baseline-learning-curves": Caption("Learning on the clean task", _CURVES),
    "gaussian-learning-curves": Caption(
        "Learning under Gaussian noise", f"{_CURVES} Compare Figures 1 and 7 of the MVS paper."
    ),
    "gaussian-return-and-mvs": Caption(
        "Gaussian noise, by variance", f"{_SWEEP} Compare Figures 2, 3, 6 and 8 of the MVS paper."
    ),
    "ar-learning-curves": Caption("Learning under AR noise", _CURVES),
    "ar-return-and-mvs": Caption(
        "AR noise, by coefficient", f"{_SWEEP} Noise with several coefficients stands at their sum."
    ),
    "ar_order-learning-curves": Caption("Learning under AR noise, by order", _CURVES),
    "ar_order-return-and-mvs": Caption("AR noise, by order", _SWEEP),
    "ar-return-against-mvs": Caption(
        "Return against memory under AR noise",
        f"{_SCATTER} Small dots are single seeds. Compare Figures 4 and 10 of the MVS paper.",
    ),
    "drop-bars": Caption("Dropping dimensions", f"{_BARS} Compare Figure 5 of the MVS paper."),
    "drop-learning-curves": Caption(
        "Learning without a dimension", f"{_CURVES} Compare Figure 9 of the MVS paper."
    ),
    "fault-bars": Caption("Faults and wrappers", _BARS),
    "fault-return-and-mvs": Caption("Faults and wrappers, by level", _SWEEP),
    "fault-learning-curves": Caption("Learning under faults and wrappers", _CURVES),
    "all-return-against-mvs": Caption("Return against memory in every condition", _SCATTER),
    "links-by-lag": Caption(
        "Links found by PCMCI, by lag and variable",
        "A cell is the size of the strongest significant link from a variable's past to any "
        "variable's present, as a mean over seeds. Only lags from 2, right of the line, count "
        "towards the MVS. Beside the baseline stands each kind's condition with the highest MVS.",
    ),
    "fixes": Caption(
        "Retraining with history",
        f"{_ROWS} The black line is the clean baseline. The share recovered has Student's "
        "interval, and is left out where no return was surely lost.",
    ),
    "agents": Caption("Agents compared", _ROWS),
    "agents-learning-curves": Caption(
        "Learning of each agent",
        "The return is that of the last ten training episodes. At most 12 conditions are shown.",
    ),
    "stages": Caption(
        "Random, early and final policies compared",
        f"{_ROWS} The early policy has had a tenth of the training budget.",
    ),
}
