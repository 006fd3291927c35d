"""The two questions that can be asked of a log or an environment."""

from dataclasses import replace
from typing import Any

from markovscope.budget import Budget, Progress
from markovscope.data.logs.action_timing import action_leaks
from markovscope.data.logs.quality import data_warnings
from markovscope.data.logs.roles import Roles, Selection
from markovscope.data.trajectories import Trajectories
from markovscope.diagnosis.pictures import describe_images, with_stacks
from markovscope.diagnosis.representation import judge_encoding, judge_state
from markovscope.diagnosis.result import CheckResult
from markovscope.diagnosis.wording import next_verb
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.measures.history_gain.settings import CHECK_SECONDS, MOST_VARIABLES, GainSettings
from markovscope.measures.history_gain.wording import worded
from markovscope.measures.matrix.measure import FEWEST_PAIRS, markov_matrix
from markovscope.measures.matrix.result import MarkovMatrix
from markovscope.measures.matrix.settings import MatrixSettings
from markovscope.measures.mvs import MvsResult, MvsSettings, measure_mvs
from markovscope.sources.opening import MOST_FRAMES, OpenedSource, first_steps, open_source

# The steps taken from an environment: at first, then each time the answer is too close to call.
CHECK_STEPS = (5_000, 15_000, 45_000)
MATRIX_STEPS = 10_000
# The order beside a matrix and the MVS beside a verdict are asides, so their cost is bounded.
ORDER_STEPS = 10_000
_MVS = MvsSettings(max_samples=5_000, max_variables=8)


def check(
    source: Any,
    *,
    state: Selection = None,
    action: Selection = None,
    reward: Selection = None,
    episode: Selection = None,
    time: Selection = None,
    categorical: Selection = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    policy: Any = None,
    encoder: Any = None,
    steps: int | None = None,
    seed: int = 0,
    lags: int = GainSettings.lags,
    floor: float = GainSettings.floor,
    with_matrix: bool = False,
    budget: float | None = CHECK_SECONDS,
    progress: Progress | None = None,
) -> CheckResult:
    """Say whether a state is Markov: does history help to predict what a step leads to?

    Args:
        source: A log (a path, DataFrame, array, dict of arrays or `Trajectories`), or a
            Gymnasium environment or its id. An environment is reset and stepped, never closed.
        state, action, reward, episode, time, categorical: The columns for each role, as names,
            globs or numbers, or as arrays of the values. Usual names are recognised. For an
            environment, `state` picks the dimensions to check, and the policy still sees all.
        encoding, sep, decimal, skip_rows: For a text log that is ambiguous: its codec, its
            separator, its decimal mark, and how many lines come before its header.
        policy: What drives an environment: a function from an observation to an action, a
            Stable-Baselines3 model or the path of one. By default, actions are random.
        encoder: Check a representation in place of the observation: a function, a torch module,
            a Stable-Baselines3 model or its features extractor; or the columns of a log that hold
            one. Images need none. A function gets one observation, and returns an array, a tensor,
            or a tuple or dict of them. A module gets a batch of one, with images channels first
            and bytes divided by 255. Either may have a parameter `action`, for the action that led
            to the observation, and a parameter `state`, which is None after a reset. It then
            returns `(encoding, state)`. An object with `reset()` keeps its own state. A torch RNN,
            GRU, LSTM or cell gives its whole state, and a model its actor's features or LSTM state.
        steps: How many steps to use. By default, all of a log; or 5,000 from an environment,
            and up to 45,000 if the answer is too close to call. An environment gives at most
            2,000,000.
        seed: Fixes the environment, the random actions and the models.
        lags: The longest window that a fix may hold. The verdict looks further back anyway.
        floor: The smallest gain that counts as a violation, as a share of a variable's variance.
        with_matrix: Add the Markov matrix of the same steps, which `write_report` then shows.
        budget: CPU-seconds, from when the first steps are read, after which to give the best
            answer so far, which then says so. None for no limit. Any other answer is the same for
            the same seed.
        progress: Called with a few words on each step of the work, such as `print`.

    >>> result = check("Pendulum-v1", state=["cos_theta", "sin_theta"], reward="none", steps=2000)
    >>> result.verdict
    'not_markov'
    """
    settings = GainSettings(lags=lags, floor=floor, seed=seed)
    columns = (state, action, reward, episode, time, categorical)
    roles = Roles(*columns, encoding=encoding, sep=sep, decimal=decimal, skip_rows=skip_rows)
    time_left = Budget(budget, progress)
    first, *more = CHECK_STEPS
    with open_source(
        source, roles, policy=policy, steps=steps, env_steps=first, seed=seed, encoder=encoder
    ) as data:
        time_left.restart()  # or a slow renderer would leave no time to judge its frames
        totals = [total for total in more if total <= MOST_FRAMES or not data.view.images]
        data, gain = _measure_until_clear(
            data, totals if steps is None else [], settings, time_left
        )
    gain, representation = with_stacks(gain, data), None
    if data.encoded:
        gain, representation = judge_encoding(gain, data.encoded, data.view, settings, time_left)
    else:
        gain = judge_state(gain, data.trajectories, settings)
    dialect = roles.dialect_options()
    result = replace(_result(data, gain), dialect=dialect, representation=representation)
    return replace(result, matrix=_matrix_beside(result, data, seed)) if with_matrix else result


