import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from markovscope import InputError
from markovscope.study.config.loading import config_for_snakemake, load_config
from markovscope.study.config.schema import config_schema
from markovscope.study.location import workflow_folder
from markovscope.study.plan import Plan

BUNDLED = sorted((workflow_folder() / "config").glob("*.yaml"))
CARTPOLE = "environments: [CartPole-v1]\n"


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8", **options):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "mine.yaml", **options)

    return load_text


def conditions(config):
    return {(run.environment.name, run.perturbation) for run in Plan(config).runs}


@pytest.mark.parametrize("file", BUNDLED, ids=lambda file: file.stem)
def test_bundled_studies_load_and_fit_the_schema(file, load):
    config = load_config(file)
    jsonschema.validate(yaml.safe_load(file.read_text()), config_schema())
    assert load(config.to_yaml()) == config


def test_the_committed_schema_is_current():
    committed = json.loads((workflow_folder() / "config/schema.json").read_text())
    assert committed == config_schema(), "run: make schema"


def test_the_paper_has_its_full_grid():
    dimensions, envs = 4 + 3 + 6, 3
    per_seed = dimensions * (11 + 4 + 1) + envs * (5 + 1 + 1)
    assert len(Plan(load_config(Path("paper"))).runs) == 6 * per_seed


def test_the_second_table_has_the_papers_protocol_and_other_seeds():
    six, twenty = (load_config(Path(name)) for name in ("paper", "paper-20-seeds"))
    assert len(set(twenty.seed_list) - set(six.seed_list)) == 20
    assert (twenty.rollouts, twenty.mvs) == (six.rollouts, six.mvs)

    def conditions(config):
        runs = Plan(config.model_copy(update={"seeds": 1})).runs
        return {repr((run.setting(), run.agent, run.steps)) for run in runs}

    assert conditions(twenty) < conditions(six)


def test_a_users_config_inherits_nothing_from_the_default(load):
    for config in (
        load("environments: [MountainCar-v0]"),
        config_for_snakemake({"environments": ["MountainCar-v0"]}, [Path("mine.yaml")]),
    ):
        assert [(env, p.name) for env, p in conditions(config)] == [("MountainCar-v0", "baseline")]
        assert config.output.parts[-2:] == ("results", "mine")


