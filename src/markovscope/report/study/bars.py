"""Figures with a row for each condition and a panel for each measure."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from markovscope.report.study import labels, marks
from markovscope.report.study.tables import BASELINE, STAGES, EnvTables, matching
from markovscope.report.style import BASELINE_COLOUR, REFERENCE_COLOUR, VERDICT_COLOURS
from markovscope.study.measures import EVALUATION, GAIN, Quantity
from markovscope.study.stored import RANDOM_AGENT, RANDOM_REFERENCE, RECURRENT_AGENT

_RECOVERED = Quantity("recovered", "recovered", "Return recovered", unknown="")
_BAR_COLOURS = {BASELINE: BASELINE_COLOUR, RANDOM_REFERENCE: REFERENCE_COLOUR}
_MOST_OVERVIEW_ROWS = 10
_TALLEST = 50  # times the height of a plot
_SMALL_PRINT = {**marks.QUIET, "va": "center", "annotation_clip": False}


def overview(tables: EnvTables) -> Figure:
    """Every condition of every agent, coloured by verdict. Many conditions get a row a kind."""
    rows = pd.concat([tables.of_agent(agent).conditions for agent in tables.agents]).sort_index()
    by_kind = rows["perturbation"].nunique() > _MOST_OVERVIEW_ROWS
    places, keys = pd.factorize(rows["kind" if by_kind else "perturbation"])
    names = keys.map(labels.kind_name if by_kind else dict(rows[["perturbation", "label"]].values))
    quantities, agents = tables.shown(EVALUATION), tables.agents
    figure, cells = _frame(list(names), quantities, marks_a_row=len(agents))
    markers = {agent: marks.look(number)["marker"] for number, agent in enumerate(agents)}
    offsets = dict(zip(agents, _offsets(len(agents)), strict=True))
    rows = rows.assign(place=places + rows["agent"].map(offsets))
    rows["verdict"] = rows.get("verdict", "")
    rows["alone"] = ~rows["place"].duplicated(keep=False)
    entries = [
        marks.key(word, color=VERDICT_COLOURS[verdict], lw=5)
        for verdict, word in labels.VERDICTS.items()
        if verdict in set(rows["verdict"])
    ]
    for axes, quantity in zip(cells, quantities, strict=True):
        _shade_rows(axes, len(names))
        for (agent, verdict), own in rows.groupby(["agent", "verdict"]):
            colour = VERDICT_COLOURS.get(verdict, marks.look(5)["color"])
            style = {"color": colour, "marker": markers[agent], "ls": ""}
            # The whiskers of a whole kind's conditions would hide their marks.
            spread = marks.errors(own, quantity) * own["alone"].to_numpy()
            middles = marks.values(own, quantity)
            axes.errorbar(middles, own["place"], xerr=spread, ms=5, lw=0.9, alpha=0.8, **style)
        if quantity is EVALUATION:
            entries += marks.mark_level(axes, tables.reference, quantity, clean=False, upright=True)
        marks.note_unknown(axes, marks.values(rows, quantity).isna().sum(), quantity.unknown)
    if len(agents) > 1:
        entries += [marks.key(a, color="#555555", marker=m, ls="") for a, m in markers.items()]
    marks.add_legend(figure, entries)
    return figure


def bars(tables: EnvTables, conditions: pd.DataFrame) -> Figure | None:
    """A bar for each condition, between the baseline's and the random reference's."""
    if conditions.empty:
        return None
    rows = pd.concat([tables.baseline, conditions, tables.reference])
    quantities = tables.shown(EVALUATION)
    figure, cells = _frame(list(rows["label"]), quantities, marks_a_row=1)
    colours = [_BAR_COLOURS.get(name, marks.look(5)["color"]) for name in rows["perturbation"]]
    places = np.arange(len(rows))
    for axes, quantity in zip(cells, quantities, strict=True):
        whiskers = {"ecolor": "#555555", "elinewidth": 1, "capsize": 2}
        means, errors = marks.values(rows, quantity), marks.errors(rows, quantity)
        axes.barh(places, means, 0.62, xerr=errors, color=colours, error_kw=whiskers)
        marks.mark_level(axes, tables.baseline, quantity, upright=True)
        _mark_unknown(axes, places[means.isna()], quantity.unknown)
    for place, verdict in enumerate(rows["verdict"] if GAIN in quantities else ()):
        beside = {"xycoords": cells[-1].get_yaxis_transform(), **_SMALL_PRINT}
        cells[-1].annotate(labels.VERDICTS.get(verdict, verdict), (1.03, place), **beside)
    return figure


def agents(tables: EnvTables) -> Figure | None:
    """Each agent under each condition."""
    groups = {name: tables.of_agent(name).conditions for name in tables.agents}
    return _compare(groups, tables.shown(EVALUATION))


def stages(tables: EnvTables) -> Figure | None:
    """The random, early and final policies, in a row for each agent under each condition."""
    names = tables.agents
    parts = [
        own.assign(
            perturbation=own["perturbation"] + f"/{agent}",
            label=own["label"] + (f" ({agent})" if len(names) > 1 else ""),
        )
        for _, condition in matching(tables.summary, fix="none").groupby("perturbation", sort=False)
        for agent in names
        if len(own := condition[condition["agent"].isin([agent, RANDOM_AGENT])]) > 1
    ]
    if not parts:
        return None
    rows = pd.concat(parts, ignore_index=True)
    groups = {f"{stage.capitalize()} policy": matching(rows, stage=stage) for stage in STAGES}
    return _compare(groups, tables.shown(EVALUATION))


def fixes(tables: EnvTables) -> Figure | None:
    """Each remedy beside the broken condition, and the share of lost return that it recovers."""
    shares = matching(tables.fixes, agent=tables.agent)
    if shares.empty:
        return None
    final = matching(tables.summary, stage="final")
    final = final[final["perturbation"].isin(shares["perturbation"])]
    groups = {}
    for remedy, name in labels.REMEDIES.items():
        agent, fix = (RECURRENT_AGENT, "none") if remedy == "recurrent" else (tables.agent, remedy)
        own = matching(shares, remedy=remedy).set_index("perturbation")
        rows = matching(final, agent=agent, fix=fix)
        share = own.filter(like="recovered").rename(columns={"recovered": "recovered_estimate"})
        groups[name] = rows.join(share, on="perturbation")
    first, *others = tables.shown(EVALUATION)
    figure = _compare(groups, [first, _RECOVERED, *others], baseline=tables.baseline)
    if figure is not None:
        recovered = figure.axes[1]
        recovered.axvline(1, color=BASELINE_COLOUR, linewidth=1.1, zorder=1.5)
        low, high = recovered.get_xlim()
        recovered.set_xlim(min(low, -0.05), max(high, 1.1))
        marks.few_ticks(recovered.xaxis, 3)
        recovered.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _compare(
    groups: Mapping[str, pd.DataFrame],
    quantities: Sequence[Quantity],
    *,
    baseline: pd.DataFrame | None = None,
) -> Figure | None:
    """A mark for each group, in a row for each condition that at least two of them share."""
    measured = Counter(name for rows in groups.values() for name in rows["perturbation"])
    shared = [name for name, count in measured.items() if count > 1]
    groups = {name: rows[rows["perturbation"].isin(shared)] for name, rows in groups.items()}
    groups = {name: rows for name, rows in groups.items() if len(rows)}
    if not groups:
        return None
    conditions = pd.concat(groups.values()).sort_index().drop_duplicates("perturbation")
    place_of = {name: place for place, name in enumerate(conditions["perturbation"])}
    figure, cells = _frame(list(conditions["label"]), quantities, marks_a_row=len(groups))
    offsets = _offsets(len(groups))
    entries = []
    for axes, quantity in zip(cells, quantities, strict=True):
        _shade_rows(axes, len(conditions))
        if baseline is not None and quantity is not _RECOVERED:
            entries += marks.mark_level(axes, baseline, quantity, upright=True)
        for number, (name, rows) in enumerate(groups.items()):
            style = marks.look(number) | {"linestyle": "", "markersize": 4}
            places = rows["perturbation"].map(place_of).to_numpy(float) + offsets[number]
            means = marks.values(rows, quantity)
            axes.errorbar(means, places, xerr=marks.errors(rows, quantity), elinewidth=0.9, **style)
            _mark_unknown(axes, places[means.isna()], quantity.unknown)
            entries.append(marks.key(name, **style))
    marks.add_legend(figure, entries)
    return figure


def _frame(
    names: Sequence[str], quantities: Sequence[Quantity], *, marks_a_row: int
) -> tuple[Figure, list[Axes]]:
    width = int(marks.room(Figure()) * (0.3 if len(quantities) <= 3 else 0.2))
    texts = [labels.wrapped(name, width) for name in names]
    lines = max(text.count("\n") + 1 for text in texts)
    row_height = max(0.05 + 0.065 * lines, 0.03 + 0.05 * marks_a_row)
    height = min(row_height * len(names) + 0.05, _TALLEST)
    figure, cells = marks.grid(len(quantities), len(quantities), height)
    for axes, quantity in zip(cells, quantities, strict=True):
        axes.set(xlabel=quantity.title, ylim=(len(names) - 0.5, -0.5), yticks=[])
        axes.tick_params(labelsize="small", labeltop=height > 4)
        axes.spines["left"].set_visible(False)
        axes.set_axisbelow(True)
        marks.start_at_zero(axes, quantity, upright=True)
        axes.grid(axis="x")
        marks.few_ticks(axes.xaxis, 3)
    cells[0].set_yticks(range(len(names)), texts)
    cells[0].tick_params(left=False)
    return figure, cells


def _offsets(count: int) -> np.ndarray:
    """Where so many marks stand within a row."""
    return (np.arange(count) - (count - 1) / 2) * 0.8 / count


def _shade_rows(axes: Axes, count: int) -> None:
    for place in range(0, count, 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f6f8", linewidth=0, zorder=0)


def _mark_unknown(axes: Axes, places: np.ndarray, reason: str) -> None:
    if not reason:
        return
    for place in places:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        where = axes.get_yaxis_transform()
        axes.annotate(reason, (0.06, place), xycoords=where, bbox=backing, **_SMALL_PRINT)
