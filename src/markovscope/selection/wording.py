"""The answer of `select` in plain words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from markovscope.answers import VERDICTS, Answer, Fact, data_read, described
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.phrases import count, listed, percent

if TYPE_CHECKING:
    from markovscope.selection.result import SelectResult

_ORIGINS = {"columns": "column", "info": "info value", "function": "value"}


def answer(result: "SelectResult") -> Answer:
    """The verdict, the advice, the findings, the data and the warnings."""
    title, added = VERDICTS[result.verdict], listed(result.add, last="and")
    reason, advice = result.after.reason, result.after.advice
    if result.verdict == "markov" and result.add:
        title, reason = f"Markov with {added}", f"Without: {result.before.reason}"
        advice = "`markovscope payoff` says whether the larger state raises the return."
    elif result.verdict == "markov":
        title, reason = "Markov as it is", f"Nothing needs adding. {reason}"
    else:
        lead = "The candidates were not shown to make the state Markov."
        lead = lead if result.candidates else "There were no candidates."
        partly = f"Adding {added} helps. Even then: " if added else ""
        reason = f"{lead} {partly}{reason}"
    if result.cut_short and not result.after.cut_short:
        advice += " The time budget cut this answer short: raise `budget` for all of it."
    tables = list(_findings(result)), list(_data_read(result))
    return Answer(result.verdict, title, reason, advice.strip(), tables, result.warnings)


def _findings(result: "SelectResult") -> Iterator[Fact]:
    additions = {name: f"(for {outcome})" for name, outcome in result.added_for.items()}
    yield from described("Add" if result.verdict == "markov" else "Part fix", additions)
    before, after = _gain(result.before), _gain(result.after)
    yield "Gain", f"{before} before, {after} after" if result.add else before
    if result.drop:
        why = "in these steps, nothing that leads to the reward or the ending needs"
        yield "Drop", f"{listed(result.drop)}: {why} {'them' if result.drop[1:] else 'it'}"
    elif result.no_drop_because:
        yield "Drop", f"cannot tell: {result.no_drop_because}"
    else:
        yield "Drop", "nothing: every variable matters"
    if result.add or result.drop:
        yield "New state", listed(result.state)
    yield from described("Leaks", result.leaks)
    copies = {name: f"repeats {first}" for name, first in result.duplicates.items()}
    yield from described("Duplicates", copies)
    yield from described("Unusable", result.refused)


def _data_read(result: "SelectResult") -> Iterator[Fact]:
    yield from data_read(result.steps, result.episodes, result.source, result.roles)
    offered = count(len(result.candidates), _ORIGINS[result.origin])
    yield (
        "Candidates",
        f"{offered}: {listed(result.candidates, 6)}" if result.candidates else "none",
    )


def _gain(gain: HistoryGain) -> str:
    return "unknown" if gain.gain is None else percent(gain.gain)
