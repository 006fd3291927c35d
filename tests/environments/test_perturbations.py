import json
import pickle
import re
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from markovscope.environments.creation import make_env
from markovscope.environments.naming import observation_columns
from markovscope.environments.perturbations import KINDS, Composed, Drop, Gaussian, from_dict
from markovscope.errors import InputError
from support.exact_envs import SPACES, Counter, Sampler, observe

pytestmark = pytest.mark.filterwarnings("ignore:.*WARN.*")  # check_env's advice on bounds

FIELDS = {
    "baseline": {},
    "gaussian": {"dimensions": [0], "variance": 0.5, "mean": -1},
    "ar": {"dimensions": [0, 2], "coefficients": [0.5, -0.25]},
    "ar_order": {"dimensions": [1], "order": 3},
    "drop": {"dimensions": [0]},
    "observation_delay": {"steps": 2},
    "action_delay": {"steps": 2},
    "action_noise": {"variance": 0.1, "coefficients": [0.9]},
    "sticky_actions": {"probability": 0.5},
    "packet_loss": {"probability": 0.5},
    "stuck": {"dimensions": [0], "probability": 0.3, "duration": 2},
    "drift": {"dimensions": [1], "sigma": 0.1},
    "quantise": {"dimensions": [], "step": 0.6},
    "white_noise_channels": {"count": 2},
    "mute": {"dimensions": [0], "after": 0},
    "composed": {
        "parts": [
            {"kind": "drop", "dimensions": [0]},
            {"kind": "gaussian", "dimensions": [0], "variance": 1},
        ]
    },
}


def example(kind):
    return from_dict({"kind": kind, **FIELDS[kind]})


def test_every_kind_has_an_example():
    assert list(FIELDS) == list(KINDS)


@pytest.mark.parametrize("kind", FIELDS)
def test_passes_gymnasiums_checker_and_can_be_rebuilt_from_its_spec(kind):
    env = example(kind).wrap(make_env("Pendulum-v1"))
    check_env(env, skip_render_check=True)
    assert np.array_equal(observe(gym.make(env.spec), 9, action=1), observe(env, 9, action=1))


@pytest.mark.parametrize("kind", FIELDS)
def test_leaves_the_environments_own_array_and_random_stream_alone(kind):
    env = example(kind).wrap(Counter())
    observe(env, 9)
    assert env.unwrapped.state.tolist() == [10, 10, 10]
    assert env.unwrapped.np_random.random() == np.random.default_rng(0).random()


@pytest.mark.parametrize("kind", FIELDS)
def test_a_copy_made_mid_episode_goes_on_alike(kind):
    env = example(kind).wrap(make_env("Pendulum-v1"))
    observe(env, 3)
    copies = [deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    paths = [[copy.step(np.ones(1))[0].tolist() for _ in range(70)] for copy in copies]
    assert paths[0] == paths[1] == paths[2]


@pytest.mark.parametrize("kind", FIELDS)
def test_round_trips_through_json(kind):
    perturbation = example(kind)
    again = from_dict(json.loads(json.dumps(perturbation.to_dict())))
    assert {again} == {perturbation}
    assert "{" not in perturbation.label


@pytest.mark.parametrize("space", ["grid", "multi_discrete", "multi_binary", "tuple", "dict"])
@pytest.mark.parametrize(
    "kind", ["drop", "observation_delay", "packet_loss", "stuck", "white_noise_channels", "mute"]
)
def test_structured_observations_keep_their_names_and_categories(kind, space):
    plain = Sampler(SPACES[space])
    env = example(kind).wrap(plain)
    check_env(env, skip_render_check=True)
    before, after = observation_columns(plain), observation_columns(env)
    name = before.names[-1]
    assert after.categories.get(name) == before.categories.get(name)
    seen = after.flatten(env.reset(seed=1)[0])
    assert seen[after.names.index(name)] == before.flatten(plain.last)[-1]


def test_names_are_stable_because_they_are_folders_of_results():
    assert [example(kind).name for kind in ("baseline", "gaussian", "ar", "composed")] == [
        "baseline",
        "gaussian-0-variance_0.5-mean_-1",
        "ar-0+2-coefficients_0.5_-0.25",
        "drop-0--gaussian-0-variance_1",
    ]
    assert Gaussian(("x",), 1).name == Gaussian(["x"], np.float32(1), -0.0).name


NAMES = st.sampled_from(["a", "b", "a+b", "a_b", "a b", "../a", "all", "0", 0, "é", "x" * 200])
GAUSSIANS = st.builds(Gaussian, st.lists(NAMES, max_size=2), st.sampled_from([0.1, 0.1 + 1e-12]))


@settings(max_examples=50)
@given(st.lists(GAUSSIANS, min_size=10, max_size=30))
def test_names_are_unique_and_safe_in_paths(perturbations):
    names = {perturbation.name for perturbation in perturbations}
    assert len(names) == len(set(perturbations))
    assert all(re.fullmatch(r"[\w.+-]{1,120}", name, re.ASCII) for name in names)


def test_indices_become_names_as_each_part_sees_them():
    named = example("composed").named_for(make_env("CartPole-v1"))
    assert named == Composed((Drop(("cart_position",)), Gaussian(("cart_velocity",), 1)))


def test_a_sensor_muted_in_training_is_muted_from_the_start_of_rollouts():
    mute = {"kind": "mute", "dimensions": ["b"], "after": 500}
    composed = from_dict({"kind": "composed", "parts": [mute, example("drop").to_dict()]})
    assert observe(composed.for_rollouts().wrap(Counter()), 1).tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kind": "gausian"}, "Did you mean 'gaussian'"),
        ({"variance": 1}, "with a 'kind'"),
        ({"kind": "gaussian"}, "needs a value for 'variance'"),
        ({"kind": "gaussian", "varience": 1}, "Did you mean 'variance'"),
        ({"kind": "gaussian", "variance": -1}, "variance is -1. Give a number of at least 0"),
        ({"kind": "gaussian", "variance": float("nan")}, "variance is nan"),
        ({"kind": "gaussian", "variance": True}, "variance is True"),
        ({"kind": "gaussian", "variance": 1, "dimensions": "pole_angel"}, "mean 'pole_angle'"),
        ({"kind": "gaussian", "variance": 1, "dimensions": [4]}, r"to 3 \(pole_angular_vel"),
        ({"kind": "gaussian", "variance": 1, "dimensions": [2, "pole_angle"]}, "twice"),
        ({"kind": "gaussian", "variance": 1, "dimensions": [1.5]}, "dimension is 1.5"),
        ({"kind": "ar", "coefficients": []}, "needs a coefficient"),
        ({"kind": "ar", "coefficients": [0.9, 0.3]}, "explosive"),
        ({"kind": "action_delay", "steps": 1.5}, "whole number"),
        ({"kind": "action_noise", "variance": 1}, "sticky_actions"),
        ({"kind": "packet_loss", "probability": 30}, "a number from 0 to 1"),
        ({"kind": "quantise", "step": 0}, "step is 0"),
        ({"kind": "drop"}, "nothing to observe"),
        ({"kind": "composed", "parts": []}, "at least two"),
    ],
)
def test_bad_values_are_named_with_a_remedy(values, message):
    with pytest.raises(InputError, match=message):
        from_dict(values).wrap(make_env("CartPole-v1"))


def test_noise_on_a_category_is_refused():
    with pytest.raises(InputError, match="'gear' is a category"):
        Gaussian(("gear",), 1).wrap(Sampler(SPACES["dict"]))
