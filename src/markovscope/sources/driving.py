"""Gather steps from a user's environment, with whatever they give as a policy."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from pydantic import Field, NonNegativeInt

from markovscope.agents.given_policy import read_policy
from markovscope.agents.recorder import Recorder, Recording
from markovscope.agents.rollouts import record, record_batch
from markovscope.data.trajectories import Trajectories
from markovscope.environments.batches import Batch, is_sb3_vec_env, layers, local_copies
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.errors import InputError
from markovscope.settings import validated

MOST_STEPS = 2_000_000
# Keeps the later rollouts of one seed apart from the first rollouts of its neighbours.
_SEED_STRIDE = 1_000_003
# Shorter runs would never show what happens late in an episode, so not all copies may be recorded.
_FEWEST_STEPS_A_COPY = 500


class Driver:
    """Drives an environment or a vector environment, and keeps the steps gathered so far.

    Args:
        env: The environment. It is reset and stepped, but not closed.
        policy: As `read_policy` takes it.
        seed: Fixes the environment and the policy.

    Attributes:
        name: The environment and the policy, in words.
        single: The environment, or a stand-in with the spaces and names of one copy.
        policies: One for each copy.
        warnings: What the user should know about how the policy is driven.
    """

    def __init__(self, env: Any, policy: Any, seed: int) -> None:
        statistics = None
        if is_sb3_vec_env(env, "VecNormalize"):  # record raw values, whose scale does not drift
            statistics, env = env, env.venv
        self._env, self._seed = env, validated("seed", seed, NonNegativeInt)
        self._batch = None if isinstance(env, gym.Env) else Batch.of(env)
        normalized = any(is_sb3_vec_env(layer, "VecNormalize") for layer in layers(env))
        self.single = self._batch.one_copy() if self._batch else env
        given = read_policy(policy, self.single, statistics=statistics, normalized=normalized)
        self.policies = [given.make(masks) for masks in self._masks(required=given.needs_masks)]
        self.warnings = given.warnings
        self.name = f"{_name_of(env)} under {given.name}"
        self._parts: list[Recording] = []

    def gather(self, total: int) -> Trajectories:
        """The steps so far, and new episodes up to `total` steps."""
        seen, done = observation_columns(self.single), action_columns(self.single)
        return self.recording(total, lambda: Recorder(seen, done)).trajectories

    def recording(self, total: int, recorder: Callable[[], Recorder]) -> Recording:
        """`gather`, with recorders of the caller's, which can keep images and encodings."""
        total = validated("steps", total, Annotated[int, Field(ge=1, le=MOST_STEPS)])
        missing = total - sum(part.trajectories.steps for part in self._parts)
        seed = self._seed + _SEED_STRIDE * len(self._parts)
        with self.errors_explained(), self._left_as_found():
            self._parts.append(self._record(missing, seed, recorder))
        return Recording.concatenate(self._parts)

    @contextmanager
    def errors_explained(self) -> Iterator[None]:
        """Turn whatever the environment or the policy raises into an `InputError`."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # the user's code, which may raise anything
            raise InputError(
                f"Driving {self.name} failed. {type(error).__name__}: {error}. Check that the "
                "environment follows Gymnasium's API, and that the actions lie in "
                f"{self.single.action_space}."
            ) from error

    def _record(self, steps: int, seed: int, recorder: Callable[[], Recorder]) -> Recording:
        if self._batch is None:
            return record(self._env, self.policies[0], recorder(), steps=steps, seed=seed)
        copies = min(self._batch.size, math.ceil(steps / _FEWEST_STEPS_A_COPY))
        recorders = [recorder() for _ in range(copies)]
        return record_batch(self._batch, self.policies, recorders, steps=steps, seed=seed)

    def _masks(self, *, required: bool) -> Sequence[Callable[[], np.ndarray] | None]:
        """For each copy, the function that says which actions are allowed, if there is one."""
        batch = self._batch
        copies = local_copies(self._env) if batch else [self._env]
        if copies and all(copy.has_wrapper_attr("action_masks") for copy in copies):
            masks = [copy.get_wrapper_attr("action_masks") for copy in copies]
            if all(map(callable, masks)):
                return masks
        if required and batch and not copies:
            return [partial(batch.action_mask, index) for index in range(batch.size)]
        if required:
            raise InputError(
                "MaskablePPO needs the environment's `action_masks` method. Wrap the environment "
                "in sb3_contrib.common.wrappers.ActionMasker, as in training."
            )
        return [None] * (batch.size if batch else 1)

    @contextmanager
    def _left_as_found(self) -> Iterator[None]:
        """Put back the random generators that seeding replaces, and freeze running statistics."""
        parts = [layer for env in (self._env, *local_copies(self._env)) for layer in layers(env)]
        with ExitStack() as restore:
            for part in parts:
                for name in ("_np_random", "_np_random_seed"):
                    if part is part.unwrapped and hasattr(part, name):
                        restore.callback(setattr, part, name, getattr(part, name))
                # A scale that drifts is hidden state, and the user's statistics must not change.
                switch = (
                    "training" if is_sb3_vec_env(part, "VecNormalize") else "update_running_mean"
                )
                if switch == "training" or hasattr(type(part), switch):
                    restore.callback(setattr, part, switch, getattr(part, switch))
                    setattr(part, switch, False)
            yield


def _name_of(env: Any) -> str:
    single = isinstance(env, gym.Env)
    core = (env if single else (*local_copies(env), env)[0]).unwrapped
    spec = getattr(core, "spec", None)
    name = spec.id if spec else type(core).__name__
    return name if single else f"{name} × {env.num_envs}"
