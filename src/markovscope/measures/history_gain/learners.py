"""Regression models behind one protocol. Most are a thin layer over scikit-learn or LightGBM."""

import warnings
from itertools import combinations
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from markovscope.errors import InputError
from markovscope.measures.history_gain.inputs import Inputs, cells

# The last of the training steps choose a learner's size or penalty.
_VALIDATION_SHARE = 0.2
# A bound on time: further inputs get their squares, but no products.
_MOST_PAIRED = 28
# Binning costs as much as boosting, and most targets have the same inputs.
_BINNED: WeakKeyDictionary[Inputs, dict[Any, Any]] = WeakKeyDictionary()


class Learner(Protocol):
    """Fits on some steps, and predicts all."""

    def __call__(
        self, inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int
    ) -> np.ndarray:
        """Predict (steps, columns) of `outcome`, reading only its rows `train`."""


def in_turn(first: Learner, second: Learner) -> Learner:
    """The second learner fits what the first leaves."""

    def learner(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
        start = first(inputs, outcome, train, seed)
        return np.asarray(start + second(inputs, outcome - start, train, seed))

    return learner


def linear(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """Least squares, with just enough of a penalty for inputs that are copies of each other."""
    return _ridge(inputs.numbers, outcome, train, penalty=1e-3)


def quadratic(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """Ridge regression of the second degree, which suits costs and rotations."""
    numbers = inputs.numbers.astype(float)
    paired = PolynomialFeatures(include_bias=False).fit_transform(numbers[:, :_MOST_PAIRED])
    terms = np.hstack([paired, numbers[:, _MOST_PAIRED:], numbers[:, _MOST_PAIRED:] ** 2])
    return _ridge(terms, outcome, train, penalty=1)


def table(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """A mean for each combination of the discrete inputs, shrunk towards 0."""
    cell = cells(inputs.codes)
    counts = np.bincount(cell[train], minlength=cell.max() + 1)[:, None]
    sums = [np.bincount(cell[train], column, len(counts)) for column in outcome[train].T]
    means = np.transpose(sums) / np.maximum(counts, 1)
    # Empirical Bayes: the penalty is the variance within cells over the variance between them.
    within = np.sum((outcome[train] - means[cell[train]]) ** 2, axis=0)
    within /= max(len(train) - np.count_nonzero(counts), 1)
    between = np.mean(outcome[train] ** 2, axis=0) - within
    penalty = within / np.maximum(between, np.finfo(np.float32).eps)
    return np.asarray(means * counts / np.maximum(counts + penalty, 1))[cell]


def varying_slopes(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """A ridge regression for each combination of the discrete inputs."""
    cell = cells(inputs.codes)
    design = np.column_stack([np.ones(len(cell)), inputs.numbers])
    prediction = np.zeros(outcome.shape)
    for number in np.unique(cell[train]):
        own, members = train[cell[train] == number], cell == number
        prediction[members] = design[members] @ _ridge_weights(design[own], outcome[own], penalty=1)
    return prediction


def kernel_ridge(centres: int, metric_updates: int) -> Learner:
    """Ridge regression on Gaussian radial basis functions, which suits smooth dynamics.

    Args:
        centres: How many of the training steps are the centre of one.
        metric_updates: How often to refit with distances measured along the directions in which
            the fit varies: the average outer product of its gradients.
    """

    def learner(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        fit, validate = (_thinned(steps, 8 * centres, rng) for steps in _split(train))
        both = np.concatenate([fit, validate])
        chosen = rng.choice(len(both), min(centres, len(both) // 2), replace=False)
        metric = np.eye(inputs.numbers.shape[1], dtype=np.float32)
        if metric_updates:
            metric *= relevance(inputs.numbers[both], outcome[both], seed)
        best: tuple[float, Any] = (np.inf, None)
        widths = [0.5, 0.05, 0.005] if metric_updates else [0.5]
        for update in range(metric_updates + 1):
            points = inputs.numbers[both] @ metric
            scale = float(points.var(axis=0).sum()) or 1.0
            distances = euclidean_distances(points, points[chosen], squared=True) / scale
            trials = [
                (*_ridge_path(_gaussian_kernel(distances, w), outcome[both], len(fit)), w)
                for w in widths
            ]
            error, weights, width = min(trials, key=lambda trial: trial[0])
            stalled = error > 0.95 * best[0]
            if error < best[0]:
                best = error, (metric, points[chosen], scale * width, weights)
            if stalled or update == metric_updates:
                break
            widths = [width * 1.5, width / 2]
            kernel = _gaussian_kernel(distances, width)
            metric = _gradient_metric(points, points[chosen], kernel, weights, metric)
        metric, middles, width, weights = best[1]
        distances = euclidean_distances(inputs.numbers @ metric, middles, squared=True)
        return np.asarray(_gaussian_kernel(distances, width) @ weights)

    return learner


def boosted_trees(
    inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int, **overrides: Any
) -> np.ndarray:
    """Gradient-boosted trees, which suit contacts, thresholds and interactions."""
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM cannot load OpenMP ({error}). Install it: `brew install libomp` on macOS, "
            "or `apt install libgomp1` on Debian."
        ) from error

    features = np.hstack([inputs.numbers, inputs.codes], dtype=np.float32)
    fit, validate = _split(train)
    options = _tree_options(seed) | overrides
    binned, key = _BINNED.setdefault(inputs, {}), (train.tobytes(), *options.items())
    if key not in binned:
        fitted = lightgbm.Dataset(features[fit], params=options).construct()
        binned[key] = fitted, fitted.create_valid(features[validate], params=options).construct()
    fitted, validated = binned[key]
    predictions = []
    for column in outcome.T:
        model = lightgbm.train(
            options,
            fitted.set_label(column[fit]),
            num_boost_round=100,
            valid_sets=[validated.set_label(column[validate])],
            callbacks=[lightgbm.early_stopping(4, verbose=False, min_delta=column.var() / 1000)],
            keep_training_booster=True,  # or it is written as text and read again
        )
        predictions.append(model.predict(features, num_threads=1))
    return np.column_stack(predictions)


def linear_trees(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """Boosted trees with a line in each leaf, which suit walls and saturation."""
    leaves = {"linear_tree": True, "linear_lambda": 0.1, "min_data_in_leaf": 20}
    return boosted_trees(inputs, outcome, train, seed, learning_rate=0.5, **leaves)


def relevance(features: np.ndarray, outcome: np.ndarray, seed: int) -> np.ndarray:
    """A weight for each feature in a distance: the root of its share of a few trees' fit."""
    model = ExtraTreesRegressor(8, max_leaf_nodes=64, min_samples_leaf=3, random_state=seed)
    trees = model.fit(features, outcome.squeeze()).estimators_
    shares = np.mean([np.maximum(tree.feature_importances_, 0) for tree in trees], axis=0)
    return np.sqrt(shares if shares.any() else shares + 1 / len(shares), dtype=np.float32)


def decision_tree(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """One tree with exact thresholds, which suits a rule such as "the pole has fallen"."""
    model = DecisionTreeRegressor(max_leaf_nodes=32, random_state=seed)
    model.fit(inputs.numbers[train], outcome[train])
    return np.asarray(model.predict(inputs.numbers)).reshape(outcome.shape)


def region(inputs: Inputs, outcome: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    """Logistic regression on squared differences of inputs, which suits "within reach of a goal".

    It predicts one of the two values of `outcome`. Terms are added while they lower the
    Bayesian information criterion.
    """
    low, high = outcome.min(axis=0), outcome.max(axis=0)
    inside = outcome[train, 0] > low[0]
    recorded = inputs.recorded / (np.abs(inputs.recorded).max(initial=0) or 1)
    pairs = np.array(list(combinations(range(recorded.shape[1]), 2)), dtype=int).reshape(-1, 2)
    terms = np.hstack([recorded, recorded**2, np.subtract(*recorded.T[pairs.T]).T ** 2])
    terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), np.finfo(float).tiny)
    chance = np.full(len(terms), inside.mean())
    if inside.all() or not inside.any():
        return low + chance[:, None] * (high - low)
    chosen: list[int] = []
    design = terms[train]
    for _ in range(min(8, terms.shape[1])):
        # Rao's score test of each term, given those that are in the model.
        root = np.sqrt(chance[train] * (1 - chance[train]))[:, None]
        basis = np.linalg.qr(root * np.column_stack([np.ones(len(train)), design[:, chosen]]))[0]
        information = np.sum((root * design) ** 2, axis=0) - np.sum(
            (basis.T @ (root * design)) ** 2, axis=0
        )
        scores = ((inside - chance[train]) @ design) ** 2 / np.maximum(information, 1e-9)
        scores[chosen] = 0
        if scores.max() < np.log(len(train)):
            break
        chosen.append(int(scores.argmax()))
        model = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-7, max_iter=30)
        with warnings.catch_warnings(action="ignore"):  # an exact rule has no finite optimum
            chance = model.fit(design[:, chosen], inside).predict_proba(terms[:, chosen])[:, 1]
    return low + chance[:, None] * (high - low)


def _ridge(
    features: np.ndarray, outcome: np.ndarray, train: np.ndarray, penalty: float
) -> np.ndarray:
    """Scikit-learn's Ridge gives the same, at several times the cost on a monitor's window."""
    centred = features - features[train].mean(axis=0, dtype=float)
    mean = outcome[train].mean(axis=0)
    weights = _ridge_weights(centred[train], outcome[train] - mean, penalty)
    return np.asarray(mean + centred @ weights)


def _ridge_weights(design: np.ndarray, outcome: np.ndarray, penalty: float) -> np.ndarray:
    gram = design.T @ design + penalty * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(gram, design.T @ outcome))


def _split(train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cut = int(len(train) * (1 - _VALIDATION_SHARE))
    return train[:cut], train[cut:]


def _thinned(steps: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return steps if len(steps) <= most else rng.choice(steps, most, replace=False)


def _tree_options(seed: int) -> dict[str, Any]:
    return {
        "learning_rate": 0.3,
        "num_leaves": 16,
        "min_data_in_leaf": 8,
        "max_bin": 127,
        "seed": seed,
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "verbosity": -1,
    }


def _gaussian_kernel(squared_distances: np.ndarray, width: float) -> np.ndarray:
    # Clipped, as denormal numbers would slow the matrix products a hundredfold.
    return np.asarray(np.exp(-np.minimum(squared_distances / np.float32(2 * width), 20)))


def _ridge_path(features: np.ndarray, outcome: np.ndarray, cut: int) -> tuple[float, np.ndarray]:
    """Choose a penalty on the rows from `cut`. Returns its error there, and weights on all rows."""
    from scipy.linalg import cho_factor, cho_solve

    features = features.astype(float)
    first, second = features[:cut], features[cut:]
    gram, moments = first.T @ first, first.T @ outcome[:cut]
    identity = np.eye(len(gram)) * np.trace(gram)

    def solve(penalty: float) -> np.ndarray:
        factor = cho_factor(gram + penalty * identity, check_finite=False)
        return np.asarray(cho_solve(factor, moments, check_finite=False), dtype=np.float32)

    errors = {
        p: float(np.mean((second @ solve(p) - outcome[cut:]) ** 2)) for p in (1e-8, 1e-6, 1e-4)
    }
    penalty = min(errors, key=errors.__getitem__)
    gram, moments = gram + second.T @ second, moments + second.T @ outcome[cut:]
    return errors[penalty], solve(penalty)


def _gradient_metric(
    points: np.ndarray,
    centres: np.ndarray,
    kernel: np.ndarray,
    weights: np.ndarray,
    metric: np.ndarray,
) -> np.ndarray:
    """A root of the average outer product of the fit's gradients, in the original inputs."""
    outer = np.zeros(metric.shape)
    for column in weights.T:
        gradients = (
            kernel @ (column[:, None] * centres) - (kernel @ column)[:, None] * points
        ) @ metric.T
        outer += gradients.T @ gradients
    values, vectors = np.linalg.eigh(outer / (np.trace(outer) or 1))
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)), dtype=np.float32)
