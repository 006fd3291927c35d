"""Policies as users have them."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from markovscope import InputError
from markovscope.sources.driving import Driver
from support.exact_envs import Counter


def drive(env, policy, steps=20):
    windows = Driver(env, policy, seed=0).gather(steps).windows(0)
    return windows.observations().astype(np.float32), windows.actions()


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1"])
def test_a_module_and_a_function_of_tensors_act_alike(env_id):
    env = gym.make(env_id)
    layer = torch.nn.Linear(*env.observation_space.shape, spaces.flatdim(env.action_space))
    module = torch.nn.Sequential(layer, torch.nn.Dropout())
    for policy in (module, lambda seen: layer(torch.as_tensor(seen))):
        seen, actions = drive(env, policy)
        outputs = layer(torch.as_tensor(seen)).detach().numpy()
        expected = outputs.argmax(axis=1)[:, None] if env_id == "CartPole-v1" else outputs
        np.testing.assert_allclose(actions, expected, atol=1e-5)
    assert module[1].training


def test_a_normalised_policy_acts_as_in_training_or_says_that_it_does_not(tmp_path):
    envs = VecNormalize(DummyVecEnv([lambda: gym.make("Pendulum-v1")]))
    model = PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(1)
    saved, statistics = tmp_path / "model.zip", tmp_path / "run" / "statistics.pkl"
    model.save(saved)
    env = gym.make("Pendulum-v1")
    assert "trained under VecNormalize" in Driver(env, saved, 0).warnings[0]
    statistics.parent.mkdir()
    envs.save(statistics)
    assert str(statistics) in Driver(env, saved, 0).warnings[0]
    for source, policy in [(env, model), (env, (saved, statistics)), (envs, saved)]:
        assert not Driver(source, policy, 0).warnings
        seen, actions = drive(source, policy)
        expected = model.predict(envs.normalize_obs(seen), deterministic=True)[0]
        np.testing.assert_allclose(actions, expected, atol=1e-6)
    with pytest.raises(InputError, match="holds no VecNormalize"):
        drive(env, (saved, saved))
    with pytest.raises(InputError, match="statistics are for"):
        drive(gym.make("CartPole-v1"), (lambda seen: 0, statistics))


def test_an_off_policy_model_is_not_taken_for_a_normalised_one(tmp_path):
    DQN("MlpPolicy", "CartPole-v1", buffer_size=99).learn(10).save(tmp_path / "dqn")
    assert not Driver(gym.make("CartPole-v1"), tmp_path / "dqn", 0).warnings


class Masked(Counter):
    def __init__(self):
        super().__init__(action_space=spaces.Discrete(5))

    def action_masks(self):
        return np.arange(5) == self.state[0] % 5


def test_only_allowed_actions_are_taken(tmp_path):
    MaskablePPO("MlpPolicy", Masked(), seed=0).save(tmp_path / "model")
    for policy in (tmp_path / "model", None):
        for env in (Masked(), DummyVecEnv([Masked] * 2)):
            seen, actions = drive(env, policy)
            np.testing.assert_array_equal(actions[:, 0], seen[:, 0] % 5)
    with pytest.raises(InputError, match="ActionMasker"):
        drive(Counter(action_space=spaces.Discrete(5)), tmp_path / "model")


def test_a_model_with_hindsight_replay_loads(tmp_path):
    env = BitFlippingEnv(4)
    model = DQN("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, buffer_size=99)
    model.save(tmp_path / "her")
    np.testing.assert_array_equal(drive(env, tmp_path / "her")[1], drive(env, model)[1])


def test_a_model_of_other_action_bounds_is_refused():
    model = PPO("MlpPolicy", gym.wrappers.RescaleAction(gym.make("Pendulum-v1"), -1, 1))
    with pytest.raises(InputError, match="RescaleAction"):
        drive(gym.make("Pendulum-v1"), model)
