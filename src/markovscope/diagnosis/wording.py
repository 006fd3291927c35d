"""The findings of `check` as labelled lines, for terminals, notebooks and pages alike."""

from collections.abc import Iterator

from markovscope.answers import Fact, described
from markovscope.data.additions import Additions
from markovscope.measures.history_gain.result import HistoryGain, TargetGain
from markovscope.measures.history_gain.settings import HORIZON
from markovscope.measures.history_gain.wording import source_in_words
from markovscope.phrases import count, listed, percent

_MOST_CULPRITS = 3
_MOST_SOURCES = 2
_UNJUDGED = {"few_events": "too rare", "budget": "no time"}


def findings(result: HistoryGain, *, fixes_logs: bool = True) -> Iterator[Fact]:
    """What was found, the most useful first."""
    label = "At fault" if result.verdict == "not_markov" else "Suspects"
    named = [target for target in result.targets if target.verdict == result.verdict != "markov"]
    yield from described(label, {t.variable: _fault(t) for t in named}, _MOST_CULPRITS)
    if result.gain is not None and result.interval and result.cause not in _UNJUDGED:
        low, high = map(percent, result.interval)
        gain = f"{percent(result.gain)} of the variance in one step ({low} to {high})"
        if result.verdict == "not_markov" and result.long_gain is not None:
            gain += f", {percent(result.long_gain)} over {HORIZON} steps"
        yield "Gain", f"{gain}; under {result.floor * 100:g}% counts as none"
    if result.order:
        past = f"and {count(result.order - 1, 'past step')}" if result.order > 1 else "alone"
        yield "Order", f"{result.order} (the present {past})"
    if result.additions:
        whole = result.order or result.fix_verdict == "markov"
        yield "Fix" if whole else "Part fix", added_columns(result.additions)
        to_a_log = ", and --fix FILE to a log" if fixes_logs else ""
        yield "", f"result.fix(env) adds it to an environment{to_a_log}"


def added_columns(additions: Additions) -> str:
    """The columns of a fix, with runs of lags joined.

    >>> added_columns(Additions().plus([("x", 3), ("action", 1)]))
    'action_lag1, x_lag1..3'
    """
    longest = dict(additions.lags)
    lags = (f"{name}_lag1..{lag}" if lag > 1 else f"{name}_lag1" for name, lag in longest.items())
    return listed([*lags, *(summary.name for summary in additions.summaries)])


def next_verb(result: HistoryGain, *, environment: bool, unused_columns: bool) -> str:
    """A sentence on the command that may say more, or "" if none would."""
    if result.verdict == "markov" or not result.targets:
        return ""
    if environment and result.verdict == "inconclusive":
        return "For a simulator, `markovscope probe` can settle it by experiment."
    if environment:
        return "For a simulator, `markovscope probe` names the hidden variable."
    return "`markovscope select` finds which unused columns would help." if unused_columns else ""


def _fault(target: TargetGain) -> str:
    if target.cause in _UNJUDGED:
        return f"({_UNJUDGED[target.cause]})"
    aspect = {"spread": " in its spread", "joint": " with the others"}.get(target.aspect, "")
    sources = listed(map(source_in_words, target.sources[:_MOST_SOURCES]), last="and")
    origin = f", from {sources}" if sources else ""
    return f"({percent(target.gain)}{aspect}){origin}"
