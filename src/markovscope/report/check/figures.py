"""Pictures of a check's result."""

from collections.abc import Sequence

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from markovscope.answers import VERDICTS
from markovscope.diagnosis.pictures import ImageGain
from markovscope.diagnosis.result import CheckResult
from markovscope.measures.history_gain.result import Source, TargetGain
from markovscope.report.style import PALETTE, VERDICT_COLOURS, figure_style, name_rows, short_label

MOST_VARIABLES = 20
MOST_CULPRITS = 4
_WIDTH = 5.4  # narrow enough to read on a phone
_MARKERS = {"markov": "o", "not_markov": "D", "inconclusive": "s"}


@figure_style()
def gain_by_variable(result: CheckResult) -> Figure:
    """Each variable's gain with its interval, against the floor."""
    variables = result.variables[:MOST_VARIABLES]
    figure = Figure(figsize=(_WIDTH, 1.1 + 0.28 * len(variables)))
    axes = figure.subplots()
    handles = {}
    for row, variable in enumerate(variables):
        colour = VERDICT_COLOURS[variable.verdict]
        axes.hlines(row, *variable.interval, color=colour, linewidth=2)
        (point,) = axes.plot(variable.gain, row, _MARKERS[variable.verdict], color=colour, ms=5)
        handles[VERDICTS[variable.verdict]] = point
    handles["Floor"] = axes.axvline(result.floor, color="black", linestyle="--", linewidth=0.8)
    axes.axvline(0, color="#cccccc", linewidth=0.8, zorder=0)
    name_rows(axes, [variable.variable for variable in variables])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("History gain (share of variance)")
    figure.legend(handles.values(), handles.keys(), loc="outside upper right", ncols=len(handles))
    return figure


@figure_style()
def gain_by_window(result: CheckResult) -> Figure:
    """The gain that is still missed as the window grows."""
    figure = Figure(figsize=(_WIDTH, 2.6))
    axes = figure.subplots()
    windows = np.arange(len(result.gain_by_window)) + 1
    axes.plot(windows, result.gain_by_window, "o-", markersize=4)
    axes.axhline(result.floor, color="black", linestyle="--", linewidth=0.8, label="Floor")
    if result.order:
        axes.axvline(result.order, color=PALETTE[2], zorder=0, label=f"Order {result.order}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Steps in the window, the present included", ylabel="Gain still missed")
    axes.legend()
    return figure


@figure_style()
def sources_by_lag(culprits: Sequence[TargetGain]) -> Figure:
    """For each culprit, the share of its gain that each past value supplies."""
    names = [list(dict.fromkeys(map(_row_name, c.sources))) for c in culprits]
    lags = sorted({1, 2, 3, *(_lag(source) for c in culprits for source in c.sources)})
    heights = [len(rows) for rows in names]
    figure = Figure(figsize=(_WIDTH, 0.5 + 0.4 * len(culprits) + 0.3 * sum(heights)))
    panels = figure.subplots(len(culprits), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for axes, culprit, rows in zip(panels, culprits, names, strict=True):
        shares = np.zeros((len(rows), len(lags)))
        for source in culprit.sources:
            row, column = rows.index(_row_name(source)), lags.index(_lag(source))
            shares[row, column] = source.share
            ink = "white" if source.share > 0.55 else "black"
            label = f"{source.share * 100:.0f}{'%' * (len(lags) <= 10)}"
            axes.text(column, row, label, ha="center", va="center", color=ink, size=8)
        edges = np.arange(len(lags) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
        axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=1)
        name_rows(axes, rows)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        axes.set_title(f"To predict {short_label(culprit.variable)}", loc="left")
    panels[-1].set_xticks(range(len(lags)), ["all" if lag == np.inf else str(lag) for lag in lags])
    panels[-1].set_xlabel("Lag (steps before the present)")
    return figure


@figure_style()
def gain_in_image(name: str, image: ImageGain) -> Figure:
    """The average picture, coloured where it moves in a way that needs history."""
    gains = np.array(image.gain_map)
    figure = Figure(figsize=(_WIDTH, min(0.4 + 0.8 * _WIDTH * len(gains) / len(gains[0]), 4.5)))
    axes = figure.subplots()
    axes.imshow(image.background, cmap="gray", vmin=0, vmax=1, alpha=0.5)
    scale = Normalize(0, max(image.regions.values()))
    axes.imshow(gains, cmap="YlOrRd", norm=scale, alpha=np.sqrt(gains / (gains.max() or 1)))
    label, shares = "History gain × movement", PercentFormatter(1)
    figure.colorbar(ScalarMappable(scale, "YlOrRd"), ax=axes, label=label, format=shares)
    axes.set_title(short_label(name), loc="left")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)  # or a white picture would have no edge
    return figure


def _row_name(source: Source) -> str:
    return source.summary.name if source.summary else source.variable


def _lag(source: Source) -> float:
    return np.inf if source.summary else source.lag
