import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from markovscope.environments.columns import Columns
from markovscope.environments.creation import make_env
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.errors import InputError
from markovscope.wrappers import DropDimensions, NameDimensions
from support.exact_envs import SPACES, Sampler


@pytest.mark.parametrize("name", SPACES)
def test_a_value_has_one_number_a_column_and_survives_one_hot_encoding(name):
    env = Sampler(SPACES[name])
    columns = observation_columns(env)
    vector = Columns.vector(columns.columns, np.float64)
    for seed in range(10):
        value = env.reset(seed=seed)[0]
        row = columns.flatten(value)
        assert row.dtype == np.float64
        assert all(c.low <= number <= c.high for c, number in zip(columns, row, strict=True))
        assert columns.encode(value) in vector.space
        assert np.array_equal(vector.flatten(columns.encode(value)), row)


def test_names_come_from_keys_and_never_clash_with_actions_or_the_reward():
    assert Columns.of(SPACES["dict"]).names == ("arm_angle_0", "arm_angle_1", "arm_closed", "gear")
    assert Columns.of(SPACES["tuple"]).names == ("obs_0", "obs_1", "obs_2")
    clashing = spaces.Dict(action=spaces.Discrete(2), reward=spaces.Discrete(2))
    assert Columns.of(clashing).names == ("obs_action", "obs_reward")
    assert Columns.of(clashing, "action").names == ("action_action", "action_reward")
    assert action_columns(make_env("Pendulum-v1")).names == ("action",)


def test_a_grids_cells_are_named_by_place_and_text_has_no_column():
    space = spaces.Dict(view=spaces.Box(0, 255, (7, 7, 3), np.uint8), mission=spaces.Text(9))
    columns, value = Columns.of(space), space.sample()
    assert len(columns) == 147
    assert columns.flatten(value)[columns.names.index("view_3_5_2")] == value["view"][3, 5, 2]


def test_a_dict_is_read_by_key_whatever_the_order_of_the_value():
    value = {"gear": 2, "arm": {"closed": [1], "angle": [0.5, -0.5]}}
    assert Columns.of(SPACES["dict"]).flatten(value).tolist() == [0.5, -0.5, 1, 2]


def test_names_pass_through_wrappers_that_keep_the_shape_only():
    env = gym.wrappers.NormalizeObservation(DropDimensions(make_env("Pendulum-v1"), 0))
    assert observation_columns(env).names == ("sin_theta", "angular_velocity")
    stacked = gym.wrappers.FrameStackObservation(env, 2)
    assert observation_columns(stacked).names == ("obs_0", "obs_1", "obs_2", "obs_3")


@pytest.mark.parametrize(("env_id", "joint"), [("Hopper-v5", "leg"), ("Ant-v5", "hip_2")])
def test_mujoco_names_point_at_the_simulators_own_joints(env_id, joint):
    pytest.importorskip("mujoco")
    env = make_env(env_id)
    seen = dict(zip(observation_columns(env).names, env.reset(seed=0)[0], strict=True))
    state = env.unwrapped.data.joint(f"{joint}_joint" if joint == "leg" else joint)
    assert (seen[f"{joint}_position"], seen[f"{joint}_velocity"]) == (state.qpos[0], state.qvel[0])


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(0, 255, (64, 64, 3), dtype=np.uint8), "image"),
        (spaces.Dict(camera=spaces.Box(0, 1, (84, 84))), "image"),
        (spaces.Text(5), "no fixed columns"),
        (spaces.Discrete(10**12), "limit"),
        (spaces.Dict(), "no variable"),
    ],
)
def test_unsupported_spaces_are_refused(space, message):
    with pytest.raises(InputError, match=message):
        Columns.of(space)


@pytest.mark.parametrize(
    ("names", "message"), [(["x"], "2 names"), ("xy", "2 names"), (["x", "x"], "More than one")]
)
def test_bad_names_are_refused(names, message):
    with pytest.raises(InputError, match=message):
        NameDimensions(make_env("MountainCar-v0"), names)


def test_names_of_the_wrong_number_are_not_dropped_in_silence():
    env = make_env("Pendulum-v1")
    env.unwrapped.observation_names = ["angle", "speed"]
    with pytest.warns(UserWarning, match="2 names, and the observation has 3 variables"):
        assert observation_columns(env).names == ("obs_0", "obs_1", "obs_2")
