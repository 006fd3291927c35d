"""A user's own wrappers, measures, algorithms and models, from a config alone."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from markovscope import InputError, Trajectories
from markovscope.data.summaries import Summary
from markovscope.storage import read_table
from markovscope.study.config.loading import load_config
from markovscope.study.jobs.apply_measure import apply_measure
from markovscope.study.jobs.measure_gain import measure_gain
from markovscope.study.jobs.roll_out import roll_out_run
from markovscope.study.jobs.run_pcmci import run_pcmci
from markovscope.study.jobs.score_mvs import score_mvs
from markovscope.study.jobs.train import train_run
from markovscope.study.plan import Plan
from markovscope.study.stored import GAIN_FORMAT, TRAINING_FORMAT
from markovscope.study.tables.writing import write_tables
from markovscope.study.training_record import TrainingRecord

OWN = """
import random
import gymnasium as gym
import numpy as np
from stable_baselines3 import A2C

class Jitter(gym.ObservationWrapper):
    def __init__(self, env, size, seed, where=(0,)):
        super().__init__(env)
        self.size, self.where, self.own = size, list(where), np.random.default_rng(seed)

    def observation(self, seen):
        draws = [random.random(), np.random.rand(), self.own.random(), self.action_space.sample()]
        seen = seen.copy()
        seen[self.where] += self.size * sum(draws)
        return seen

class Eager(A2C):
    def __init__(self, *arguments, eagerness: float = 1.0, **settings):
        super().__init__(*arguments, **settings)

def mean_place(trajectories):
    return trajectories.observations[:, 0].mean()

def words(trajectories):
    return "many"
"""
ZOO = """
CartPole-v1: &tuned
  n_envs: 2
  n_timesteps: !!float 128
  policy: 'MlpPolicy'
  n_steps: 32
  normalize: "dict(norm_obs=True, norm_reward=False)"
  learning_rate: lin_0.001
  env_wrapper: [gymnasium.wrappers.TimeAwareObservation]
  policy_kwargs: "dict(activation_fn=nn.ReLU, net_arch=dict(pi=[8], vf=[8]))"
