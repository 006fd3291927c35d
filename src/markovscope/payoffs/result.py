"""What `payoff` answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

from markovscope.answers import Answer, VerbResult
from markovscope.data.additions import Additions
from markovscope.diagnosis.result import CheckResult
from markovscope.errors import InputError
from markovscope.intervals import Interval
from markovscope.payoffs import wording
from markovscope.results import plain
from markovscope.sources.fixes import HistoryFix

PayoffVerdict = Literal["pays", "no_gain", "unclear"]
WorthTrying = Literal["yes", "no", "unclear"]
Bounds = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Arm:
    """One of the things compared, and the return that it earns.

    Attributes:
        mean: The mean return. None if no episode ended in time.
        interval: Its 95% interval.
        gain: The mean return less that of the arm `as_is`.
        gain_interval: Its 95% interval, from paired differences.
        returns: The return under each seed.
        rising: Whether its learning curve had yet to level off.
        curve: (step, mean return, low, high) along the training.
    """

    description: str
    mean: float | None
    interval: Bounds | None
    gain: float | None = None
    gain_interval: Bounds | None = None
    returns: tuple[float | None, ...] = ()
    rising: bool = False
    curve: tuple[tuple[int, float, float, float], ...] = ()


def arm_from(description: str, mean: Interval, gain: Interval | None = None, **more: Any) -> Arm:
    """An arm with these estimates. JSON has no NaN, so what is unknown becomes None."""

    def known(estimate: Interval | None) -> tuple[float | None, Bounds | None]:
        value, low, high = plain(estimate or (None, None, None))
        return value, None if low is None else (low, high)

    (value, interval), (gained, bounds) = known(mean), known(gain)
    return Arm(
        description=description,
        mean=value,
        interval=interval,
        gain=gained,
        gain_interval=bounds,
        **more,
    )


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The training behind an answer from an environment.

    Attributes:
        agent: The fields of the `Agent` that learned.
        steps: The steps of each run in the last comparison.
        seeds: The runs of each arm in the last comparison.
        looks: How many times the arms were compared.
        seconds: CPU-seconds over all runs, those that were reused included.
        reused: Runs that an earlier call had finished.
    """

    agent: dict[str, Any]
    steps: int
    seeds: int
    looks: int
    seconds: float
    budget: float
    reused: int


@dataclass(frozen=True, kw_only=True)
class LogEvidence:
    """What an answer from a log rests on. What was not reached, or cannot be told, is None.

    Attributes:
        worth_trying: Whether offline RL can beat the log's own policy: yes, no or unclear.
        state_p_value: Against "given the state and its past, actions do not affect later states".
        reward_p_value: The same for later rewards.
        exploration: The share of the actions' variance that the state and its past leave open.
        covered: The share of the policies' simulated steps that resemble a logged step.
        errors: For each variable, the held-out errors one step ahead of the `simulator`, a
            `linear` model and `persistence`, as root mean squares.
        simulated_return: The return of the log's own policy in the simulator, to set beside the
            arm `logged`.
        horizon: The most steps that a return adds up.
        whole_episodes: Whether returns count from an episode's start, or from any step.
    """

    steps: int
    episodes: int
    roles: dict[str, tuple[str, ...]]
    dialect: dict[str, str | int]
    episodes_from: str
    reward_formula: str | None
    horizon: int
    whole_episodes: bool
    worth_trying: WorthTrying
    state_p_value: float | None = None
    reward_p_value: float | None = None
    exploration: float | None = None
    covered: float | None = None
    errors: dict[str, dict[str, float]] | None = None
    simulated_return: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class PayoffResult(VerbResult):
    """Whether memory raises the return, by how much, and the simplest way to get it.

    Attributes:
        advice: The next step.
        arms: By name. From an environment: `random`, `as_is`, `fix`, `frame_stack` and `placebo`,
            and on request `recurrent`, `recurrent_placebo` and `hidden_state`. From a log:
            `logged` and, unless the estimate is declined, `random`, `as_is` and `history`.
        share: The best remedy's gain, as a share of its return above random actions.
        remedy: If memory pays, the name of the simplest arm that does as well as the best.
        additions: The past values and summaries that it adds to the observation.
        code: The lines that apply that remedy.
        frames: The steps in the frame stack or, for a log, in the history; the present included.
        check: The check whose fix was tried, for an environment.
    """

    verdict: PayoffVerdict
    reason: str
    advice: str
    arms: dict[str, Arm]
    source: str
    floor: float
    frames: int
    share: float | None = None
    remedy: str | None = None
    additions: Additions = field(default_factory=Additions)
    code: str = ""
    warnings: tuple[str, ...] = ()
    check: CheckResult | None = None
    training: Effort | None = None
    log: LogEvidence | None = None

    def fix(self, source: Any, **roles: Any) -> Any:
        """An environment or a log with the remedy applied, as by `CheckResult.fix`.

        Nothing is added unless memory pays. The remedy `recurrent` is a learner, not a wrapper,
        so it is refused: see `code`.

        Args:
            source: An environment, its id or a log.
            roles: Those of a log's roles that were given as arrays.
        """
        if self.remedy == "recurrent":
            raise InputError(f"The remedy is a learner, not a wrapper. Train it so:\n{self.code}")
        if self.check and self.remedy == "fix":
            return self.check.fix(source, **roles)
        read: Any = self.log or self.check
        fix = HistoryFix(self.additions, {}, {**read.dialect, **read.roles}, read.episodes_from)
        return fix.apply(source, roles)

    def answer(self) -> Answer:
        """The result in words."""
        return wording.answer(self)
