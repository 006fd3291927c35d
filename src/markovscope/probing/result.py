"""What `probe` answers."""

from dataclasses import dataclass
from typing import Any, Literal

from markovscope.answers import Answer, VerbResult
from markovscope.errors import InputError
from markovscope.measures.history_gain.result import Verdict
from markovscope.probing import wording
from markovscope.probing.exposure import ExposeState, Reading
from markovscope.probing.holders import GetState
from markovscope.sources.fixes import warn_of_empty_fix, wrap_source

Status = Literal["hidden", "untraceable", "undecided", "noise", "revealed"]


@dataclass(frozen=True, kw_only=True)
class StateVariable:
    """A part of the simulator's state that drives an outcome, and is no copy of an observation.

    Attributes:
        path: From `unwrapped`, from a wrapper's class, or from `state` for a getter's values.
        status: `hidden` if the observation does not give it, and `untraceable` if no history does
            either. `noise` if it is drawn afresh, `revealed` if it is a function of the
            observation, and `undecided` if it may be one that no regression learned.
        effects: After 1, 2, ... steps, how much the outcome that it drives most changes when it
            is replaced with a guess from the observation, as a share of that outcome's variance.
        drives: The largest such share for each outcome where it passes the floor, largest first.
        unexplained: The share of its variance that the best guess leaves.
        twins: Whether two states with the same observation were seen to differ in it.
        file, line: Where it is set.
        readings: The numbers that `fix` adds for it.
        examples: Some pairs of its value and the best guess.
    """

    path: str
    status: Status
    effects: tuple[float, ...]
    drives: dict[str, float]
    unexplained: float
    twins: bool
    file: str | None
    line: int | None
    readings: tuple[Reading, ...]
    examples: tuple[tuple[float, float], ...]

    @property
    def effect(self) -> float:
        """The largest of `effects`."""
        return max(self.effects)


@dataclass(frozen=True, kw_only=True, repr=False)
class ProbeResult(VerbResult):
    """Which variables of a simulator the observation lacks, and what they drive.

    Attributes:
        hidden: The paths of the hidden and the untraceable variables, worst first.
        variables: Every part of the state that was tested, worst first.
        observed: The paths that are variables of the observation, in some unit.
        idle: The paths that change, and drive nothing.
        replay_error: The share of an outcome's variance that the saved states fail to repeat.
            Below the floor, the state that was found is complete. None if the budget ran out.
        fixed_verdict, fixed_hidden: What a second probe found once `fix` was applied.
    """

    verdict: Verdict
    reason: str
    advice: str
    hidden: tuple[str, ...]
    variables: tuple[StateVariable, ...]
    observed: tuple[str, ...]
    idle: tuple[str, ...]
    replay_error: float | None
    steps: int
    episodes: int
    floor: float
    source: str
    warnings: tuple[str, ...]
    fixed_verdict: Verdict | None = None
    fixed_hidden: tuple[str, ...] = ()

    def fix(self, env: Any, *, get_state: GetState | None = None) -> Any:
        """The environment, with the hidden variables added to a flat observation.

        The wrapper only reads the simulator. If there is nothing to add the environment stays as
        it is, with a warning unless it is Markov.

        Args:
            env: An environment with the wrappers that were probed, its id, or a function that
                makes one. A function gives a function.
            get_state: The getter that the probe was given, if any.
        """
        readings = [r for each in self.variables if each.path in self.hidden for r in each.readings]
        fixed = wrap_source(env, lambda e: ExposeState(e, readings, get_state) if readings else e)
        if fixed is None:
            raise InputError(
                "A probe's fix needs an environment, its id or a function that makes one."
            )
        if not readings:
            warn_of_empty_fix(self.verdict)
        return fixed

    def answer(self) -> Answer:
        """The result in words."""
        return wording.answer(self)
