"""What the evidence from a log means, in words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from markovscope.payoffs.logged.returns import Estimates
from markovscope.payoffs.result import Arm, PayoffVerdict, WorthTrying
from markovscope.payoffs.wording import amount, gain_in_words
from markovscope.phrases import count, percent

CONFOUNDING = (
    "If whoever chose the logged actions saw something that the log lacks, its effects are "
    "credited to the actions, and every figure here can be wrong. No test on the log can tell."
)
ENDS_UNKNOWN = (
    "The log does not say why its episodes end, so none counts as ending in a terminal state. If "
    "the shorter ones did, as when a pole falls, give --early-ends terminal."
)
_EXPLORE = "Log a while with some of the actions chosen at random."


@dataclass(frozen=True)
class Conclusion:
    """The two answers, on memory and on offline RL, with why and what to do next."""

    reason: str
    advice: str
    verdict: PayoffVerdict = "unclear"
    worth_trying: WorthTrying = "unclear"
    share: float | None = None


WHY_EPISODES_END = Conclusion(
    "Some episodes are shorter than others, and the log does not say why. Returns depend on it.",
    "Give --early-ends terminal if they ended in a terminal state, as when a pole falls, or "
    "--early-ends truncated if they were cut short. If both happen, add a column `terminated`.",
)
NO_EXPLORATION = Conclusion(
    "Offline RL is not worth trying: the state and its past all but fix the logged actions, so "
    "the log cannot say what others would do. No return is estimated.",
    _EXPLORE,
    worth_trying="no",
)
LITTLE_EXPLORATION = Conclusion(
    "The actions have an effect, so offline RL may gain something. But the state and its past all "
    "but fix them, which is too little coverage of other actions. No return is estimated.",
    _EXPLORE,
)
NO_EFFECT = Conclusion(
    "Offline RL is not worth trying: given the state, the log shows no effect of the actions on "
    "later states or rewards, so it has nothing to teach a policy, with memory or without.",
    "Check that the right columns are the actions, or log more steps.",
    worth_trying="no",
)
POOR_SIMULATOR = Conclusion(
    "The simulator predicts most variables worse than persistence does, so no return is estimated.",
    "Log more steps, or leave out columns that drift.",
)
POOR_COVERAGE = Conclusion(
    "The best policies in the simulator go where the log has few steps, so no return is estimated.",
    _EXPLORE,
)
OUT_OF_TIME = Conclusion("The budget ended before the estimate.", "Raise the budget.")
_VERDICT_ADVICE = {
    "pays": "Run check to find the least history that suffices.",
    "no_gain": "Keep the state as it is.",
    "unclear": "More steps would narrow the interval.",
}


def from_estimates(estimates: Estimates, arms: Mapping[str, Arm]) -> Conclusion:
    """The answer for a log that allowed an estimate."""
    own = amount(estimates.own.estimate)
    if not estimates.learned:
        reason = "In the simulator, no policy surely beats random choices of logged actions."
        return Conclusion(
            reason, "Check that the reward depends on the actions, or log more steps."
        )
    if not estimates.faithful:
        return Conclusion(
            f"The simulator gives the log's own policy {amount(estimates.of('logged').estimate)}, "
            f"where it earned {own}, so its other estimates cannot be trusted.",
            "Log more steps, or try more frames or a shorter horizon.",
        )
    offline = {
        "yes": f"Offline RL is worth trying: it should add {amount(estimates.lead.estimate)} to",
        "no": "Offline RL is not worth trying: it would add little or nothing to",
        "unclear": "Offline RL may or may not beat",
    }[estimates.worth_trying]
    return Conclusion(
        f"{offline} the log's own return of {own}. With history, a policy "
        f"{gain_in_words(arms['history'], arms['as_is'])}: {percent(estimates.share)} of the "
        "return above random choices.",
        _VERDICT_ADVICE[estimates.verdict],
        estimates.verdict,
        estimates.worth_trying,
        estimates.share,
    )


def beyond_the_window(found: Conclusion, frames: int) -> Conclusion:
    """No gain from a window says nothing of memory that reaches further."""
    window = count(frames - 1, "past step")
    return replace(
        found,
        verdict="unclear",
        reason=f"{found.reason} But the log has memory beyond {window}, which is not simulated.",
        advice="Try more frames, or run payoff on the log with check's fix and compare returns.",
    )
