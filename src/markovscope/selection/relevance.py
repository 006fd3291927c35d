"""The variables that lead to the reward or the ending. The others can be dropped."""

from collections import deque
from dataclasses import dataclass, field

from markovscope.measures.history_gain.comparison import FEWEST_EVENTS
from markovscope.selection.parents import Names, ParentSearch
from markovscope.selection.states import States, rank

# Dropping a needed variable is far worse than keeping an idle one, so any effect counts that is
# more than this share of an outcome's variance.
_LEAST_EFFECT = 1e-6


@dataclass(frozen=True)
class Relevance:
    """Which variables of a state matter.

    Attributes:
        needed_for: For each variable that matters, the first outcome found to depend on it.
        doubt: Why none can be dropped, or "" if the others can.
    """

    needed_for: dict[str, str] = field(default_factory=dict)
    doubt: str = ""


def find_relevance(states: States, state: Names) -> Relevance:
    """Follow dependence backwards from the reward and the ending, until it leads nowhere new."""
    targets = states.targets(state)
    queue = deque(target for target in targets.values() if target.role != "observation")
    if not queue:
        return Relevance(doubt=_no_outcome(states))
    if states.gain(state).verdict == "not_markov":
        return Relevance(doubt="the state is not Markov, so the past of any variable may matter")
    needed_for: dict[str, str] = {}
    while queue and len(needed_for) < len(state):
        target = queue.popleft()
        search = states.parent_search(target, _LEAST_EFFECT)
        pool = [name for name in state if name in states.variables and name not in needed_for]
        found = _parents(search, tuple(needed_for), pool, states.settings.floor)
        needed_for |= dict.fromkeys(found, target.name)
        queue += [targets[name] for name in found if name in targets]
        is_explained = search.model(tuple(needed_for)).unexplained < states.settings.floor
        if target.events < FEWEST_EVENTS and not is_explained and len(needed_for) < len(state):
            return Relevance(doubt=f"{target.name} has too few events to tell what it depends on")
    doubt = ""
    if states.budget.refused:
        doubt = "the budget ran out"
    elif not needed_for:
        doubt = "no reward or ending was seen to depend on the state"
    elif rank(states.gain(tuple(needed_for))) > rank(states.gain(state)):
        doubt = "without the variables that seem idle, history helps more"
    return Relevance({} if doubt else needed_for, doubt)


def _no_outcome(states: States) -> str:
    rule = "a variable is needed if it affects the reward or termination"
    if states.trajectories.rewards is None:
        return f"{rule}, and these steps have neither. Name a reward column with --reward"
    return f"{rule}, and neither varies in these steps"


def _parents(search: ParentSearch, given: Names, pool: list[str], floor: float) -> Names:
    """What a target's mean or its spread depends on."""
    found = search.find(given, pool)

    def left() -> list[str]:
        return [name for name in pool if name not in found]

    while weak := search.correlated(given + found, left()):
        found += weak
    if left() and search.target.values > 2 and search.model(given + found).unexplained > floor:
        found += search.of_spread(given + found).find(given + found, left())
    return found
