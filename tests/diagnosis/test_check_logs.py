import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import markovscope
from markovscope import CheckResult, InputError, Trajectories, check
from support.logs_of_known_order import EPISODES, LENGTH, known_log


@pytest.fixture(scope="module")
def result():
    return check(known_log(memory=True), lags=3)


def test_a_second_order_log_gets_its_order_culprit_and_fix(result):
    assert (result.verdict, result.order, result.culprits) == ("not_markov", 2, ("state_x",))
    assert ("state_x", 1) in result.history
    assert result.interval[0] < result.history_gain < result.interval[1]
    assert result.p_value < 0.01 and result.mvs > 0
    assert (result.steps, result.episodes) == (EPISODES * LENGTH, EPISODES)


def test_a_markov_log_has_order_one_and_nothing_to_fix():
    log = known_log(memory=False)
    found = check(log, lags=3, floor=0.05)
    assert (found.verdict, found.order, found.culprits, found.floor) == ("markov", 1, (), 0.05)
    assert list(found.fix(log)) == list(log)


def test_the_fixed_log_is_markov_and_no_lag_crosses_a_reset(result):
    log = known_log(memory=True)
    fixed = result.fix(log)
    np.testing.assert_array_equal(fixed.state_x_lag1, log.groupby("episode").state_x.shift())
    assert log.equals(known_log(memory=True))
    assert check(fixed, lags=3, floor=0.05).verdict == "markov"


def test_a_fix_carries_the_shorter_lags_too(result):
    log = Trajectories([5, 6, 7, 8], [0, 1, 1, 0], categories={"action": ("off", "on")})
    fixed = replace(result, history=(("action", 2),)).fix(log)
    assert fixed.observation_names == ("obs_0", "action_lag1", "action_lag2")
    np.testing.assert_array_equal(fixed.column("action_lag2"), [np.nan, np.nan, 0, 1])
    assert fixed.categories["action_lag1"] == ("off", "on")


def test_arrays_give_the_answer_of_the_table_and_can_be_fixed(result):
    log = known_log(memory=True)
    state = log[["state_x", "state_y"]].to_numpy()
    roles = {role: log[role].to_numpy() for role in ("action", "reward", "episode")}
    found = check(state, **roles, lags=3)
    assert found.history_gain == pytest.approx(result.history_gain)
    assert found.fix(state, **roles)[f"{found.culprits[0]}_lag1"].isna().sum() == EPISODES


def test_steps_reads_the_beginning_of_a_log_and_too_few_are_inconclusive():
    found = check(known_log(memory=True), steps=12, with_matrix=True)
    assert (found.verdict, found.steps, found.order) == ("inconclusive", 12, None)
    assert found.mvs is None and found.matrix is None
    assert str(found).startswith("Inconclusive.") and "recurrent" not in str(found)
    assert CheckResult.from_json(found.to_json()) == found


def test_a_result_round_trips_and_can_still_fix(result):
    again = CheckResult.from_dict(json.loads(result.to_json(), parse_constant=pytest.fail))
    assert again == result == pickle.loads(pickle.dumps(result))
    assert "state_x_lag1" in again.fix(known_log(memory=True))


def test_the_text_gives_the_verdict_first_and_shows_the_roles(result):
    text = str(result)
    assert text.startswith("Not Markov.")
    assert "State      state_x, state_y" in text
    assert len(text.splitlines()) < 25
    assert "Order " in text
    assert "Order " not in str(replace(result, order=None))


def test_a_notebook_shows_names_as_text(result):
    html = replace(result, roles={"state": ("<b>",)}, reason="<b>")._repr_html_()
    assert "<b>" not in html and html.count("&lt;b&gt;") == 2


def test_the_matrix_has_the_order_beside_it():
    found = markovscope.matrix(known_log(memory=True), lags=2, bins=3)
    assert (found.verdict, found.order, found.bins) == ("not_markov", 2, 3)
    assert "not Markov, order 2" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps is 0"),
        ({"steps": 0.5}, "steps is 0.5"),
        ({"floor": 5}, "floor is 5"),
        ({"policy": "model.zip"}, "this is a log"),
        ({"state": "state_z"}, "Did you mean"),
    ],
    ids=["no steps", "float steps", "floor", "policy", "unknown column"],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        check(known_log(memory=False), **options)


def test_check_never_imports_torch(tmp_path):
    script = (
        "import sys, markovscope\n"
        "result = markovscope.check('CartPole-v1', steps=300, lags=1)\n"
        "assert not {'torch', 'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_a_fix_does_not_forget_split_points_or_a_frames_numbered_columns():
    frame = pd.DataFrame(known_log(memory=True)[["state_x"]].to_numpy())
    result = check(frame, episode=[500], lags=2)
    with pytest.raises(InputError, match="split points"):
        result.fix(frame)
    assert list(result.fix(frame, episode=[500]))[:3] == ["obs_0", "episode", "obs_0_lag1"]
