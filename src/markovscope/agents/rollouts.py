"""Run a policy in an environment, to record its steps or to score it."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.agents.encoding import describe, encoded_width
from markovscope.agents.policies import Policy
from markovscope.agents.recorder import Recorder, Recording, finite_reward, require_finite
from markovscope.data.trajectories import Trajectories
from markovscope.environments.batches import Batch
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.errors import InputError

LONGEST_EVALUATION = 10_000


def roll_out(env: gym.Env, policy: Policy, *, steps: int, seed: int) -> Trajectories:
    """Record `steps` steps, and each episode's final observation.

    >>> from markovscope.agents.policies import RandomPolicy
    >>> env = gym.make("Pendulum-v1")
    >>> roll_out(env, RandomPolicy(env.action_space), steps=500, seed=0)
    <Trajectories: 500 steps in 3 episodes of ('cos_theta', 'sin_theta', 'angular_velocity', ...)>
    """
    recorder = Recorder(observation_columns(env), action_columns(env))
    return record(env, policy, recorder, steps=steps, seed=seed).trajectories


def record(env: gym.Env, policy: Policy, recorder: Recorder, *, steps: int, seed: int) -> Recording:
    """`roll_out` with a recorder of the caller's, which can keep images and encodings."""
    if steps < 1:
        raise InputError(f"Cannot roll out {steps} steps. Ask for at least 1.")
    episodes = _episodes(env, policy, seed)
    while recorder.steps < steps:
        observation, over = next(episodes), False
        recorder.begin(observation)
        while not over and recorder.steps < steps:
            action = _act(policy, observation, recorder.steps)
            recorder.act(action)
            observation, reward, terminated, truncated, _ = env.step(action)
            recorder.arrive(observation, reward, terminated)
            over = terminated or truncated
    return recorder.finish()


def record_batch(
    batch: Batch,
    policies: Sequence[Policy],
    recorders: Sequence[Recorder],
    *,
    steps: int,
    seed: int,
) -> Recording:
    """Record `steps` steps of a vector environment, one copy's after another's.

    Args:
        batch: The environment.
        policies: One for each copy, since a policy may remember its episode.
        recorders: One for each of the first copies, which share the steps evenly.
        steps: How many steps to record in all.
        seed: Fixes the copies and the policies.
    """
    require_same_spaces(batch, policies[0])
    shares = [len(range(index, steps, len(recorders))) for index in range(len(recorders))]
    unfinished = dict(enumerate(recorders))
    seeds = policy_seeds(seed)
    observations = batch.reset(seed)

    def begin(index: int, observation: Any) -> None:
        observations[index] = observation
        policies[index].reset(next(seeds))
        if index in unfinished:
            recorders[index].begin(observation)

    for index, observation in enumerate(observations):
        begin(index, observation)
    actions: list[Any] = [None] * batch.size
    awaits_reset = [False] * batch.size
    while unfinished:
        step = sum(recorder.steps for recorder in recorders)
        for index, policy in enumerate(policies):
            if not awaits_reset[index]:  # or else the copy ignores its action
                actions[index] = _act(policy, observations[index], step)
                if index in unfinished:
                    recorders[index].act(actions[index])
        for index, (transition, first) in enumerate(batch.step(actions)):
            if transition is not None:
                observations[index], reward, terminated, truncated = transition
                awaits_reset[index] = terminated or truncated
                if index in unfinished:
                    recorders[index].arrive(observations[index], reward, terminated)
                    if recorders[index].steps == shares[index]:
                        del unfinished[index]
            if first is not None:
                awaits_reset[index] = False
                begin(index, first)
    return Recording.concatenate([recorder.finish() for recorder in recorders])


def evaluate(
    env: gym.Env, policy: Policy, *, episodes: int, seed: int, longest: int = LONGEST_EVALUATION
) -> np.ndarray:
    """The return of each of `episodes` episodes. One that reaches `longest` steps is cut there."""
    seen = observation_columns(env)
    returns, step = np.zeros(episodes), 0
    for episode, observation in zip(range(episodes), _episodes(env, policy, seed), strict=False):
        total = 0.0
        for _ in range(longest):
            require_finite(seen.flatten(observation), seen.names, step)
            observation, reward, terminated, truncated, _info = env.step(
                _act(policy, observation, step)
            )
            step += 1
            total += finite_reward(reward, step)
            if terminated or truncated:
                break
        returns[episode] = total
    return returns


def _act(policy: Policy, observation: Any, step: int) -> Any:
    try:
        return policy.act(observation)
    except InputError:
        raise
    except Exception as error:  # the user's code, which may raise anything
        raise InputError(
            f"The policy failed at step {step}. {type(error).__name__}: {error}. It is given one "
            "observation, as the environment returns it, and must return one action."
        ) from error


def _episodes(env: gym.Env, policy: Policy, seed: int) -> Iterator[Any]:
    """Begin one episode after another, and yield its first observation."""
    require_same_spaces(env, policy)
    env_seed: int | None = seed
    for policy_seed in policy_seeds(seed):
        policy.reset(policy_seed)
        yield env.reset(seed=env_seed)[0]
        env_seed = None


def policy_seeds(seed: int) -> Iterator[int]:
    """A stream for the policy alone, so that its actions do not repeat the environment's draws."""
    random = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
    while True:
        yield int(random.integers(2**31))


def require_same_spaces(env: gym.Env | Batch, policy: Any) -> None:
    """Trained policies know their spaces, so a model from another environment is refused."""
    if None in (getattr(policy, "observations", None), getattr(policy, "action_space", None)):
        return
    if policy.observations != (given := describe(env.observation_space)):
        raise InputError(
            f"The model takes {encoded_width(policy.observations)} inputs, but this environment's "
            f"observations give {encoded_width(given)}, or lay them out differently. "
            "Use the environment and wrappers that it was trained on."
        )
    ours, theirs = policy.action_space, env.action_space
    if ours.shape != theirs.shape or gym.spaces.flatdim(ours) != gym.spaces.flatdim(theirs):
        raise InputError(
            f"The model acts in {ours}, but this environment takes {theirs}. "
            "Use the environment that it was trained on."
        )
    if isinstance(ours, spaces.Box) and isinstance(theirs, spaces.Box):
        same = np.allclose([ours.low, ours.high], [theirs.low, theirs.high])
        if theirs.is_bounded() and not same:  # ClipAction takes anything
            raise InputError(
                f"The model acts in {ours}, but this environment takes {theirs}. If it was trained "
                "on rescaled actions, wrap the environment in gymnasium.wrappers.RescaleAction too."
            )
