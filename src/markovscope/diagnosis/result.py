"""What `check` answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from markovscope.answers import VERDICTS, Answer, Fact, VerbResult, data_read
from markovscope.diagnosis.pictures import ImageGain, image_findings
from markovscope.diagnosis.representation import Representation
from markovscope.diagnosis.wording import findings
from markovscope.measures.history_gain.result import HistoryGain, TargetGain
from markovscope.measures.matrix.result import MarkovMatrix
from markovscope.measures.mvs import Link
from markovscope.phrases import listed
from markovscope.sources.fixes import HistoryFix, warn_of_empty_fix


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckResult(VerbResult, HistoryGain):
    """A `HistoryGain`, with how its source was read and the other measures of the same steps.

    Attributes:
        history_gain: The name that `gain` has here and in the JSON.
        variables: The name that `targets` has here and in the JSON.
        history_scales: The typical step of each observation in `history`. A fixed environment
            gives their past as changes in these units, which networks learn from more easily.
        mvs: The Markov Violation Score, for comparison. It plays no part in the verdict.
        steps: The rows read, less those that only hold an episode's final observation.
        links: The significant links behind the MVS.
        roles: The columns used for each role.
        matrix: The Markov matrix, where it was asked for.
        dialect: The encoding, separator and so on that were given for a text log.
        images: For each image in the state, the frames to stack and where history helps.
        representation: What the encoding keeps, if `encoder` was given. The verdict is then its.
    """

    history_gain: float | None
    variables: tuple[TargetGain, ...]
    history_scales: dict[str, float]
    mvs: float | None
    steps: int
    episodes: int
    source: str
    roles: dict[str, tuple[str, ...]]
    ignored: tuple[str, ...]
    episodes_from: str
    links: tuple[Link, ...]
    mvs_notes: tuple[str, ...]
    matrix: MarkovMatrix | None = None
    dialect: dict[str, str | int] = field(default_factory=dict)
    images: dict[str, ImageGain] = field(default_factory=dict)
    representation: Representation | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", self.history_gain)
        object.__setattr__(self, "targets", self.variables)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as JSON's types."""
        return {k: v for k, v in super().to_dict().items() if k not in ("gain", "targets")}

    def fix(self, source: Any, **roles: Any) -> Any:
        """An environment or a log, with `history` and `summaries` added to its state.

        If there are none the state stays as it is, with a warning unless it is Markov.

        Args:
            source: An environment or its id gives a wrapped environment, and `Trajectories` give
                `Trajectories`. Any other log gives a DataFrame with a column for each summary and
                `NAME_lagK` for each past value, empty where it would cross a reset or a gap.
                Images are stacked, which needs an environment. A function that makes environments
                gives such a function. In a vector environment each copy keeps its own history,
                and an outermost `VecNormalize` starts with fresh statistics. Variables are matched
                by name, or by position if no name matches and they are equally many.
            roles: A log is read with the roles of this check. Those that were given as arrays
                must be given again.
        """
        reading = {**self.dialect, **self.roles}
        fix = HistoryFix(
            self.additions, self.history_scales, reading, self.episodes_from, tuple(self.images)
        )
        fixed = fix.apply(source, roles)
        if not self.additions:
            warn_of_empty_fix(self.verdict)
        return fixed

    def answer(self) -> Answer:
        """The result in words."""
        mvs = "insufficient data"
        if self.mvs is not None:
            mvs = f"{self.mvs:.2f}, for comparison (it can be high on Markov data too)"
        found = [*findings(self, fixes_logs=not self.images), *image_findings(self.images)]
        found += self.representation.findings() if self.representation else []
        tables = [*found, ("MVS", mvs)], list(self._data_read())
        title = VERDICTS[self.verdict]
        return Answer(self.verdict, title, self.reason, self.advice, tables, self.warnings)

    def _data_read(self) -> Iterator[Fact]:
        yield from data_read(self.steps, self.episodes, self.source, self.roles)
        optional = {
            "Episodes": self.episodes_from,
            "Time": listed(self.roles.get("time", ())),
            "Categories": listed(self.roles.get("categorical", ())),
            "Ignored": listed(self.ignored),
        }
        yield from ((label, text) for label, text in optional.items() if text)
