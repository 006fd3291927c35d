"""The environments and learners to compare."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np

from markovscope.agents.agent import Agent
from markovscope.agents.ppo_settings import PPO_DEFAULTS
from markovscope.diagnosis.result import CheckResult
from markovscope.environments.columns import Column
from markovscope.environments.history import History
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.wrapped_copies import Wrap
from markovscope.environments.wrappers.base import SensorFault
from markovscope.payoffs.training.survey import EnvFactory, survey
from markovscope.phrases import count

# Stable-Baselines3's defaults need about three times the steps on small tasks.
DEFAULT_PPO = {
    "n_steps": 512,
    "batch_size": 128,
    "learning_rate": 1e-3,
    "gamma": 0.98,
    "gae_lambda": 0.9,
}
# Chosen on CartPole and Pendulum without velocities, where the LSTM did best with a learning rate
# and a clip range that both fall to 0. config/fixes.yaml trains these settings too.
LSTM_ENVS = 16
LSTM_PPO = {
    "normalize": True,
    "n_steps": 64,
    "batch_size": 128,
    "n_epochs": 8,
    "learning_rate": "lin_3e-3",
    "clip_range": "lin_0.2",
    "gae_lambda": 0.8,
}
LSTM_HEAD = {"net_arch": [64], "activation_fn": "ReLU", "ortho_init": False}
LSTM_UNITS = 64


@dataclass(frozen=True)
class Design:
    """How to train an arm.

    Attributes:
        placebo: For a remedy, the arm that has its form and no memory.
        history: What a remedy adds to the observation.
    """

    description: str
    make_env: EnvFactory
    agent: Agent
    placebo: str | None = None
    history: History = field(default_factory=History)


class Placebo(SensorFault):
    """Append a row of `values`, drawn afresh at every step: more inputs, and no information."""

    def __init__(self, env: gym.Env, values: np.ndarray) -> None:
        super().__init__(env, ())
        added = [Column(f"placebo_{index}") for index in range(values.shape[1])]
        self._observe([*self.observation_columns, *added])
        self._values = values.astype(self._dtype)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, followed by a random row."""
        row = int(self._random.random() * len(self._values))
        return np.concatenate([observation, self._values[row]])


def feedforward_arms(
    make_env: EnvFactory, agent: Agent, check: CheckResult, frames: int, seed: int
) -> dict[str, Design]:
    """The environment as it is, its remedies from the narrowest, and a placebo.

    The placebo's inputs are the fix's own or, with no fix, the stack's, from unrelated steps.
    """
    with closing(make_env()) as env:
        histories = {
            "fix": History(check.history, (*check.history_scales.items(),), check.summaries),
            "frame_stack": History.frame_stack(env, frames),
        }
    labels = {"fix": "check's fix", "frame_stack": f"{frames} frames"}
    makers = {name: _wrapped(make_env, history.wrap) for name, history in histories.items()}
    present = _width(make_env)
    added = {name: _width(make) - present for name, make in makers.items()}
    arms = {"as_is": Design("as it is", make_env, agent)}
    for name in sorted(filter(added.get, added), key=added.__getitem__):
        description = f"{labels[name]} (+{count(added[name], 'input')})"
        arms[name] = Design(description, makers[name], agent, "placebo", histories[name])
    imitated = "fix" if added["fix"] else "frame_stack"
    description = f"placebo (+{count(added[imitated], 'input')})"
    arms["placebo"] = Design(description, _with_placebo(make_env, makers[imitated], seed), agent)
    return arms


def recurrent_arms(make_env: EnvFactory, agent: Agent, seed: int) -> dict[str, Design]:
    """An LSTM that sees the last action and reward, and as its placebo that learner without one.

    The placebo sees those of unrelated steps. Both take the discount of the user's agent.
    """
    with closing(make_env()) as env:
        last_step = History(tuple((name, 1) for name in (*action_columns(env).names, "reward")))
    settings = LSTM_PPO | {"gamma": agent.settings.get("gamma", PPO_DEFAULTS["gamma"])}
    memory = LSTM_HEAD | {"lstm_hidden_size": LSTM_UNITS}
    lstm, twin = (
        Agent(algorithm, settings | {"policy_kwargs": network}, n_envs=LSTM_ENVS)
        for algorithm, network in (("recurrent_ppo", memory), ("ppo", LSTM_HEAD))
    )
    informed = _wrapped(make_env, last_step.wrap)
    uninformed = _with_placebo(make_env, informed, seed)
    return {
        "recurrent": Design("an LSTM", informed, lstm, "recurrent_placebo", last_step),
        "recurrent_placebo": Design("its learner with no LSTM", uninformed, twin),
    }


def ceiling_arm(make_env: EnvFactory, agent: Agent, hidden: Sequence[str], reveal: Wrap) -> Design:
    """The environment with its hidden state shown. Memory cannot always recover as much."""
    return Design(f"ceiling: {', '.join(hidden)} shown", _wrapped(make_env, reveal), agent)


def _with_placebo(make_env: EnvFactory, imitated: EnvFactory, seed: int) -> EnvFactory:
    """The environment with the inputs that `imitated` adds to it, drawn from unrelated steps."""
    values = survey(imitated, seed).observations[:, _width(make_env) :]
    return _wrapped(make_env, lambda env: Placebo(env, values))


def _wrapped(make_env: EnvFactory, wrap: Wrap) -> EnvFactory:
    return lambda: wrap(make_env())


def _width(make_env: EnvFactory) -> int:
    with closing(make_env()) as env:
        return sum(column.width for column in observation_columns(env))