def matrix(
    source: Any,
    *,
    state: Selection = None,
    action: Selection = None,
    reward: Selection = None,
    episode: Selection = None,
    time: Selection = None,
    categorical: Selection = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    policy: Any = None,
    steps: int | None = None,
    seed: int = 0,
    bins: int | None = None,
    lags: int = MatrixSettings.lags,
    permutations: int = MatrixSettings.permutations,
    with_order: bool = True,
) -> MarkovMatrix:
    """Show how far the influence of states and actions reaches, in bits.

    The source, how to read it, the roles, `policy` and `seed` are those of `check`.

    Args:
        steps: How many steps to use. By default, all of a log, or 10,000 from an environment.
        bins: Quantile bins for each variable. By default, as many as the steps can fill.
        lags: How many steps ahead to look.
        permutations: Permutations behind each p-value, which is at least 1 / (permutations + 1).
        with_order: Add the verdict and the order that `check` finds in the first 10,000 steps.
    """
    settings = MatrixSettings(bins=bins, lags=lags, permutations=permutations, seed=seed)
    columns = (state, action, reward, episode, time, categorical)
    roles = Roles(*columns, encoding=encoding, sep=sep, decimal=decimal, skip_rows=skip_rows)
    with open_source(
        source, roles, policy=policy, steps=steps, env_steps=MATRIX_STEPS, seed=seed
    ) as data:
        found = markov_matrix(data.trajectories, settings)
    warnings = (*data.warnings, *found.warnings)
    found = replace(found, source=data.name, roles=_in_use(data), warnings=warnings)
    if not with_order or len(data.trajectories.names) > MOST_VARIABLES:
        return found
    checked = first_steps(data.trajectories, ORDER_STEPS)
    view = replace(data.view, trajectories=checked)
    gain = view.history_gain(GainSettings(seed=seed), Budget(CHECK_SECONDS))
    gain = _unless_action_leaks(gain, data)
    return replace(found, verdict=gain.verdict, order=gain.order, checked_steps=checked.steps)


def _measure_until_clear(
    data: OpenedSource, totals: list[int], settings: GainSettings, budget: Budget
) -> tuple[OpenedSource, HistoryGain]:
    """Measure, and take more steps from an environment while they may settle the verdict."""
    gain = data.checked.history_gain(settings, budget)
    for total in totals:
        if not data.extended or not _more_steps_may_help(gain):
            break
        if budget.allows(f"Taking {total:,} steps"):
            longer = data.extended(total)
            again = longer.checked.history_gain(settings, budget)
            if again.cause != "budget":
                data, gain = longer, again
    return data, worded(
        replace(_unless_action_leaks(gain, data), reason="", cut_short=budget.refused)
    )


def _more_steps_may_help(gain: HistoryGain) -> bool:
    """More episodes also bring closer revisits, though nobody can say how many it takes."""
    if gain.verdict != "inconclusive":
        return False
    all_used = all(caution.kind != "sampled" for caution in gain.cautions)
    return bool(gain.steps_needed) or (gain.cause == "no_revisits" and all_used)


def _unless_action_leaks(gain: HistoryGain, data: OpenedSource) -> HistoryGain:
    """Withhold a pass from a log whose action was made from the next state."""
    if gain.verdict == "markov" and not data.extended and action_leaks(data.trajectories):
        return replace(gain, verdict="inconclusive", cause="leaking_action", order=None)
    return gain


def _result(data: OpenedSource, gain: HistoryGain) -> CheckResult:
    trajectories, environment = data.trajectories, data.extended is not None
    mvs = _mvs(trajectories, gain.culprits)
    further = next_verb(gain, environment=environment, unused_columns=bool(data.ignored))
    further = "" if data.encoded else further  # the other verbs know of no encoder
    plain = data.checked.plain
    doubts = data_warnings(trajectories.select(plain), aligned=environment) if plain else ()
    # A misread source makes every other warning moot, so its own come first.
    warnings = (*data.warnings, *doubts, *gain.warnings)
    gain = replace(gain, advice=f"{gain.advice} {further}".strip(), warnings=warnings)
    return CheckResult(
        **vars(gain),
        history_gain=gain.gain,
        variables=gain.targets,
        history_scales=_scales(data.view.trajectories, gain),
        images=describe_images(gain, data.view),
        mvs=mvs.score,
        steps=trajectories.steps,
        episodes=trajectories.episodes,
        source=data.name,
        roles=data.roles,
        ignored=data.ignored,
        episodes_from=data.episodes_from,
        links=mvs.links,
        mvs_notes=mvs.notes,
    )


def _mvs(trajectories: Trajectories, culprits: tuple[str, ...]) -> MvsResult:
    names = trajectories.observation_names
    if len(names) > _MVS.max_variables:
        trajectories = trajectories.select(sorted(names, key=lambda name: name not in culprits))
    return measure_mvs(trajectories, _MVS)


def _scales(trajectories: Trajectories, gain: HistoryGain) -> dict[str, float]:
    if not gain.history:
        return {}
    from markovscope.environments.history import History  # a Markov log needs no Gymnasium

    return dict(History(gain.history).scaled_to(trajectories).scales)


def _matrix_beside(result: CheckResult, data: OpenedSource, seed: int) -> MarkovMatrix | None:
    if len(data.trajectories.windows(0)) < FEWEST_PAIRS:
        return None
    found = markov_matrix(data.trajectories, MatrixSettings(seed=seed))
    return replace(found, verdict=result.verdict, order=result.order, checked_steps=result.steps)


def _in_use(data: OpenedSource) -> dict[str, tuple[str, ...]]:
    return {role: names for role, names in data.roles.items() if names}
