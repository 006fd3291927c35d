"""Drive a simulator, and keep the state before each step with what followed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.agents.policies import Policy
from markovscope.agents.recorder import finite_reward, require_finite
from markovscope.environments.columns import Columns
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.step_values import snapshot
from markovscope.errors import InputError
from markovscope.probing.discovery import discover
from markovscope.probing.holders import Holder
from markovscope.probing.snapshots import Snapshot, StateStore
from markovscope.seeding import seed_global_generators

# A quarter of the steps go to episodes of this length, to see many of the values that resets draw.
_SHORT_EPISODE = 5
_MOST_BYTES = 200e6
_DISCOVERY_STEPS = 400
_DISCOVERY_STRIDE = 7


class HeldActions:
    """Holds a policy's actions for several steps in half of the episodes, to reach more states."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)
        self._random = np.random.default_rng([seed, 1])
        self._hold = self._random.choice([0, 0, 0.7, 0.95])
        self._action = None

    def act(self, observation: Any) -> Any:
        if self._action is None or self._random.random() >= self._hold:
            self._action = self._policy.act(observation)
        return snapshot(self._action)


@dataclass(frozen=True, eq=False)
class StateRecording:
    """Steps of a simulator, each of which can be taken again.

    Attributes:
        columns: The observation's variables.
        snapshots, observations: The state and the observation before each step.
        outcomes: (steps, variables + 2): the next observation, the reward and `terminated`.
        episodes: The number of each step's episode.
        first_seed: Step i drew its random numbers from this seed plus i.
    """

    env: gym.Env
    store: StateStore
    columns: Columns
    snapshots: list[Snapshot]
    observations: np.ndarray
    actions: list[Any]
    outcomes: np.ndarray
    episodes: np.ndarray
    first_seed: int

    def __len__(self) -> int:
        return len(self.snapshots)

    @cached_property
    def outcome_names(self) -> tuple[str, ...]:
        """The name of each column of `outcomes`."""
        return (*self.columns.names, "reward", "terminated")

    @cached_property
    def elapsed(self) -> np.ndarray:
        """For each step, how many of its episode came before it."""
        return np.arange(len(self)) - np.searchsorted(self.episodes, self.episodes)

    @cached_property
    def remaining(self) -> np.ndarray:
        """For each step, how many of its episode were recorded from it on."""
        return np.searchsorted(self.episodes, self.episodes, side="right") - np.arange(len(self))

    def is_fixed_at_reset(self, values: np.ndarray) -> np.ndarray:
        """For each column of (steps, ...), whether it stays the same throughout each episode."""
        return np.asarray((values == values[np.arange(len(self)) - self.elapsed]).all(axis=0))

    @cached_property
    def action_numbers(self) -> np.ndarray:
        """(steps, columns): the actions, with categories one-hot."""
        return np.array(list(map(action_columns(self.env).encode, self.actions)))


def record_states(
    env: gym.Env, policy: Policy, extra: list[Holder], *, steps: int, seed: int, seconds: float
) -> StateRecording:
    """Find where a simulator keeps its state, and record its steps. Nothing is restored yet.

    Args:
        env: The simulator.
        policy: Chooses the actions.
        extra: Holders to save besides those that are found.
        steps: How many steps to record.
        seed: Fixes the resets, the actions and each step's random numbers.
        seconds: The CPU time after which to make do with fewer steps.
    """
    rng = np.random.default_rng(seed)
    deadline = time.process_time() + seconds
    store = discover(env, partial(_visit, env, policy, rng, time.process_time() + seconds / 4))
    store.holders += extra
    columns, first_seed = observation_columns(env), int(rng.integers(2**31))
    snapshots: list[Snapshot] = []
    rows: list[tuple[np.ndarray, Any, np.ndarray, int]] = []
    episode, short_steps, size = 0, 0, 0

    def is_full() -> bool:
        spent = size > _MOST_BYTES or time.process_time() > deadline
        return len(rows) >= steps or (spent and len(rows) > 0)

    while not is_full():
        is_short = short_steps < len(rows) / 4
        observation = _begin(env, policy, rng)
        for _ in range(_SHORT_EPISODE if is_short else steps // 4):
            seen = columns.flatten(observation)
            require_finite(seen, columns.names, len(rows))
            action = snapshot(policy.act(observation))
            snapshots.append(store.save())
            store.reseed(snapshots[-1], first_seed + len(rows))
            observation, reward, terminated, truncated, _ = env.step(snapshot(action))
            ending = finite_reward(reward, len(rows)), bool(terminated)
            rows.append((seen, action, np.append(columns.flatten(observation), ending), episode))
            short_steps, size = short_steps + is_short, size + len(snapshots[-1].data)
            if terminated or truncated or is_full():
                break
        require_finite(columns.flatten(observation), columns.names, len(rows))
        episode += 1
    if episode < 2:
        raise InputError("The budget ran out within the first episode. Raise `budget`.")
    observations, actions, outcomes, episodes = zip(*rows, strict=True)
    return StateRecording(
        env=env,
        store=store,
        columns=columns,
        snapshots=snapshots,
        observations=np.array(observations),
        actions=list(actions),
        outcomes=np.array(outcomes),
        episodes=np.array(episodes),
        first_seed=first_seed,
    )


def _begin(env: gym.Env, policy: Policy, rng: np.random.Generator) -> Any:
    env_seed, policy_seed, global_seed = rng.integers(2**31, size=3).tolist()
    seed_global_generators(global_seed)
    policy.reset(policy_seed)
    return env.reset(seed=env_seed)[0]


def _visit(
    env: gym.Env, policy: Policy, rng: np.random.Generator, deadline: float
) -> Iterator[None]:
    """Drive some episodes, and pause after each reset and then now and again."""
    steps = iter(range(_DISCOVERY_STEPS))
    for episode, _ in enumerate(steps):
        observation = _begin(env, policy, rng)
        yield
        for step in islice(
            steps, _DISCOVERY_STEPS // 2 if episode == 0 else _DISCOVERY_STEPS // 16
        ):
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
            if terminated or truncated or (episode > 0 and time.process_time() > deadline):
                break
            if step % _DISCOVERY_STRIDE == 0:
                yield
        yield
        if episode > 0 and time.process_time() > deadline:
            return
