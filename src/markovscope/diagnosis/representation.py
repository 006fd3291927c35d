"""A state must also be of use: one that has thrown everything away has no history gain."""

from dataclasses import dataclass, replace

from markovscope.answers import Fact
from markovscope.budget import Budget
from markovscope.data.trajectories import Trajectories
from markovscope.measures.history_gain.result import HistoryGain, Verdict
from markovscope.measures.history_gain.settings import GainSettings
from markovscope.phrases import listed, percent
from markovscope.sources.views import View

_RETRAIN = "Widen the encoding, or train it to predict the reward and its own next value."
_WHOSE_FAULT = {
    "markov": "The observation itself is Markov, so the fault is in what the encoder drops.",
    "not_markov": "The observation itself is not Markov either.",
    "inconclusive": "It is unclear whether the observation lacks that, or the encoder drops it.",
}


@dataclass(frozen=True)
class Representation:
    """What an encoding keeps of its observation.

    Attributes:
        kept: The share of the observation's variance that can be predicted from the encoding. For
            an image, that of its features. None if the observation is constant.
        outcomes: For the reward and the ending, where the observation helps to predict them, the
            share of that help which the encoding gives too.
        lost: Those outcomes for which the difference is shown to exceed the floor.
        observation_verdict: The verdict on the observation, where history helps the encoding.
    """

    kept: float | None
    outcomes: dict[str, float]
    lost: tuple[str, ...]
    observation_verdict: Verdict | None = None

    def findings(self) -> list[Fact]:
        """The same as a labelled line."""
        shares = [] if self.kept is None else [f"{percent(self.kept)} of the observation"]
        shares += [f"{percent(s)} of what predicts {name}" for name, s in self.outcomes.items()]
        return [("Encoding", f"keeps {listed(shares, last='and')}")] if shares else []


def judge_encoding(
    gain: HistoryGain, encoded: View, observed: View, settings: GainSettings, budget: Budget
) -> tuple[HistoryGain, Representation]:
    """Fail an encoding that has lost an outcome, and say whose fault any memory is.

    Args:
        gain: The history gain of the encoding.
        encoded, observed: The same steps, with the encoding and with the observation as the state.
        settings: How to judge.
        budget: The verdict on the observation is left out if it runs out.
    """
    from markovscope.measures.history_gain import retention  # imports the learners

    steps = encoded.trajectories, observed.trajectories
    kept = retention.share_kept(*steps, settings)
    outcomes, lost = retention.outcomes_kept(*steps, settings)
    found = Representation(kept, outcomes, lost)
    collapsed = kept is not None and kept < settings.floor
    if gain.verdict == "not_markov" and not collapsed and observed.trajectories.observation_names:
        verdict = observed.history_gain(replace(settings, explain=False), budget).verdict
        found = replace(found, observation_verdict=verdict)
        advice = f"{_RETRAIN} Or else: {gain.advice}" if verdict == "markov" else gain.advice
        gain = replace(gain, reason=f"{gain.reason} {_WHOSE_FAULT[verdict]}", advice=advice)
    if lost:
        loss = f"The encoding has lost what predicts {listed(lost, last='and')}."
        if gain.verdict == "not_markov" and not collapsed:
            gain = replace(gain, reason=f"{gain.reason} {loss}")
        else:
            reason = f"{loss} Observations with the same encoding have different outcomes."
            gain = _overruled(gain, "not_markov", reason, _RETRAIN)
        return replace(gain, culprits=tuple(dict.fromkeys((*gain.culprits, *lost)))), found
    if collapsed and gain.verdict != "not_markov":
        reason = "The encoding has collapsed: it tells nothing about the observation."
        gain = _overruled(gain, "inconclusive", reason, _RETRAIN)
    return gain, found


def judge_state(gain: HistoryGain, steps: Trajectories, settings: GainSettings) -> HistoryGain:
    """Withhold a pass from a state that predicts neither itself nor an outcome that varies."""
    if gain.verdict != "markov" or all(caution.kind != "noise" for caution in gain.cautions):
        return gain
    from markovscope.measures.history_gain.retention import outcomes_unrelated_to_state

    if not (outcomes := outcomes_unrelated_to_state(steps, settings)):
        return gain
    reason = (
        f"History does not help, but the state predicts neither its next value nor "
        f"{listed(outcomes, last='nor')}, so it may have lost whatever matters."
    )
    advice = "If it is an encoding, give the observation as the state, and this as the encoder."
    return _overruled(gain, "inconclusive", reason, advice)


def _overruled(gain: HistoryGain, verdict: Verdict, reason: str, advice: str) -> HistoryGain:
    """Another verdict, for a fault that no history would mend."""
    return replace(
        gain,
        verdict=verdict,
        reason=reason,
        advice=advice,
        cause="uninformative" if verdict == "inconclusive" else None,
        order=None,
        steps_needed=None,
        history=(),
        summaries=(),
        fix_verdict=None,
        gain_after_fix=None,
    )
