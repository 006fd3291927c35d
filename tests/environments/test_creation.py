import sys

import gymnasium as gym
import pytest

from markovscope.environments.creation import make_env
from markovscope.errors import InputError


def test_a_users_module_is_found_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "lunar_lab.py").write_text(
        "import gymnasium\n"
        "gymnasium.register('Lab-v0', 'gymnasium.envs.classic_control:PendulumEnv')\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    try:
        assert make_env("lunar_lab:Lab-v0", {"g": 1.6}).unwrapped.g == 1.6
    finally:
        gym.registry.pop("Lab-v0", None)
        sys.modules.pop("lunar_lab", None)


@pytest.mark.parametrize(
    ("env_id", "kwargs", "message"),
    [
        ("Pendulum-v7", None, "Did you mean 'Pendulum-v1'"),
        ("pendulm", None, "Did you mean 'Pendulum-v1'"),
        ("deep-sea-treasure-v0", None, "name that module: MODULE:deep-sea-treasure-v0"),
        ("no_such_module:Env-v0", None, "'no_such_module'.*could not be imported"),
        (":Env-v0", None, "module:Env-v0"),
        ("Pendulum-v1", {"gravity": 1}, "unexpected keyword argument 'gravity'"),
    ],
)
def test_an_environment_that_cannot_be_made_is_explained(env_id, kwargs, message):
    with pytest.raises(InputError, match=message):
        make_env(env_id, kwargs)


@pytest.mark.parametrize(
    ("env_id", "extra"), [("Hopper-v5", "mujoco"), ("popgym-RepeatPreviousEasy-v0", "popgym")]
)
def test_a_missing_extra_is_named(env_id, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(InputError, match=rf"\[{extra}\]"):
        make_env(env_id)


@pytest.mark.parametrize("env_id", ["PointMaze_UMaze-v3", "highway-v0", "FetchReach-v4"])
def test_another_packages_id_is_not_taken_for_a_typo(env_id):
    with pytest.raises(InputError, match=rf"no environment '{env_id}'\. If a package.*MODULE:"):
        make_env(env_id)


def test_a_known_suite_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "minigrid", None)
    with pytest.raises(InputError, match="pip install minigrid$"):
        make_env("MiniGrid-Unregistered-v0")