Acrobot-v1: {<<: *tuned, n_steps: 16}
"""
JITTER = {"kind": "own_parts:Jitter", "size": [0.01, 1]}
SMALL = {
    "environments": {"CartPole-v1": {"steps": 64}},
    "agents": {"ppo": {"settings": {"n_steps": 64}}},
    "seeds": 1,
    "random_reference": False,
    "rollouts": {"count": 1, "steps": 60, "evaluation_episodes": 2},
    "mvs": {"tau_max": 2, "join_episodes": True},
    "history_gain": {"lags": 1},
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_parts.py").write_text(OWN)
    Path("ppo.yml").write_text(ZOO)


def plan_of(**config):
    Path("study.yaml").write_text(yaml.safe_dump(SMALL | config, sort_keys=False))
    return Plan(load_config(Path("study.yaml")))


def perform(plan, run):
    """Train a run if it is trained, and return its rollouts, as its two jobs would."""
    if run.agent:
        train_run(run.setting(), run.training(), plan.diagnoses(run), Path(run.folder))
    output = Path(run.folder, f"rollouts-{run.stages[-1]}.npz")
    files = plan.model_files(run, run.stages[-1])
    roll_out_run(run.setting(), plan.config.rollouts.model_dump(), files, output)
    return Trajectories.load(output)


def test_a_wrapper_is_swept_and_a_measure_gets_its_columns():
    plan = plan_of(perturbations=[JITTER], measures=["own_parts:mean_place"], stages=["random"])
    places = []
    for run in plan.runs:
        places.append(perform(plan, run).column("cart_position").mean())
        rollouts, matrices = f"{run.folder}/rollouts-random.npz", f"{run.folder}/pcmci.npz"
        run_pcmci(rollouts, {"tau_max": 2}, {0: matrices})
        score_mvs([matrices], {"tau_max": 2}, f"{run.folder}/mvs-random.json")
        measure_gain(rollouts, {"lags": 1}, f"{run.folder}/gain-random.json")
        apply_measure(rollouts, "own_parts:mean_place", plan.files(run)[-1])
    write_tables(plan.rows(), Path(), functions=plan.config.measures)
    summary = read_table("summary.csv")
    assert summary["perturbation"].tolist() == ["baseline", "Jitter-size_0.01", "Jitter-size_1"]
    assert summary["level"].tolist()[1:] == [0.01, 1]
    assert summary["mean_place_mean"].tolist() == pytest.approx(places)
    assert places[2] > places[0] + 1
    assert {"mean_place_ci95", "mean_place_student_low", "mean_place_iqm", "long_gain_mean"} <= set(
        summary
    )
    with pytest.raises(InputError, match="returned 'many'. Return one number"):
        apply_measure(rollouts, "own_parts:words", "words.json")


def test_the_seed_fixes_whatever_a_wrapper_draws_from():
    plan = plan_of(perturbations=[JITTER | {"size": 1, "where": [[0, 1]]}], seeds=2)
    *_, first, second = plan.runs
    once, again, other = (perform(plan, run).observations for run in (first, first, second))
    np.testing.assert_array_equal(once, again)
    assert abs(once[0, 1] - other[0, 1]) > 0.01


def test_lists_sweep_an_agents_settings_unless_they_are_one_value():
    network = {"net_arch": [[8], [8, 8]]}
    plan = plan_of(
        agents={
            "ppo": {"settings": {"gamma": [0.9, 0.99], "policy_kwargs": network}},
            "dqn": {"settings": {"train_freq": [1, "episode"], "policy_kwargs": {"net_arch": [8]}}},
            "mine": {"algorithm": "own_parts:Eager", "settings": {"eagerness": 2, "n_steps": [4]}},
        }
    )
    agents = {run.agent_name: run.agent.settings for run in plan.runs}
    assert len(agents) == 6
    wanted = {"gamma": 0.9, "policy_kwargs": {"net_arch": [8, 8]}}
    assert agents["ppo-gamma_0.9-net_arch_8+8"] == wanted
    assert agents["dqn"] == {"train_freq": [1, "episode"], "policy_kwargs": {"net_arch": [8]}}
    assert perform(plan, plan.run("CartPole-v1/runs/baseline/mine/seed-0")).steps == 60
    assert all(plan.runs[-1].training()["agent_code"])


def test_a_zoo_entry_trains_and_acts_as_stock_sb3_does_under_its_statistics():
    ours = {"zoo": "ppo.yml", "settings": {"policy_kwargs": {"ortho_init": False}}}
    plan = plan_of(agents={"ppo": ours}, tensorboard=True)
    (run,) = plan.runs
    steps = perform(plan, run).windows(0)
    model = PPO.load(f"{run.folder}/model.zip", device="cpu")
    assert (model.num_timesteps, model.n_envs, model.policy.ortho_init) == (128, 2, False)
    envs = DummyVecEnv([lambda: gym.wrappers.TimeAwareObservation(gym.make("CartPole-v1"))])
    statistics = VecNormalize.load(f"{run.folder}/model/vecnormalize.pkl", envs)
    assert not statistics.norm_reward
    normalized, raw = statistics.normalize_obs(steps.observations()), steps.observations()
    acts = [model.predict(seen, deterministic=True)[0].tolist() for seen in (normalized, raw)]
    assert acts[0] == steps.actions().ravel().tolist() != acts[1]
    tags = EventAccumulator(f"{run.folder}/tensorboard").Reload().Tags()
    assert "rollout/ep_rew_mean" in tags["scalars"]


def test_the_compiled_trainer_logs_for_tensorboard_too():
    plan = plan_of(tensorboard=True)
    perform(plan, run := plan.runs[0])
    record = TRAINING_FORMAT.read_json(f"{run.folder}/training.json")
    events = EventAccumulator(f"{run.folder}/tensorboard").Reload()
    (event,) = events.Tensors("rollout/ep_rew_mean")
    assert (record["trainer"], event.step) == ("compiled", 64)
    assert event.tensor_proto.float_val[0] == pytest.approx(np.mean(record["episode_returns"]))


def test_a_model_of_the_clean_task_is_evaluated_under_each_perturbation():
    PPO("MlpPolicy", "CartPole-v1", seed=1, device="cpu").save("trained-0.zip")
    clean = SMALL["agents"]["ppo"] | {"train_on": "baseline"}
    agents = {"ppo": clean, "given": {"model": "trained-{seed}.zip"}}
    plan = plan_of(agents=agents, perturbations=[JITTER | {"size": 0.01}])
    assert [run.agent is not None for run in plan.runs] == [True, False, False, False]
    files = {"ppo": f"{plan.runs[0].folder}/model.zip", "given": "trained-0.zip"}
    for run in plan.runs:
        steps = perform(plan, run).windows(0)
        model = PPO.load(files[run.agent_name], device="cpu")
        acts = model.predict(steps.observations(), deterministic=True)[0]
        np.testing.assert_array_equal(acts, steps.actions().ravel())


def test_each_fix_trains_and_acts_on_the_history_that_it_adds():
    plan = plan_of(perturbations=[{"kind": "drop", "dimensions": [1, 3]}], fixes={"frame_stack": 3})
    _, broken, recommended, stacked, random = plan.runs
    advice = [(random, []), (broken, [["pole_angle", 1]])]
    for run, history in advice:
        perform(plan, run)
        GAIN_FORMAT.write_json(f"{run.folder}/gain-{run.stages[0]}.json", {"history": history})
    for run, width in ((recommended, 3), (stacked, 6)):
        rollouts = perform(plan, run)
        assert PPO.load(f"{run.folder}/model.zip").observation_space.shape == (width,)
        known = rollouts.depth > 0
        past, lagged = rollouts.lagged("pole_angle", 1), rollouts.column("pole_angle_lag1")
        np.testing.assert_allclose(lagged[known], past[known], atol=1e-6)


def test_a_recommended_summary_is_trained_on_and_named():
    plan = plan_of(perturbations=[{"kind": "drop", "dimensions": 0}], fixes={"frame_stack": False})
    _, broken, recommended, random = plan.runs
    total = Summary("sum", "cart_velocity")
    for run in (random, broken):
        perform(plan, run)
        advice = {"summaries": [vars(total)]}
        GAIN_FORMAT.write_json(f"{run.folder}/gain-{run.stages[0]}.json", advice)
    rollouts = perform(plan, recommended)
    assert PPO.load(f"{recommended.folder}/model.zip").observation_space.shape == (4,)
    assert np.corrcoef(rollouts.column(total.name), total.column(rollouts))[0, 1] > 0.999
    assert TrainingRecord.read(Path(recommended.folder)).summaries == (total,)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"perturbations": [{"kind": "own_parts:Jiter"}]}, "could not be imported"),
        ({"perturbations": [{"kind": "own_parts:Jitter", "sise": 1}]}, "'sise'"),
        ({"perturbations": [{"kind": "builtins:str"}]}, "could not wrap|must give an environment"),
        ({"measures": ["own_parts.mean_place"]}, "as module:function"),
        ({"measures": ["own_parts:order"]}, "Rename the function"),
        ({"measures": ["own_parts:np"]}, "Name a class or a function"),
        ({"agents": {"a": {"model": "absent.zip"}}}, "no model at"),
        ({"agents": {"a": {"model": "a.zip", "steps": 5}}}, "not trained again. Remove steps"),
        ({"agents": {"ppo": {"zoo": "ppo.yml"}}, "environments": ["Pendulum-v1"]}, "no entry for"),
        ({"agents": {"ppo": {"settings": {"gamma": [0.9, 0.9]}}}}, "two agents are called"),
        (
            {
                "agents": {"ppo": {"train_on": "baseline"}},
                "perturbations": [{"kind": "drop", "dimensions": 0}],
            },
            "changes the observation's shape",
        ),
    ],
)
def test_a_part_that_cannot_work_is_refused_before_any_job(config, message):
    with pytest.raises(InputError, match=message):
        plan_of(**config)


def test_a_given_model_must_suit_the_environment_and_bring_its_statistics():
    envs = VecNormalize(DummyVecEnv([lambda: gym.make("CartPole-v1")]))
    PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, device="cpu").learn(1).save("model.zip")
    envs.save("statistics.pkl")
    with pytest.raises(InputError, match="trained under VecNormalize"):
        plan_of(agents={"given": {"model": "model.zip"}})
    whole = {"given": {"model": "model.zip", "vec_normalize": "statistics.pkl"}}
    plan = plan_of(agents=whole)
    assert perform(plan, plan.runs[0]).steps == 60
    with pytest.raises(InputError, match="environment gives"):
        plan_of(agents=whole, environments=["Acrobot-v1"])
