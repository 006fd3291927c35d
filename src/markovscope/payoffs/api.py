"""`payoff`, for an environment or a log."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import cloudpickle
import gymnasium as gym

from markovscope.agents.agent import Agent
from markovscope.budget import Progress
from markovscope.data.logs.roles import Roles
from markovscope.diagnosis.result import CheckResult
from markovscope.errors import InputError, require_known
from markovscope.payoffs.result import PayoffResult
from markovscope.payoffs.settings import EarlyEnds, PayoffSettings
from markovscope.payoffs.training.arms import DEFAULT_PPO
from markovscope.payoffs.training.survey import EnvFactory
from markovscope.sources.opening import as_env, is_factory
from markovscope.storage import PathLike


def payoff(
    source: Any,
    *,
    agent: Mapping[str, Any] | Agent | None = None,
    check: CheckResult | None = None,
    policy: Any = None,
    recurrent: bool = False,
    ceiling: bool = False,
    budget: float | None = None,
    workers: int | None = None,
    folder: PathLike | None = None,
    reward_formula: str | None = None,
    early_ends: EarlyEnds | None = None,
    frames: int | None = None,
    steps: int | None = None,
    horizon: int | None = None,
    floor: float = PayoffSettings.floor,
    seed: int = 0,
    progress: Progress | None = None,
    **roles: Any,
) -> PayoffResult:
    """Say whether memory raises the return: `pays`, `no_gain` or `unclear`.

    In an environment, an agent is trained as it is, with `check`'s fix, with a frame stack and
    with a placebo. From a log, policies with and without history are found and scored in
    simulators fitted to it.

    Args:
        source: A function that returns a new environment, an id, an environment, which is copied
            and never stepped, or a log or a buffer as `check` takes it.
        agent: The learner, as in a study's config: `algorithm`, `settings`, `n_envs` and
            `trainer`. By default, PPO with settings that suit small tasks.
        check: The result whose fix is tried. By default, the environment is checked first.
        policy: What drives the environment in that check. By default, actions are random.
        recurrent: Also train an LSTM policy, at some twenty times the cost of another arm.
        ceiling: Also train with the hidden state that `probe` finds.
        budget: CPU-seconds of training, over all cores: 600, or 3,600 with `recurrent`. One seed
            of each arm is always trained.
        workers: Processes that train. By default, one for each core.
        folder: Keeps the runs and models, for later calls to reuse. Without it, they are kept
            only until a call ends uninterrupted.
        reward_formula: For a log, the reward as arithmetic on columns: "-abs(next(room) - 21)".
        early_ends: For a log that has no column `terminated`, how the episodes that are shorter
            than the longest ended: in a "terminal" state, or "truncated".
        frames: Steps in the frame stack, the present included: 4. For a log, in the history: 8.
        steps: The length of each run. By default 10,000, or 100,000 with `recurrent`, doubled
            while the curves rise. For a log, the steps to read: by default the first 50,000.
        horizon: The most steps that a return adds up. By default a whole episode or, in a log
            of few or long episodes, 100 steps.
        floor: Memory pays if it surely adds more than this share of the return above random
            actions, and there is no gain if it surely adds less than twice this share.
        seed: Fixes the environments, the learners and the simulators.
        progress: Called with a few words on each step of the work, such as `print`.
        roles: For a log, its columns' roles and its dialect, as for `check`.
    """
    settings = PayoffSettings(
        floor=floor,
        frames=frames,
        steps=steps,
        horizon=horizon,
        early_ends=early_ends,
        budget=budget,
        workers=workers,
        seed=seed,
    )
    _require_fields(roles, Roles, "payoff has no option or role")
    options: dict[str, Any] = {
        "policy": policy,
        "recurrent": recurrent,
        "ceiling": ceiling,
        "folder": folder,
    }
    make_env = _as_factory(source)
    if make_env is None:
        from markovscope.payoffs.logged.estimation import payoff_in_log

        unused = {"agent": agent, "check": check, "workers": workers}
        _refuse(options | unused, "an environment", "a log")
        return payoff_in_log(source, Roles(**roles), reward_formula, settings, progress)
    from markovscope.payoffs.training.comparison import payoff_in_env

    of_logs = {"reward_formula": reward_formula, "early_ends": early_ends}
    _refuse(roles | of_logs, "a log", "an environment")
    if check is not None and not isinstance(check, CheckResult):
        raise InputError(f"check is a {type(check).__name__}. Give what markovscope.check returns.")
    options |= {"agent": _as_agent(agent), "checked": check}
    return payoff_in_env(make_env, settings, progress or (lambda step: None), **options)


def _as_factory(source: Any) -> EnvFactory | None:
    """None for a log."""
    if (env := as_env(source)) is None:
        return None
    if env is not source:
        env.close()
    if not isinstance(env, gym.Env):
        raise InputError("Training needs single environments. Give a function that makes one.")
    if is_factory(source):
        return source
    if env is not source and env.spec:
        return partial(gym.make, env.spec)  # other processes lack ids that this one registered
    try:
        return partial(cloudpickle.loads, cloudpickle.dumps(env))
    except Exception as error:  # pickling runs the user's code, which may raise anything
        raise InputError(
            f"The environment cannot be copied ({error}). Give a function that makes a new one."
        ) from error


def _as_agent(given: Mapping[str, Any] | Agent | None) -> Agent:
    if given is None or isinstance(given, Agent):
        return given or Agent("ppo", DEFAULT_PPO)
    if not isinstance(given, Mapping):
        raise InputError(
            f"agent is {given!r}. Give a mapping, like {{'algorithm': 'ppo', 'settings': {{...}}}}."
        )
    _require_fields(
        given, Agent, "Stable-Baselines3's arguments go in 'settings'. agent has no key"
    )
    return Agent(**given)


def _require_fields(given: Mapping[str, Any], kind: type, problem: str) -> None:
    require_known(given, [field.name for field in fields(kind)], problem)


def _refuse(options: Mapping[str, Any], suited: str, given: str) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{name} is for {suited}, and this is {given}. Leave it out.")
