from itertools import groupby

import numpy as np
import pytest

from markovscope import wrappers
from markovscope.environments.columns import Columns
from support.exact_envs import SPACES, Counter, observe


def test_a_delayed_dimension_holds_its_first_reading_and_forgets_at_a_reset():
    env = wrappers.ObservationDelay(Counter(), "b", steps=2)
    for _ in range(2):
        assert observe(env, 4).T.tolist() == [[1, 2, 3, 4, 5], [1, 1, 1, 2, 3], [1, 2, 3, 4, 5]]


def test_delayed_actions_survive_a_reused_buffer_and_do_not_cross_a_reset():
    env, action = wrappers.ActionDelay(Counter(), steps=2), np.zeros(1)
    for _ in range(2):
        env.reset()
        for _ in range(4):
            action += 1
            env.step(action)
    assert np.ravel(env.unwrapped.actions).tolist() == [0, 0, 1, 2, 0, 0, 5, 6]


@pytest.mark.parametrize("name", SPACES)
def test_any_action_can_be_delayed(name):
    env = wrappers.ActionDelay(Counter(action_space=SPACES[name]), steps=1)
    env.reset()
    env.action_space.seed(0)
    chosen = [env.action_space.sample() for _ in range(2)]
    for action in chosen:
        env.step(action)
    idle, late = env.unwrapped.actions
    flatten = Columns.of(env.action_space).flatten
    assert idle in env.action_space
    assert np.array_equal(flatten(late), flatten(chosen[0]))


def test_a_sticky_actuator_repeats_what_it_did_not_what_it_was_told():
    env = wrappers.StickyActions(Counter(), probability=0.25)
    env.reset(seed=0)
    for action in range(5000):
        env.step(action)
    done = np.array(env.unwrapped.actions)
    stuck = done != np.arange(5000)
    assert stuck.mean() == pytest.approx(0.25, abs=0.03)
    assert np.array_equal(done[stuck], np.roll(done, 1)[stuck])


def test_a_lost_packet_holds_all_its_dimensions_together():
    seen = observe(wrappers.PacketLoss(Counter(), ["a", "b"], probability=0.3), 5000)
    lost = seen[:, 0] != seen[:, 2]
    assert lost.mean() == pytest.approx(0.3, abs=0.03)
    assert np.array_equal(seen[:, 0], seen[:, 1])
    assert np.array_equal(seen[lost, 0], np.roll(seen[:, 0], 1)[lost])


def test_sensors_stick_separately_and_for_whole_durations():
    env = wrappers.StuckSensor(Counter(), ["a", "b"], probability=0.05, duration=7)
    seen = observe(env, 20_000)
    stuck = seen[:, :2] != seen[:, 2:]
    spells = [len(list(steps)) for held, steps in groupby(stuck[:, 0]) if held][:-1]
    assert {length % 7 for length in spells} == {0}
    assert stuck.mean() == pytest.approx(7 / (7 + 0.95 / 0.05), abs=0.03)
    assert abs(np.corrcoef(stuck.T)[0, 1]) < 0.1


def test_quantising_rounds_to_the_nearest_multiple():
    seen = observe(wrappers.QuantiseObservation(Counter(), "a", step=3), 4)
    assert seen[:, :2].T.tolist() == [[0, 3, 3, 3, 6], [1, 2, 3, 4, 5]]


def test_muting_counts_steps_over_episodes():
    env = wrappers.MuteSensor(Counter(), "a", after=5)
    assert [observe(env, 3)[:, 0].tolist() for _ in range(2)] == [[1, 2, 3, 4], [1, 2, 0, 0]]
