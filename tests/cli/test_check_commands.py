import json
import shlex

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from markovscope.cli.main import main
from markovscope.measures.matrix.result import ROWS
from support.exact_envs import Counter
from support.logs_of_known_order import known_log


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds log.csv, which is of order 2."""
    monkeypatch.chdir(tmp_path)
    known_log(memory=True).to_csv("log.csv", index=False)

    def run(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def suggested(message):
    return message.splitlines()[-1].strip().removeprefix("markovscope ")


def test_a_violation_fails_only_when_asked_to(run):
    status, out, _ = run("check log.csv --lags 2")
    assert status == 0 and out.startswith("Not Markov.")
    assert run("check log.csv --lags 2 --fail-on-violation")[0] == 1
    assert run("check log.csv --steps 10 --fail-on-violation")[0] == 0


def test_json_stays_pure_beside_a_report_and_a_fix_that_checks_as_markov(run, tmp_path):
    _, out, err = run("check log.csv --state 1,2 --lags 2 --json --report a/r.html --fix f.csv")
    answer = json.loads(out)
    assert (answer["verdict"], answer["order"], answer["culprits"]) == (
        "not_markov",
        2,
        ["state_x"],
    )
    assert {"history_gain", "p_value", "mvs", "steps", "episodes", "warnings"} < set(answer)
    assert "Markov matrix" in (tmp_path / "a/r.html").read_text(encoding="utf-8")
    assert run(f"{suggested(err)} --lags 2 --floor 0.05")[1].startswith("Markov.")


def test_the_suggested_command_finds_names_with_commas_and_formulas(run):
    known_log(memory=True).rename(columns={"state_x": "=SUM(a, b)"}).to_csv("odd.csv", index=False)
    err = run("check odd.csv --state 1,2 --lags 2 --fix f.csv")[2]
    assert (
        "=SUM(a, b)_lag1"
        in json.loads(run(f"{suggested(err)} --lags 1 --json")[1])["roles"]["state"]
    )


def test_a_fix_keeps_split_points_that_were_named(run):
    log = pd.read_csv("log.csv")
    np.savez("log.npz", obs=log.state_x, cuts=np.flatnonzero(log.episode.diff() > 0))
    err = run("check log.npz --episode cuts --lags 2 --fix f.csv")[2]
    assert pd.read_csv("f.csv").obs_lag1.isna().sum() == log.episode.nunique() > 1
    assert "--episode" not in suggested(err)


def test_json_stays_pure_when_the_environment_prints(run, monkeypatch):
    def chatty(rate):
        print(f"rate {rate}")
        return Counter(rate)

    monkeypatch.setitem(
        gym.registry, "Chatty-v0", gym.envs.registration.EnvSpec("Chatty-v0", chatty)
    )
    _, out, err = run(
        """check --env Chatty-v0 --env-kwargs '{"rate": 2}' --hide b --steps 30 --json"""
    )
    assert json.loads(out)["roles"]["state"] == ["a", "c"]
    assert "rate 2" in err


@pytest.mark.parametrize("name", ["r.csv", "r.csv.gz", "r.parquet"])
def test_a_recorded_log_checks_like_its_environment(run, name):
    flags = "--env CartPole-v1 --hide '*velocity' --steps 600"
    command = suggested(run(f"record {flags} --output {name}")[2])
    logged = json.loads(run(f"{command} --categorical action --lags 1 --json")[1])
    live = json.loads(run(f"check {flags} --lags 1 --json")[1])
    assert logged["roles"]["state"] == ["cart_position", "pole_angle"]
    assert (logged["steps"], logged["episodes"]) == (600, live["episodes"])
    assert logged["history_gain"] == pytest.approx(live["history_gain"], abs=0.05)


def test_record_names_an_action_that_check_would_not_recognise(run):
    told = run("record --env markovscope/UnderfloorHeating-v0 --steps 50 --output h.csv")[2]
    assert json.loads(run(f"{suggested(told)} --json")[1])["roles"]["action"] == ["return_setpoint"]


def test_only_a_terminal_is_shown_the_passing_time(run, monkeypatch):
    _, plain, told = run("check log.csv --lags 1 --json")
    assert told == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, answer, told = run("check log.csv --lags 1 --json")
    assert "Reading" in told
    assert answer == plain


def test_record_writes_labels_and_says_which_columns_hold_them(run):
    assert (
        "--categorical=obs_0,action"
        in run("record --env FrozenLake-v1 --steps 50 --output r.csv")[2]
    )
    log = pd.read_csv("r.csv")
    assert log.action.count() == 50
    assert log.groupby("episode").tail(1).action.isna().all()


def test_the_matrix_gives_a_list_by_lag_for_each_row(run, tmp_path):
    _, out, _ = run("matrix log.csv --lags 4 --bins 3 --no-order --json --report m.html")
    assert {row: len(gains) for row, gains in json.loads(out)["gain"].items()} == dict.fromkeys(
        ROWS, 4
    )
    assert "data:image/png" in (tmp_path / "m.html").read_text(encoding="utf-8")


def test_a_name_cannot_command_the_terminal(run):
    known_log(memory=False).rename(columns={"state_x": "state_\x1b[2J"}).to_csv(
        "log.csv", index=False
    )
    out = run("check log.csv --steps 20")[1]
    assert "\x1b" not in out and "[2J" in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check", "LOG --env is required"),
        ("check log.csv --env CartPole-v1", "not allowed with"),
        ("check absent.csv", "absent.csv"),
        ("check log.csv --report log.csv", "also an input"),
        ("check log.csv --fix ./log.csv", "also an input"),
        ("check log.csv::sheet --fix log.csv", "also an input"),
        ("check . --fix log.csv", "also an input"),
        ("check . --fix fixed/log.csv", "which is being read"),
        ("check log.csv --fix f.doc", "End its name in"),
        ("check log.csv --fix f.csv --report f.csv", "same file"),
        ("check log.csv --report .", "is a folder"),
        ("check log.csv --hide state_x", "need --env"),
        ("check --env CartPole-v1 --fix f.csv", "result.fix(env)"),
        ("check --env CartPole-v1 --hide pole_angel", "Did you mean 'pole_angle'"),
        ("check --env CartPole-v1 --env-kwargs g=1", "JSON object"),
        ("matrix log.csv --bins 1", "bins is 1"),
        ("matrix log.csv --report log.csv", "also an input"),
        ("record --env CartPole-v1 --steps 0 --output r.csv", "steps is 0"),
        ("record --env CartPole-v1 --seed -1 --output r.csv", "seed is -1"),
    ],
)
def test_bad_input_exits_with_2_and_loses_nothing(run, tmp_path, command, message):
    before = (tmp_path / "log.csv").read_bytes()
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert message in err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.filterwarnings("default")
def test_a_warning_from_gymnasium_is_printed_as_plain_text(run):
    _, _, errors = run("record --env CartPole-v0 --steps 20 --output old.csv")
    assert "warning: The environment CartPole-v0 is out of date" in errors
    assert "\x1b" not in errors
