"""CartPole, Pendulum and Acrobot, stepped by the kernels in place of Gymnasium.

Only `step` is replaced. Resets and sensor noise still come from the real environment and its
wrapper, so a seed gives the same episodes either way.
"""

import warnings
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from markovscope.agents.compiled.machine_code import Kernels, load_machine_code
from markovscope.agents.compiled.workspace import (
    ACROBOT,
    CART_POLE,
    PENDULUM,
    SEGMENT,
    Sizes,
    Workspace,
    allocate,
)
from markovscope.agents.encoding import describe
from markovscope.environments.naming import NameDimensions
from markovscope.environments.wrappers.noisy import AutoregressiveNoise, GaussianNoise
from markovscope.environments.wrappers.sensors import DropDimensions

_TASKS = {"CartPole-v1": CART_POLE, "Pendulum-v1": PENDULUM, "Acrobot-v1": ACROBOT}
_FAULTS = (GaussianNoise, AutoregressiveNoise, DropDimensions)
_INERT_WRAPPERS = (NameDimensions, OrderEnforcing, PassiveEnvChecker)

# The check against Gymnasium draws states this far out, past every threshold and speed limit.
_EXTREMES = {CART_POLE: (3, 3, 0.3, 3), PENDULUM: (10, 9), ACROBOT: (3.2, 3.2, 13, 29)}
_CHECKED_STEPS = 200


class MismatchWarning(RuntimeWarning):
    """The installed Gymnasium does not step as our compiled copy does, so it runs itself."""


class CompiledEnv:
    """An environment that `is_compiled`, whose steps go straight into a workspace.

    Args:
        env: The real environment.
        work: The workspace, whose actor chooses the actions.
        kernels: The kernels bound to it.
        index: Which of the workspace's environments this is.
    """

    def __init__(self, env: gym.Env, work: Workspace, kernels: Kernels, index: int = 0) -> None:
        self._env, self._index, self._kernels = env, index, kernels
        simulator: Any = env.unwrapped
        self._simulator = simulator
        self._record = record = work.envs[index]
        self._time_limit = _time_limit(env)
        fault: Any = next((each for each in _wrappers(env) if type(each) in _FAULTS), None)
        self._draw_noise = getattr(fault, "draw_block", None)
        kept = getattr(fault, "kept", range(work.observations.shape[1]))
        record["task"], record["kept"][: len(kept)] = _TASKS[simulator.spec.id], kept
        self._state, self._noise = record["state"], record["noise"]
        self.begin()

    def begin(self) -> None:
        """Take over from the real environment, which has just been reset."""
        self._state[: len(self._simulator.state)] = self._simulator.state
        self._record["episode_return"] = self._record["terminated"] = 0
        self._steps_left, self._noise_row = self._time_limit, SEGMENT

    def advance(self, row: int, most: int) -> tuple[int, bool, bool]:
        """Take up to `most` steps from the observation in `row`, within one episode.

        Returns how many were taken, and whether the last terminated and was truncated.
        """
        if self._noise_row == SEGMENT:
            self._refill_noise()
        record = self._record
        record["row"], record["noise_row"] = row, self._noise_row
        record["steps"] = min(most, self._steps_left, SEGMENT - self._noise_row)
        taken = self._kernels.simulate(self._index)
        self._steps_left -= taken
        self._noise_row += taken
        return taken, bool(record["terminated"]), self._steps_left == 0

    @property
    def episode_return(self) -> float:
        """The sum of the episode's rewards so far."""
        return float(self._record["episode_return"])

    @property
    def rewards(self) -> np.ndarray:
        """Begins with the rewards of the last `advance`, in double precision."""
        return self._record["rewards"]

    def _refill_noise(self) -> None:
        self._noise_row = 0
        if self._draw_noise:
            block = self._draw_noise()
            self._noise_row = SEGMENT - len(block)
            self._noise[self._noise_row :, : block.shape[1]] = block


