from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from markovscope.data.trajectories import Trajectories
from markovscope.environments.creation import make_env
from markovscope.environments.history import AddHistory, History
from markovscope.environments.naming import NameDimensions, action_columns, observation_columns
from markovscope.errors import InputError
from support.exact_envs import SPACES, Counter, Sampler, observe

pytestmark = pytest.mark.filterwarnings("ignore:.*WARN.*")  # check_env's advice on bounds


def test_past_observations_actions_and_rewards_are_appended_and_forgotten_at_a_reset():
    env = AddHistory(Counter(), [("reward", 1), ("b", 2), ("action", 1)])
    assert env.observation_columns.names[3:] == ("b_lag1", "b_lag2", "action_lag1", "reward_lag1")
    for _ in range(2):
        assert observe(env, 3, action=7)[:, 2:].tolist() == [
            [1, 1, 1, 0, 0],
            [2, 1, 1, 7, 20],
            [3, 2, 1, 7, 30],
            [4, 3, 2, 7, 40],
        ]


def test_a_discrete_action_is_one_hot_and_none_before_the_first():
    env = AddHistory(Counter(action_space=spaces.Discrete(2, start=5)), [("action", 1)])
    seen = [env.reset()[0], env.step(6)[0], env.step(5)[0]]
    assert [row[3:].tolist() for row in seen] == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert env.observation_columns.categories == {"action_lag1": ("5", "6", "none")}


def test_a_past_category_is_none_until_the_episode_reaches_back_that_far():
    env = AddHistory(Sampler(spaces.Discrete(3)), [("obs_0", 2)])
    for seed in range(2):
        rows = np.array([env.observation_columns.flatten(v) for v in observe(env, 2, seed=seed)])
        first, second, _ = rows[:, 0]
        assert rows[:, 1:].tolist() == [[3, 3], [first, 3], [second, first]]


@pytest.mark.parametrize("name", SPACES)
def test_every_space_gives_a_flat_box_whose_columns_are_the_true_lags(name):
    plain = Sampler(SPACES[name], SPACES[name])
    observations, actions = observation_columns(plain), action_columns(plain)
    names = (*observations.names, *actions.names)
    env = AddHistory(plain, [(variable, 2) for variable in names])
    check_env(env, skip_render_check=True)
    assert len(env.observation_space.shape) == 1
    env.reset(seed=0)
    env.action_space.seed(0)
    past = []
    for _ in range(4):
        action = env.action_space.sample()
        past.append([*observations.flatten(plain.last), *actions.flatten(action)])
        seen = env.step(action)[0]
    columns = observation_columns(env)
    row = dict(zip(columns.names, columns.flatten(seen), strict=True))
    for lag in (1, 2):
        assert [row[f"{variable}_lag{lag}"] for variable in names] == pytest.approx(past[-lag])


def test_a_frame_stack_holds_what_gymnasiums_does():
    ours = History.frame_stack(make_env("Pendulum-v1"), 4).wrap(make_env("Pendulum-v1"))
    theirs = gym.wrappers.FrameStackObservation(make_env("Pendulum-v1"), 4)
    assert np.array_equal(np.sort(observe(ours, 6)), np.sort(observe(theirs, 6).reshape(7, 12)))


def test_scaled_changes_are_what_the_agent_sees_and_plain_lags_what_measures_see():
    terms = [("sin_theta", 2), ("action", 1)]
    plain = AddHistory(make_env("Pendulum-v1"), terms)
    scaled = AddHistory(make_env("Pendulum-v1"), terms, scales={"sin_theta": 0.05})
    check_env(scaled, skip_render_check=True)
    lags, changes = observe(plain, 9, action=1), observe(scaled, 9, action=1)
    assert changes[:, 3:5] == pytest.approx(-np.diff(lags[:, [1, 3, 4]]) / 0.05, abs=1e-5)
    columns = observation_columns(gym.wrappers.TimeLimit(scaled, 50))
    assert np.array([columns.flatten(row) for row in changes]) == pytest.approx(lags, abs=1e-6)
    assert np.array_equal(observe(gym.make(scaled.spec), 9, action=1), changes)


def test_scales_ignore_resets_constants_and_categories():
    log = Trajectories(
        [[0, 5, 0], [2, 5, 1], [100, 5, 0], [98, 5, 1]],
        starts=[1, 0, 1, 0],
        observation_names=["x", "constant", "gear"],
        categories={"gear": ["low", "high"]},
    )
    assert History([(name, 1) for name in log.names]).scaled_to(log).scales == (("x", 2),)


def test_a_copy_made_mid_episode_goes_on_alike():
    env = AddHistory(Counter(), [("a", 2)])
    observe(env, 2)
    assert deepcopy(env).step(np.ones(1))[0].tolist() == [4, 4, 4, 3, 2]


def test_a_second_fix_extends_the_first():
    first = AddHistory(Counter(), [("a", 1), ("b", 1)], scales={"a": 0.5})
    second = AddHistory(first, [("a_lag1", 1), ("b", 2)], scales={"a_lag1": 9})
    assert second.observation_columns.names[3:] == ("a_lag1", "a_lag2", "b_lag1", "b_lag2")
    assert observe(second, 3)[-1].tolist() == [4, 4, 4, 2, 2, 3, 2]


def test_no_history_leaves_the_environment_as_it_is():
    env = Counter()
    assert History(()).wrap(env) is env


@pytest.mark.parametrize(
    ("terms", "scales", "message"),
    [
        ([("rewad", 1)], None, "Did you mean 'reward'"),
        ([("a", 0)], None, "lag is 0. Give a whole number from 1"),
        ([("a", 10**9)], None, "from 1 to 1,000"),
        (["action"], None, r"\(variable, lag\)"),
        ([("action", 1)], {"action": 1}, "no numeric observation 'action'"),
        ([("a", 1)], {"a": 0}, "scale is 0"),
        ([("c", 2)], None, "'c_lag1' is already observed"),
    ],
)
def test_bad_terms_are_named(terms, scales, message):
    with pytest.raises(InputError, match=message):
        AddHistory(NameDimensions(Counter(), ["a", "c", "c_lag1"]), terms, scales=scales)
