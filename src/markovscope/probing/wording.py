"""The answer of `probe` in plain words."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from markovscope.answers import VERDICTS, Answer, Fact, described
from markovscope.phrases import count, listed

if TYPE_CHECKING:
    from markovscope.probing.result import ProbeResult, StateVariable

STATUSES = {
    "hidden": "Hidden",
    "untraceable": "No trace",
    "undecided": "Undecided",
    "noise": "Noise",
    "revealed": "Revealed",
}


def share(value: float) -> str:
    """An effect, which can be tiny or many times an outcome's variance.

    >>> share(0.00123), share(0.456), share(31.4), share(1e-9)
    ('0.12%', '46%', '3,140%', '0%')
    """
    return f"{value:,.0%}" if value >= 0.1 else f"{round(value * 100, 4):.2g}%"


def effects(variable: "StateVariable") -> str:
    """A variable's effect over one step and over many."""
    first, peak = variable.effects[0], variable.effects.index(variable.effect) + 1
    if variable.effect < 2 * first:
        return f"{share(first)} in one step, and about as much over {len(variable.effects)}"
    return f"{share(first)} in one step, {share(variable.effect)} after {peak}"


def place(variable: "StateVariable") -> str:
    """Where a variable is set, in short."""
    return f"{Path(variable.file).name}:{variable.line}" if variable.file else ""


def findings(result: "ProbeResult") -> Iterator[Fact]:
    """The variables that were not cleared, and what the fix does."""
    for status in ("hidden", "untraceable", "undecided"):
        variables = {v.path: _description(v) for v in result.variables if v.status == status}
        yield from described(STATUSES[status], variables)
    if result.hidden:
        added = sum(len(v.readings) for v in result.variables if v.path in result.hidden)
        yield "Fix", f"result.fix(env) adds {count(added, 'number')} to the observation"
    if result.fixed_verdict is not None:
        left = f" ({listed(result.fixed_hidden, 3)})" if result.fixed_hidden else ""
        yield "", f"Probed again with it: {VERDICTS[result.fixed_verdict]}{left}"


def state_read(result: "ProbeResult") -> Iterator[Fact]:
    """What was recorded, and the parts of the state that were cleared."""
    size = f"{count(result.steps, 'step')} in {count(result.episodes, 'episode')}"
    yield "Probed", f"{size} of {result.source}"
    if result.replay_error is not None:
        is_whole = result.replay_error < result.floor
        missed = (
            f"saved states fail to repeat {share(result.replay_error)} of an outcome's variance"
        )
        yield (
            "State",
            "complete: saved states repeat their steps" if is_whole else f"incomplete: {missed}",
        )
    cleared = {
        "Observed": result.observed,
        "Revealed": [v.path for v in result.variables if v.status == "revealed"],
        "Noise": [v.path for v in result.variables if v.status == "noise"],
        "No effect": result.idle,
    }
    yield from ((label, listed(paths, 4)) for label, paths in cleared.items() if paths)


def answer(result: "ProbeResult") -> Answer:
    """The verdict, the advice, the findings, the state and the warnings."""
    tables = list(findings(result)), list(state_read(result))
    title = VERDICTS[result.verdict]
    return Answer(result.verdict, title, result.reason, result.advice, tables, result.warnings)


def _description(variable: "StateVariable") -> str:
    where = f". Set at {place(variable)}" if variable.file else ""
    return f"drives {listed(variable.drives, 2) or 'errors'}: {effects(variable)}{where}"