def is_compiled(env: gym.Env) -> bool:
    """Whether the kernels can stand in for this environment.

    It must be one of the three as `gymnasium.make` gives it without arguments, under at most one
    wrapper for Gaussian noise, AR noise or dropped dimensions.
    """
    simulator, spec = env.unwrapped, env.unwrapped.spec
    if spec is None or spec.id not in _TASKS or spec.kwargs:
        return False
    wrappers = _wrappers(env)
    kinds = [type(each) for each in wrappers if type(each) not in _INERT_WRAPPERS]
    if kinds not in ([TimeLimit], *([fault, TimeLimit] for fault in _FAULTS)):
        return False
    stock = gym.make(spec.id)
    return (
        type(simulator).__module__.startswith("gymnasium.envs.classic_control.")
        and _constants(simulator) == _constants(stock.unwrapped)
        and _time_limit(env) == _time_limit(stock)
        and not any(callable(value) for each in wrappers for value in vars(each).values())
        and _kernels_load()
        and matches_gymnasium(spec.id)
    )


@cache
def matches_gymnasium(env_id: str) -> bool:
    """Whether single steps from random states end as the installed Gymnasium's do. If not, warn."""
    env, random = gym.make(env_id, disable_env_checker=True), np.random.default_rng(0)
    simulator: Any = env.unwrapped
    work = acting_workspace(env, hidden=[1], rows=1)  # with zero weights, the noise alone acts
    env.reset(seed=0)
    compiled, extremes = CompiledEnv(env, work, Kernels(work)), _EXTREMES[_TASKS[env_id]]
    for _ in range(_CHECKED_STEPS):
        env.reset()
        simulator.state = random.uniform(-1, 1, len(extremes)) * extremes
        work.noise[:] = random.normal(scale=2, size=work.noise.shape)
        compiled.begin()
        _, terminated, _ = compiled.advance(row=0, most=1)
        action = work.clipped_actions[0]
        seen, reward, ended, *_ = env.step(int(action[0]) if len(work.choices) else action)
        ours = np.array([*work.observations[1], compiled.rewards[0], terminated])
        if np.abs(ours - np.array([*seen, reward, ended])).max() > 1e-5:
            warnings.warn(
                f"{env_id} of Gymnasium {gym.__version__} differs from our compiled copy. "
                "Gymnasium's own runs in its place, which is slower.",
                MismatchWarning,
                stacklevel=1,
            )
            return False
    return True


def acting_workspace(env: gym.Env, hidden: list[int], rows: int) -> Workspace:
    """A workspace in which an actor with these hidden widths takes `rows` steps of `env`."""
    actions: Any = env.action_space
    work = allocate(acting_sizes(env, hidden, rows))
    if isinstance(actions, gym.spaces.Box):
        work.bounds[:] = actions.low, actions.high
    return work


def acting_sizes(env: gym.Env, hidden: list[int], rows: int) -> Sizes:
    """The sizes of `acting_workspace`, whose critic is never run."""
    inputs, outputs = map(gym.spaces.flatdim, (env.observation_space, env.action_space))
    choices = describe(env.action_space).get("choices", [])
    return Sizes([inputs, *hidden, outputs], [inputs, 1, 1], choices, 1, rows, batch_size=1)


def _kernels_load() -> bool:
    try:
        load_machine_code()
    except Exception:  # the trainer says why, and Gymnasium gives the same steps
        return False
    return True


def _wrappers(env: gym.Env) -> list[gym.Env]:
    """From the outermost inwards."""
    return [env, *_wrappers(env.env)] if isinstance(env, gym.Wrapper) else []


def _time_limit(env: gym.Env) -> Any:
    limited: Any = next(each for each in _wrappers(env) if type(each) is TimeLimit)
    return limited.spec.max_episode_steps


def _constants(simulator: gym.Env) -> dict[str, Any]:
    """What a user may have set on the instance, such as a pole's length or another `step`."""
    changing = ("state", "last_u", "steps_beyond_terminated", "spec", "_np_random")
    return {k: repr(v) for k, v in vars(simulator).items() if not k.startswith(changing)}
