"""What held-out steps say of a log: whether actions matter and vary, and how good its model is."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import SplineTransformer

from markovscope.payoffs.logged.dynamics import Dynamics, LoggingPolicy, StepFeatures
from markovscope.payoffs.logged.regression import RidgeFit
from markovscope.payoffs.logged.transitions import PastCode, Transitions, encoded

LEADS = (1, 2, 4, 8)
_DRAWS = 8
_KNOTS = 6  # enough for a trend, or for the seasons of a year or so
_MOST_COMPARED = 2_000


def later_outcomes(
    code: PastCode, steps: Transitions, continues: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each step and each of `LEADS`: the state and end reached, and the rewards on the way.

    Args:
        continues: True where the next of the `steps` follows on from this one.
    """
    reached, total = np.arange(len(steps)), steps.reward.copy()
    after = np.column_stack([encoded(code.states, steps.following), steps.ended])
    states, rewards = [], []
    for lead in range(1, LEADS[-1] + 1):
        if lead in LEADS:
            states.append(after[reached])
            rewards.append(total.copy())
        moves = continues[reached]
        reached = reached + moves
        total += moves * steps.reward[reached]
    return np.hstack(states), np.column_stack(rewards)


def effect_p_values(
    features: StepFeatures,
    logging: LoggingPolicy,
    train: tuple[Transitions, Sequence[np.ndarray], np.ndarray],
    test: tuple[Transitions, Sequence[np.ndarray], np.ndarray],
    random: np.random.Generator,
) -> list[float]:
    """For each group of outcomes, test "given the past and the time, the action has no effect".

    With f a regression of an outcome y on those and the action, and g its mean over the actions
    that the logging policy might have taken, the statistic is the held-out mean of (f - g)(y - g).
    Under the hypothesis it is 0 if either g or the policy is right. It is a generalised covariance
    measure (Shah and Peters, "The Hardness of Conditional Independence Testing"). Without the
    time, a drift that actions and outcomes share would pass for an effect.

    Args:
        train, test: Steps, their outcomes in groups, and the numbers of their blocks. Blocks
            follow each other in time, and are taken to be independent.
    """
    (seen, groups, seen_blocks), (steps, outcomes, blocks) = train, test
    splines = SplineTransformer(_KNOTS).fit(np.append(seen_blocks, blocks)[:, None])
    # At this scale no penalty shrinks the splines, which would leave some drift to the action.
    seen_time, time = (1e3 * splines.transform(each[:, None]) for each in (seen_blocks, blocks))
    fit = RidgeFit.of(np.hstack([features(seen.past, seen.action), seen_time]), np.hstack(groups))

    def predicted(action: np.ndarray) -> np.ndarray:
        return fit(np.hstack([features(steps.past, action), time]))

    # Two estimates of g, since the error of one would count twice, and as an effect.
    first, second = (
        np.mean([predicted(logging(steps.past, random)) for _ in range(_DRAWS)], 0)
        for _ in range(2)
    )
    effects = predicted(steps.action) - first
    residuals = np.hstack(outcomes) - second
    variances = residuals.var(axis=0)
    # An outcome that the past fixes leaves rounding errors alone.
    random_enough = variances > 1e-8 * np.hstack(outcomes).var(axis=0) + 1e-20
    scores = effects * residuals / np.where(random_enough, variances, np.inf)
    _, block = np.unique(blocks, return_inverse=True)
    parts = np.split(scores, np.cumsum([group.shape[1] for group in groups])[:-1], axis=1)
    totals = [np.bincount(block, part.sum(axis=1)) for part in parts]
    return [
        float(stats.ttest_1samp(total, 0, alternative="greater").pvalue) if total.any() else 1.0
        for total in totals
    ]


def exploration(
    code: PastCode, logging: LoggingPolicy, steps: Transitions, random: np.random.Generator
) -> float:
    """The share of the actions' variance that the past leaves open, on average over variables."""
    draws = [logging(steps.past, random) for _ in range(2)]
    shares = []
    for index, encoding in enumerate(code.actions):
        taken, first, second = (encoding.encode(a[:, index]) * 1.0 for a in (steps.action, *draws))
        left = np.mean((taken - first) * (taken - second), axis=0).sum()
        shares.append(left / (taken.var(axis=0).sum() or 1))
    return float(np.clip(np.mean(shares), 0, 1))


def covered_share(
    code: PastCode, train: Transitions, test: Transitions, simulated: np.ndarray
) -> float:
    """The share of `simulated` states and actions as near to a training step as test steps are.

    Near is within the distance that holds for 95% of the test steps.
    """
    neighbours = NearestNeighbors(n_neighbors=1).fit(np.unique(situations(code, train), axis=0))
    usual, found = (
        neighbours.kneighbors(_thinned(rows))[0] for rows in (situations(code, test), simulated)
    )
    return float(np.mean(found <= np.quantile(usual, 0.95) + 1e-6))


def situations(code: PastCode, steps: Transitions) -> np.ndarray:
    """Each step's state and action, scaled."""
    return np.hstack([steps.past[:, : code.present], encoded(code.actions, steps.action)])


def one_step_errors(
    dynamics: Dynamics, train: Transitions, test: Transitions, random: np.random.Generator
) -> dict[str, dict[str, float]]:
    """By variable and model: the root mean square error, for a category of its indicators."""
    code = dynamics.features.code
    encodings = (*code.states, code.reward)

    def outcomes(steps: Transitions) -> np.ndarray:
        return encoded(encodings, np.column_stack([steps.following, steps.reward]))

    def linear_inputs(steps: Transitions) -> np.ndarray:
        return np.hstack([steps.past, encoded(code.actions, steps.action)])

    truth = outcomes(test)
    first, second = (
        np.mean(
            [outcomes(dynamics.step(test.past, test.state, test.action, random)) for _ in range(4)],
            axis=0,
        )
        for _ in range(2)
    )
    linear = RidgeFit.of(linear_inputs(train), outcomes(train))(linear_inputs(test))
    last_reward = test.past[:, code.present + code.block - 1]
    persistence = np.column_stack([test.past[:, : code.present], last_reward])
    squares = {
        # Two independent means, so that the noise of the draws cancels.
        "simulator": (first - truth) * (second - truth),
        "linear": (linear - truth) ** 2,
        "persistence": (persistence - truth) ** 2,
    }
    errors, start = {}, 0
    for encoding in encodings:
        span = slice(start, start + encoding.encode(np.empty(0)).shape[1])
        unit, start = 1 if encoding.categorical else encoding.spread, span.stop
        errors[encoding.name] = {
            model: float(unit * np.sqrt(max(square[:, span].mean(), 0)))
            for model, square in squares.items()
        }
    return errors


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // _MOST_COMPARED + 1]
