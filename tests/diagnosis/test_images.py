import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from markovscope import CheckResult, InputError, check
from markovscope.data.additions import Additions
from markovscope.data.features import image_features
from markovscope.data.images import thumbnail
from markovscope.data.logs.roles import Roles
from markovscope.report.check.page import check_page
from markovscope.sources.fixes import HistoryFix
from markovscope.sources.opening import open_source
from markovscope.wrappers import StackFrames
from support.exact_envs import Sampler
from support.picture_envs import SIDE, Corridor, drawn_spring, picture


@pytest.fixture(scope="module")
def one_frame():
    return check(drawn_spring(whole_state=False), steps=1500)


def read(source, steps=200):
    with open_source(source, Roles(), policy=None, steps=steps, env_steps=0, seed=0) as opened:
        return opened


def test_one_frame_hides_the_speed_and_two_show_it(one_frame):
    assert one_frame.verdict == "not_markov"
    assert one_frame.images["obs"].frames == 2
    assert one_frame.gain_after_fix < one_frame.gain / 10
    assert "stack 2 of obs" in str(one_frame)


def test_history_helps_where_the_spot_moves(one_frame):
    gains = np.array(one_frame.images["obs"].gain_map)
    assert gains[: SIDE // 3].sum() > 0.95 * gains.sum() > 0
    assert "Where in the picture?" in check_page(one_frame)
    assert CheckResult.from_json(one_frame.to_json()) == one_frame


def test_the_fix_stacks_frames_in_every_copy(one_frame):
    envs = gym.vector.SyncVectorEnv([lambda: drawn_spring(whole_state=False)] * 2)
    fixed = one_frame.fix(envs)
    first = fixed.reset(seed=0)[0]
    second = fixed.step(np.ones((2, 1), np.float32))[0]
    assert second.shape == (2, 2, SIDE, SIDE)
    assert np.array_equal(second[:, 0], first[:, 1])
    assert not np.array_equal(second[:, 1], first[:, 1])
    with pytest.raises(InputError, match="needs the environment"):
        one_frame.fix({"obs": first[0]})


def test_a_frame_that_holds_the_whole_state_is_not_accused():
    assert check(drawn_spring(whole_state=True), steps=1500).verdict == "markov"


def test_other_history_goes_beside_the_images():
    space = spaces.Dict(wrist=spaces.Box(0, 255, (32, 32, 3), np.uint8), grip=spaces.Box(0, 1))
    lags = Additions().plus([("wrist", 2), ("grip", 1)])
    env = HistoryFix(lags, {}, {}, "", images=("wrist",)).apply(Sampler(space), {})
    first, second = env.reset(seed=0)[0], env.step(env.action_space.sample())[0]
    assert second in env.observation_space
    assert second["wrist"].shape == (32, 32, 9)
    assert second["vector"][1] == first["vector"][0]


def test_of_a_stack_only_the_newest_frame_is_predicted():
    env = drawn_spring(whole_state=True)
    single, stack = (read(source).view.features["obs"] for source in (env, StackFrames(env, 3)))
    assert (single.frames, stack.frames) == (1, 3)
    assert np.allclose(list(single.predicted.values()), list(stack.predicted.values()), rtol=1e-4)


@pytest.mark.parametrize("arrange", [lambda a: a[..., None], lambda a: a[:, None] / 255])
def test_a_log_of_arrays_gives_the_same_features_in_any_layout(arrange):
    rng = np.random.default_rng(0)
    frames = np.array([picture(*place) for place in rng.uniform(-1, 1, (200, 2))])
    view = read({"observations": arrange(frames), "actions": rng.normal(size=200)}).view
    thumbnails = np.array([thumbnail(frame) for frame in frames])
    expected = image_features("observations", thumbnails, view.trajectories).predicted
    assert list(view.features["observations"].predicted) == list(expected)
    for name, column in expected.items():
        assert abs(np.corrcoef(column, view.trajectories.column(name))[0, 1]) > 0.9999


def test_a_grid_is_categories_and_its_cue_keeps_its_place():
    result = check(Corridor(), steps=600)
    assert result.culprits == ("reward",)
    assert "image_2_5_1" in result.roles["categorical"]
    assert {"mission", "image_6_6_2"} <= set(result.ignored)
    assert {summary.variable for summary in result.summaries} == {"image_2_5_1"}
    fixed = result.fix(Corridor())
    for seed in range(5):
        fixed.reset(seed=seed)
        assert fixed.step(0)[0][-1] * result.summaries[0].scale == 5 + fixed.unwrapped.cue


def test_the_channels_of_a_large_grid_are_one_variable_and_a_fix_takes_them_all():
    env = Sampler(spaces.Box(0, 1, (12, 12, 4), np.uint8))
    assert read(env).trajectories.observation_names[-1] == "obs_11_11_*"
    fixed = HistoryFix(Additions().plus([("obs_3_5_*", 1)]), {}, {}, "").apply(env, {})
    assert fixed.observation_columns.names[-4:] == tuple(f"obs_3_5_{c}_lag1" for c in range(4))
