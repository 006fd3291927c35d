"""What `select` answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from markovscope.answers import Answer, VerbResult
from markovscope.data.logs.roles import Roles
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.measures.history_gain.result import HistoryGain, Verdict
from markovscope.selection import wording
from markovscope.selection.candidates import Origin, read_candidate_source
from markovscope.sources.fixes import require_split_points, warn_of_empty_fix, wrap_source


@dataclass(frozen=True, kw_only=True, repr=False)
class SelectResult(VerbResult):
    """Which candidates a state needs, and which of its own variables it does not.

    Attributes:
        verdict: On the state with `add`.
        add: The fewest candidates that make the state Markov. Under another verdict, those that
            bring it nearest.
        drop: The state's variables on which nothing that leads to the reward or the ending depends.
        state: The variables that are left with both done, less additions that only `drop` needs.
        before, after: The history gain without and with `add`.
        added_for: For each addition, the outcome that needed history without it.
        needed_for: For each variable of `state`, an outcome that depends on it.
        no_drop_because: Why nothing could be dropped, or "" if that was decided.
        shares: For the candidates that explain any, about their share of the error that the given
            state leaves in an outcome at fault. Largest first.
        leaks: The candidates that were refused for leaking the future, with the evidence.
        duplicates: The variables that repeat an earlier one, with that one.
        refused: The candidates that could not be used, with the reason.
        origin: Whether the candidates were a log's columns, `info` keys, or a function's values.
        labels: Those of the additions that are categories.
        roles: The columns used for each role, with the state as it was given.
        cut_short: Whether the budget ended the work.
        function: The candidates function, if any. JSON leaves it out.
    """

    verdict: Verdict
    add: tuple[str, ...]
    drop: tuple[str, ...]
    state: tuple[str, ...]
    before: HistoryGain
    after: HistoryGain
    added_for: dict[str, str]
    needed_for: dict[str, str]
    no_drop_because: str
    candidates: tuple[str, ...]
    shares: dict[str, float]
    leaks: dict[str, str]
    duplicates: dict[str, str]
    refused: dict[str, str]
    origin: Origin
    labels: dict[str, tuple[str, ...]]
    steps: int
    episodes: int
    source: str
    roles: dict[str, tuple[str, ...]]
    warnings: tuple[str, ...]
    cut_short: bool
    episodes_from: str = ""
    dialect: dict[str, str | int] = field(default_factory=dict)
    function: Callable[..., Any] | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as JSON's types."""
        return {name: value for name, value in super().to_dict().items() if name != "function"}

    def fix(
        self,
        source: Any,
        *,
        drop: bool = False,
        candidates: Callable[..., Any] | None = None,
        **roles: Any,
    ) -> Any:
        """An environment or a log, with `add` in its state.

        If there is nothing to add, it warns unless the state is Markov.

        Args:
            source: An environment, its id or its factory gives the same with a flat observation.
                A log gives `Trajectories`, which every verb takes.
            drop: Keep only the variables of `state`.
            candidates: For an environment, the function that gives the additions. It is needed if
                this result is about a log, or was loaded from JSON and a function gave them.
            roles: A log is read with the roles of this result. Those that were given as arrays
                must be given again.
        """
        if not self.add:
            warn_of_empty_fix(self.verdict)
        names = self.state if drop else (*self.roles["state"], *self.add)
        added = [name for name in self.add if name in names]
        kept = [name for name in names if name not in added]
        function = candidates or self.function
        fixed = wrap_source(source, lambda env: self._wrap(env, added, kept, function))
        if fixed is not None:
            return fixed
        if not isinstance(source, Trajectories):
            require_split_points(self.episodes_from, roles)
        reading = Roles(**{**self.dialect, **self.roles, **roles})
        data = read_candidate_source(source, added, reading, policy=None, steps=None, seed=0)
        return data.trajectories.select(names)

    def _wrap(self, env: Any, added: list[str], kept: list[str], function: Any) -> Any:
        from markovscope.environments.columns import Column
        from markovscope.selection.exposure import ExposeCandidates

        if added and function is None and self.origin != "info":
            raise InputError(
                f"Say how to read {added[0]} from the environment: fix(env, candidates=function), "
                "where the function returns a dict from names to values."
            )
        columns = [Column(name, labels=self.labels.get(name, ())) for name in added]
        return ExposeCandidates(env, columns, kept, function)

    def answer(self) -> Answer:
        """The result in words."""
        return wording.answer(self)
