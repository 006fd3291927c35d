"""Vector environments and buffers, on an environment whose every step is known."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from markovscope import InputError, check
from markovscope.data.logs.roles import Roles
from markovscope.environments.batches import Batch
from markovscope.sources.opening import open_source


class Walk(gym.Env):
    """Steps right by its action. It terminates at 4, and is truncated after 6 steps."""

    observation_names = ("place", "time")
    observation_space = spaces.Box(0, 9, (2,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.float32([self.np_random.integers(2), 0])
        return self.state, {}

    def step(self, action):
        self.state = self.state + np.float32([action, 1])
        return self.state, float(self.state[0]), self.state[0] == 4, self.state[1] == 6, {}


VECTORS = {
    **{m.name: lambda m=m: SyncVectorEnv([Walk] * 3, autoreset_mode=m) for m in AutoresetMode},
    "VecEnv": lambda: DummyVecEnv([Walk] * 3),
}


def steps_of(source, steps=None, policy=None):
    with open_source(source, Roles(), policy=policy, steps=steps, env_steps=1, seed=0) as data:
        return data.trajectories


def assert_walks(steps, *, whole_episodes=True):
    windows = steps.windows(0)
    now, after = windows.observations(), windows.next_observations()
    assert len(windows) == steps.steps
    np.testing.assert_array_equal(after - now, np.c_[windows.actions(), np.ones(len(now))])
    if whole_episodes:
        np.testing.assert_array_equal(windows.rewards()[:, 0], after[:, 0])
        np.testing.assert_array_equal(steps.terminated[windows.rows], after[:, 0] == 4)
        assert steps.terminated.any()


@pytest.mark.parametrize("kind", VECTORS)
def test_every_step_of_a_vector_environment_is_one_that_a_copy_took(kind):
    steps = steps_of(VECTORS[kind](), 1_501)
    assert (steps.steps, steps.observation_names) == (1_501, ("place", "time"))
    assert not steps.column("time")[steps.starts].any()
    assert_walks(steps)


def test_each_copy_has_a_policy_of_its_own():
    class Alternates:
        def reset(self, seed):
            self.action = 0

        def act(self, observation):
            self.action = 1 - self.action
            return self.action

    windows = steps_of(VECTORS["NEXT_STEP"](), 1_500, Alternates()).windows(0)
    np.testing.assert_array_equal(windows.actions()[:, 0], 1 - windows.observations()[:, 1] % 2)


def test_vec_normalize_is_read_raw_and_keeps_its_statistics():
    envs = VecNormalize(VECTORS["VecEnv"]())
    assert_walks(steps_of(envs, 100))
    assert envs.training
    assert not envs.obs_rms.mean.any()


def test_running_statistics_stand_still():
    env = gym.wrappers.NormalizeObservation(Walk())
    assert set(steps_of(env, 100).column("time").round(3)) == set(range(7))
    assert env.update_running_mean


@pytest.fixture(scope="module")
def result():
    found = check(Walk, steps=40, lags=1)
    return replace(found, history=(("place", 2), ("action", 1)), history_scales={"place": 0.5})


@pytest.mark.parametrize("kind", VECTORS)
def test_a_fixed_vector_environment_equals_a_vector_of_fixed_environments(kind, result):
    copies = [result.fix(Walk)] * 3
    ours = Batch.of(result.fix(VECTORS[kind]()))
    theirs = Batch.of(
        DummyVecEnv(copies)
        if kind == "VecEnv"
        else SyncVectorEnv(copies, autoreset_mode=AutoresetMode[kind])
    )
    assert ours.observation_space == theirs.observation_space
    np.testing.assert_equal(ours.reset(1), theirs.reset(1))
    for actions in np.random.default_rng(0).integers(2, size=(30, 3)):
        np.testing.assert_equal(ours.step(list(actions)), theirs.step(list(actions)))
    assert "place_lag2" in steps_of(ours.envs, 10).names


def test_the_fix_goes_inside_vec_normalize(result):
    fixed = result.fix(VecNormalize(VECTORS["VecEnv"](), clip_obs=3))
    assert (type(fixed), fixed.clip_obs, fixed.reset().shape) == (VecNormalize, 3, (3, 7))


@pytest.mark.filterwarnings("ignore:The last trajectory")
@pytest.mark.parametrize("shared_memory", [False, True])
def test_a_replay_buffer_that_has_wrapped_around_is_read_in_order(shared_memory):
    model = DQN(
        "MlpPolicy",
        DummyVecEnv([Walk] * 2),
        buffer_size=200,
        learning_starts=999,
        optimize_memory_usage=shared_memory,
        replay_buffer_kwargs={"handle_timeout_termination": not shared_memory},
        seed=0,
    )
    with pytest.raises(InputError, match="is empty"):
        check(model.replay_buffer)
    model.learn(152).learn(152)  # the second call resets in the middle of an episode
    steps = steps_of(model.replay_buffer)
    assert_walks(steps, whole_episodes=not shared_memory)
    assert steps.steps == 200 or (shared_memory and steps.steps > 150)


def test_a_rollout_buffer_is_read_after_training_has_flattened_it():
    model = PPO("MlpPolicy", DummyVecEnv([Walk] * 2), n_steps=64, n_epochs=1, seed=0).learn(1)
    steps = steps_of(model.rollout_buffer)
    assert steps.steps > 90
    assert_walks(steps, whole_episodes=False)
    np.testing.assert_array_equal(
        steps.windows(0).rewards(), steps.windows(0).observations(-1)[:, :1]
    )
    with pytest.raises(InputError, match="This is a model"):
        check(model)
