"""A study with `history_gain: false`, from its jobs to its page."""

from markovscope import load_study
from markovscope.cli.main import main
from support.studies import Study


def test_the_gain_can_be_left_out_and_added_later_without_retraining(tmp_path):
    study = Study(
        tmp_path,
        seeds=2,
        random_reference=False,
        environments={"CartPole-v1": {"steps": 2048}},
        history_gain=False,
    )
    study.run()
    without = load_study(study.output)
    assert list(without.quantities) == ["return", "mvs", "evaluation_return"]
    assert set(without.claims["measure"]) == {"MVS"}
    assert "MVS" in without.to_latex()
    page = (study.output / "report.html").read_text("utf-8")
    assert "On the clean task the MVS is" in page
    assert "History gain" not in page
    assert main(["verify", str(study.output), "--runs", "0"]) == 0

    models = {model: model.stat().st_mtime_ns for model in study.output.rglob("model.zip")}
    before = without.runs
    study.run("--set", "history_gain=true", "--", "runs.csv")
    after = load_study(study.output).runs
    assert after["verdict"].ne("").all()
    assert after["mvs"].equals(before["mvs"])
    assert [model.stat().st_mtime_ns for model in models] == [*models.values()]