def perturbed(entry):
    return f"{CARTPOLE}perturbations: [{entry}]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CARTPOLE + "seed: 3", "unknown key 'seed'. Did you mean 'seeds'"),
        (CARTPOLE + "mvs: {taumax: 3}", "mvs: unknown key 'taumax'. Did you mean 'tau_max'"),
        (CARTPOLE + "mvs: {tau_max: 0}", "tau_max"),
        (CARTPOLE + "trainer: sb", "Did you mean 'sb3'"),
        (CARTPOLE + "seeds: [1, 1]", "listed twice"),
        (CARTPOLE + "fixes: {}\nhistory_gain: {explain: false}", "fix needs"),
        (CARTPOLE + "fixes: {}\nhistory_gain: false", "need `history_gain`"),
        (CARTPOLE + "history_gain: false\nfigures: {measures: history_gain}", "figures.measures"),
        (CARTPOLE + "mvs: false", "not a switch"),
        (CARTPOLE + "seeds: 0", "count from 1"),
        (CARTPOLE + "seeds: 2\nseeds: 3", "line 3.*'seeds' appears twice"),
        (CARTPOLE + "version: 2\nnew_key: 1", "Upgrade markovscope"),
        (CARTPOLE + "agents: [sac]", "(?i)agent sac.*(continuous|discrete)"),
        (CARTPOLE + "agents: {ppo: {settings: {gama: 0.9}}}", "gamma"),
        ("environments: [CartPol-v1]", "CartPole"),
        ("environments:\n\tCartPole-v1:", "line 2.*not tabs"),
        ("environments: {CartPole-v1: {steps: yes}}", "steps: this is not a switch"),
        ("environments: {CartPole-v1: {dimensions: [a, b, c, on]}}", "put it in quotes"),
        ("environments: {CartPole-v1: {dimensions: [a, b, c, reward]}}", "'reward' is the name"),
        ("environments: {CartPole-v1: {dimensions: [a, b, c, action]}}", "'action' is the name"),
        ("environments: {'9.80': {id: Pendulum-v1}}", "not read '9.80' back"),
        ("environments: {summary.csv: {id: Pendulum-v1}}", "is taken"),
        (CARTPOLE + "agents: {my ppo: {algorithm: ppo}}", "a name takes"),
        (CARTPOLE + "fixes: {recurrent: {algorithm: dqn}}", "always recurrent_ppo"),
        ('{"environments": [{"name": "CartPole-v1", "time_steps": 9}], "mvs": 3}', "mvs: give"),
        ('{"seeds": 1,\n"seeds": 2}', "line 2.*appears twice"),
        ('{\n// two\n"seeds": 2}', "line 2: JSON has no comments"),
        ("// mine\n{}", "line 1: JSON has no comments"),
        (perturbed("{kind: drop, dimensions: [x]}"), "the study's perturbation 1"),
        (perturbed("{kind: gaussian, variance: 0,5}"), "with no comma"),
        (perturbed("{variance: 1}"), "needs a `kind`, one of: baseline, gaussian"),
        (CARTPOLE + "version: '2'", "Upgrade markovscope"),
        (CARTPOLE + "output: ~no-such-user/study", "no user's home"),
        (CARTPOLE + r'output: "a\0b"', "no path can"),
        (CARTPOLE + r'python_path: ["\ud800"]', "no path can"),
        (CARTPOLE + "output: 2025", "output: give a folder's name"),
        (CARTPOLE + "---\nseeds: 2", "YAML: found another document"),
        ("seeds: 2", "study is empty"),
        ("- 1", "keys and values"),
        ("a: &a [*a]", "aliases"),
        (perturbed("{kind: gausian}"), "Did you mean 'gaussian'"),
        (perturbed("{kind: drop, dimension: each}"), "Did you mean 'dimensions'"),
        (perturbed("{kind: drop, dimensions: [pole_angel]}"), "Did you mean 'pole_angle'"),
        (perturbed("{kind: drop, dimensions: [4]}"), "no dimension 4"),
        (perturbed("{kind: gaussian, dimensions: each}"), "variance"),
        (perturbed("{kind: gaussian, dimensions: each, variance: -1}"), "variance.*-1"),
        (perturbed("{kind: ar, dimensions: each, coefficients: [1.2]}"), "(?i)explo"),
    ],
)
def test_mistakes_are_named_before_any_job(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_give_the_same_study(load, encoding):
    text = "# café\nenvironments:\n  CartPole-v1:\n    steps: 5e3\n"
    assert load(text.replace("\n", "\r\n"), encoding) == load(text.replace("5e3", "5000"))


def test_sweeps_multiply_and_positions_are_names(load):
    by_name = "{kind: gaussian, dimensions: [[cart_position], [pole_angle]], variance: [1, 2]}"
    by_position = "{kind: gaussian, dimensions: [[0], [2]], variance: [1.0, 2.0]}"
    assert len(conditions(load(perturbed(by_name)))) == 1 + 4
    assert conditions(load(perturbed(by_name))) == conditions(load(perturbed(by_position)))


def test_flags_override_the_file(tmp_path):
    overrides = ["environments.*.steps=64", "mvs.tau_max=3"]
    config = load_config(env="Acrobot-v1", seeds=2, output=tmp_path, overrides=overrides)
    assert {name: env.steps for name, env in config.environments.items()} == {"Acrobot-v1": 64}
    assert (config.seed_list, config.mvs.tau_max, config.output) == ([0, 1], 3, tmp_path.resolve())


def test_env_flag_adds_to_the_default_study_but_not_to_a_users(load):
    kinds = {p.kind for _, p in conditions(load_config(env="MountainCar-v0"))}
    assert kinds == {"baseline", "drop", "gaussian", "ar"}
    kinds = {p.kind for _, p in conditions(load_config(env="Blackjack-v1"))}
    assert kinds == {"baseline", "drop", "observation_delay"}
    with pytest.raises(InputError, match="not in the config. Did you mean 'CartPole-v1'"):
        load(CARTPOLE, env="CartPole-v0")


def test_the_papers_json_runs_its_noise_and_all_drops(load):
    names = ["CartPos", "CartVel", "PoleAngle", "PoleAngVel"]
    paper = {
        "environments": [
            {"name": "CartPole-v1", "time_steps": 30000, "observations": names, "n_envs": 1}
        ],
        "noise_strategies": {
            "gaussian": [{"mean": 0.0, "variance": 0.01}],
            "auto_regressive": {"AR(2)": [{"alphas": [0.9, 0.1], "sigma": 0.1}]},
        },
    }
    with pytest.warns(UserWarning, match="unit root"):
        config = load(json.dumps(paper, indent="\t"))
        found = {(p.kind, *p.dimensions) for _, p in conditions(config) if p.kind != "baseline"}
    assert found == {(kind, name) for kind in ("gaussian", "ar", "drop") for name in names}
    assert config.mvs.join_episodes

    bare = load(json.dumps({"environments": [{"name": "Pendulum-v1", "time_steps": 10}]}))
    assert sorted(p.kind for _, p in conditions(bare)) == ["baseline", "drop", "drop", "drop"]


def test_our_keys_add_to_the_papers_json(load):
    paper = {
        "environments": [{"name": "Pendulum-v1", "time_steps": 10, "n_envs": 2}],
        "perturbations": [{"kind": "action_delay", "steps": 1}],
        "agents": ["a2c"],
    }
    trained = [run for run in Plan(load(json.dumps(paper))).runs if run.agent]
    assert {run.perturbation.kind for run in trained} == {"baseline", "drop", "action_delay"}
    assert {(run.agent.algorithm, run.agent.n_envs) for run in trained} == {("a2c", 2)}


def test_renamed_dimensions_keep_their_usual_names_for_the_claims(load):
    names = ["x, y", "{sin}", "ω + 🙂"]
    paper = {"environments": [{"name": "Pendulum-v1", "time_steps": 10, "observations": names}]}
    rows = Plan(load(json.dumps(paper))).rows()
    assert {row["dimensions"]: row["usual_dimensions"] for row in rows} == dict(
        zip(["", *names], ["", "cos_theta", "sin_theta", "angular_velocity"], strict=True)
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("perturbations:\n  # - {kind: drop}", ""),
        ("agents:\n  ppo:\n    settings:", ""),
        ("agents: {ppo: {only: baseline}}", "agents: {ppo: {only: [baseline]}}"),
        ("stages: early", "stages: [early]"),
        ("seeds: [007, 010]", "seeds: [7, 10]"),
        ("fixes: true", "fixes: {}"),
        ("fixes: false", ""),
        ("fixes: {frame_stack: true, recurrent: true}", "fixes: {recurrent: {}}"),
        ("fixes: {frame_stack: false}", "fixes: {frame_stack: null}"),
    ],
)
def test_shorthands_mean_what_they_seem_to(load, typed, meant):
    assert load(CARTPOLE + typed) == load(CARTPOLE + meant)


