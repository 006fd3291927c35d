"""What the Markov matrix holds, and how it reads."""

import textwrap
from dataclasses import dataclass, field

from markovscope.results import Result

# Each row's title, and what tells about what.
ROWS = {
    "markov_order": ("Markov order", "state and action → later state"),
    "reward_function": ("Reward function", "state and action → later reward"),
    "action_contribution": ("Action contribution", "action → later reward"),
    "action_effectiveness": ("Action effectiveness", "action → later state"),
    "q_value": ("Q-value", "action → its n-step SARSA value"),
}
GIVEN_STATE = {"next_state": "the next state", "reward": "the reward"}
ALPHA = 0.05
MEANING = (
    "The matrix shows how far influence reaches, not the Markov order: "
    "the state of a first-order chain also tells about many later steps."
)


@dataclass(frozen=True)
class Cell:
    """An information gain in bits with its p-value. Both are None where nothing was measured.

    The p-value is also None where both sides drift, as no test holds there.
    """

    gain: float | None = None
    p_value: float | None = None

    @property
    def significant(self) -> bool:
        """Whether chance is an unlikely explanation."""
        return self.p_value is not None and self.p_value <= ALPHA

    def __str__(self) -> str:
        mark = "?" if self.p_value is None else "*" * self.significant
        return "-" if self.gain is None else f"{self.gain:z.2f}{mark}"


@dataclass(frozen=True, repr=False)
class MarkovMatrix(Result):
    """Information gain in bits, by row and by steps ahead.

    Attributes:
        gain: For each of `ROWS`, the gains at lags 1, 2, ...; None where nothing was measured.
        p_value: The same cells' p-values, each uncorrected for the others. None where a
            shared trend allows no test.
        same_step: The two reward rows at lag 0: the reward that the action itself earned.
        given_state: What the action adds to the state about the `next_state` and the `reward`,
            from shuffles among the visits to each state. It has no p-value.
        pairs: The number of pairs of steps behind each lag.
        bins: Quantile bins for each variable.
        verdict: The verdict of `check` on the same data, where it was asked for.
        order: The order from `check`. None if no window suffices, or without a verdict.
        checked_steps: The steps behind `verdict` and `order`.
    """

    gain: dict[str, tuple[float | None, ...]]
    p_value: dict[str, tuple[float | None, ...]]
    same_step: dict[str, Cell]
    given_state: dict[str, float | None]
    pairs: tuple[int, ...]
    bins: int
    permutations: int
    steps: int
    episodes: int
    warnings: tuple[str, ...] = ()
    verdict: str | None = None
    order: int | None = None
    checked_steps: int = 0
    source: str = ""
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    meaning: str = MEANING

    @property
    def lags(self) -> int:
        """How many steps ahead the matrix looks."""
        return len(self.pairs)

    def cells(self, row: str) -> list[Cell]:
        """One row's cells, from lag 0."""
        later = map(Cell, self.gain[row], self.p_value[row])
        return [self.same_step.get(row, Cell()), *later]

    def order_in_words(self) -> str:
        """What `check` says of the order, or how to ask it."""
        if self.verdict is None:
            return "For the order, run `markovscope check`."
        part = f" on the first {self.checked_steps:,} steps" * (self.checked_steps < self.steps)
        if self.verdict == "inconclusive":
            return f"The order is unknown, as `markovscope check`{part} is inconclusive."
        verdict = "Markov" if self.verdict == "markov" else "not Markov"
        order = f"order {self.order}" if self.order else "and no window that it tried suffices"
        return f"`markovscope check`{part} says: {verdict}, {order}."

    def given_state_in_words(self) -> str:
        """What the action adds once the state is known. Empty without actions."""
        parts = [
            f"{gain:z.2f} bits about {GIVEN_STATE[name]}"
            for name, gain in self.given_state.items()
            if gain is not None
        ]
        return f"Given the state's bins, the action adds {' and '.join(parts)}." if parts else ""

    def __repr__(self) -> str:
        def line(title: str, cells: list[str]) -> str:
            columns = (f"{cell}{'' if cell[-1] in '*?' else ' '}".rjust(6) for cell in cells)
            return f"{title:<20}{''.join(columns)}".rstrip()

        table = [line("Steps ahead", [str(lag) for lag in range(self.lags + 1)])]
        table += [line(ROWS[row][0], [str(cell) for cell in self.cells(row)]) for row in ROWS]
        notes = [
            f"* p <= {ALPHA}, from {self.permutations} permutations that keep autocorrelation.",
            self.given_state_in_words(),
            f"{self.meaning} {self.order_in_words()}",
            *(
                textwrap.shorten(
                    f"{role.capitalize()}: {', '.join(names)}", 250, placeholder=" ..."
                )
                for role, names in self.roles.items()
            ),
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
        heading = (
            f"Information gain in bits ({self.steps:,} steps, {self.episodes:,} "
            f"episode{'s' * (self.episodes != 1)}, {self.bins} bins a variable)"
        )
        wrapped = [
            textwrap.fill(note, 88, subsequent_indent="  ", break_on_hyphens=False)
            for note in notes
            if note
        ]
        return "\n".join([heading, "", *table, "", *wrapped])
