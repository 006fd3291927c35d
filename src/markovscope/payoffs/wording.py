"""The answer of `payoff` in plain words, for terminals, notebooks and pages alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from markovscope.answers import Answer, Fact, data_read
from markovscope.diagnosis.wording import added_columns
from markovscope.offline.standing import standing
from markovscope.payoffs.settings import ALPHA
from markovscope.phrases import count, p_text, percent

if TYPE_CHECKING:
    from markovscope.payoffs.result import Arm, Bounds, Effort, LogEvidence, PayoffResult

VERDICTS = {
    "pays": "Memory pays",
    "no_gain": "No gain from memory",
    "unclear": "Unclear whether memory pays",
}
HEADINGS = ("Arm", "Return (95% interval)", "Gain over no memory")
_WORTH_TRYING = {"yes": "worth trying", "no": "not worth trying", "unclear": "unclear"}


def amount(value: float | None, sign: str = "") -> str:
    """A return, to three digits.

    >>> amount(-1234.5), amount(0.12345, "+"), amount(None)
    ('-1,234', '+0.123', '-')
    """
    if value is None:
        return "-"
    return f"{value:{sign}z,.0f}" if abs(value) >= 100 else f"{value:{sign}z.3g}"


def with_interval(value: float | None, bounds: "Bounds | None", sign: str = "") -> str:
    """A return and, if it has one, its interval."""
    ends = f" ({amount(bounds[0], sign)} to {amount(bounds[1], sign)})" if bounds else ""
    return f"{amount(value, sign)}{ends}"


def gain_in_words(arm: "Arm", as_is: "Arm") -> str:
    """What an arm earns beside the one without memory."""
    gain = with_interval(arm.gain, arm.gain_interval, "+")
    return f"earns {amount(arm.mean)} against {amount(as_is.mean)}, a gain of {gain}"


def rows(result: "PayoffResult") -> Iterator[tuple[str, str, str]]:
    """The cells under `HEADINGS`."""
    for arm in result.arms.values():
        gain = "" if arm.gain is None else with_interval(arm.gain, arm.gain_interval, "+")
        rising = ", rising" if arm.rising else ""
        yield arm.description, with_interval(arm.mean, arm.interval) + rising, gain


def answer(result: "PayoffResult") -> Answer:
    """The verdict, the arms, the code, what they rest on, and the warnings."""
    if result.log:
        tables = [*_log_findings(result.log)], [*_log_read(result.log, result.source)]
    else:
        tables = [*_training_findings(result)], [*_effort(result.training)]
    cells = [HEADINGS, *rows(result)] if result.arms else []
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    arms = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    words = VERDICTS[result.verdict], result.reason, result.advice
    return Answer(result.verdict, *words, tables, result.warnings, verbatim=(arms, result.code))


def _training_findings(result: "PayoffResult") -> Iterator[Fact]:
    if check := result.check:
        fix = f", with the fix {added_columns(check.additions)}" if check.additions else ""
        yield "Check", f"{check.verdict}{fix}"
    yield "Scope", "The answer holds for this learner and this budget."


def _effort(effort: "Effort | None") -> Iterator[Fact]:
    if effort is None:
        return
    settings = ", ".join(f"{name}={value}" for name, value in effort.agent["settings"].items())
    yield "Learner", f"{effort.agent['algorithm']} with {settings or 'its default settings'}"
    runs = f"{count(effort.seeds, 'paired seed')} of {effort.steps:,} steps"
    yield "Training", f"{runs}, scored on the last quarter"
    spent = f"{effort.seconds:.0f} of {effort.budget:g} CPU-seconds"
    reused = f", with {count(effort.reused, 'run')} reused" if effort.reused else ""
    yield "Cost", f"{spent} over {count(effort.looks, 'look')}{reused}"


def _log_findings(log: "LogEvidence") -> Iterator[Fact]:
    yield "Offline RL", _WORTH_TRYING[log.worth_trying]
    if log.state_p_value is not None and log.reward_p_value is not None:
        yield "Actions", _effect("later states", log.state_p_value)
        yield "", _effect("later rewards", log.reward_p_value)
    if log.exploration is not None:
        yield "Coverage", f"{percent(log.exploration)} of the actions' variance is exploration"
    if log.covered is not None:
        yield "", f"{percent(log.covered)} of the learned policies' steps are like logged ones"
    if log.errors:
        yield "Simulator", f"one step ahead, it {standing(log.errors)}"
    if log.simulated_return is not None:
        yield "", f"it gives the log's own policy a return of {amount(log.simulated_return)}"


def _effect(outcome: str, p_value: float) -> str:
    found = "affect" if p_value <= ALPHA else "show no effect on"
    return f"{found} {outcome}, given the state and its past (p {p_text(p_value)})"


def _log_read(log: "LogEvidence", source: str) -> Iterator[Fact]:
    formula = {"reward": (log.reward_formula,)} if log.reward_formula else {}
    yield from data_read(log.steps, log.episodes, source, log.roles | formula)
    start = "an episode's start" if log.whole_episodes else "any logged step"
    yield "Return", f"the sum of up to {count(log.horizon, 'reward')}, from {start}"