def test_an_environment_can_list_its_agents_and_switch_fixes_off(load):
    config = load(
        "environments: {CartPole-v1: {agents: [a2c], fixes: false}}\n"
        "perturbations: [{kind: drop, dimensions: [0]}]\nfixes: true"
    )
    trained = {(run.agent_name, run.fix) for run in Plan(config).runs if run.agent}
    assert trained == {("a2c", "none")}


def test_keyword_arguments_reach_the_jobs_as_written():
    given = "{limit: .inf, rewards: {0: 1.5}, start: 2024-01-31}"
    document = yaml.safe_load(f"environments: {{Mine-v0: {{kwargs: {given}}}}}")
    saved = yaml.safe_load(config_for_snakemake(document, []).to_yaml())
    assert config_for_snakemake(saved, []).environments["Mine-v0"].kwargs == {
        "limit": float("inf"),
        "rewards": {0: 1.5},
        "start": "2024-01-31",
    }


def test_set_reaches_dotted_names_and_one_environment_at_a_time(load):
    config = load(
        "environments: {g-3.7: {id: Pendulum-v1}, CartPole-v1: }",
        overrides=[
            "environments.*.agents=[ppo]",
            "environments.*.agents.ppo.settings={gamma: 0.5}",
            "environments.g-3.7.agents.ppo.settings.gamma=0.9",
        ],
    )
    gammas = [env.agents["ppo"].settings["gamma"] for env in config.environments.values()]
    assert gammas == [0.9, 0.5]


def test_a_setting_that_reaches_nothing_gets_a_warning(load):
    with pytest.warns(UserWarning, match="does not reach CartPole-v1"):
        load("environments: {CartPole-v1: {agents: [ppo]}}", overrides=["agents.ppo.steps=5"])
    with pytest.warns(UserWarning, match="'dorp-.', which matches no perturbation"):
        load(perturbed("{kind: drop, dimensions: [0]}") + "\nagents: {ppo: {only: dorp-*}}")
