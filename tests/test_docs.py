"""The manual's links, configs, commands and examples stay true."""

import ast
import doctest
import io
import json
import re
import runpy
import shlex
import subprocess
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import jupytext
import pytest
import yaml

import markovscope
from markovscope import Simulator, SimulatorSettings
from markovscope.cli.main import COMMANDS
from markovscope.study.config.loading import load_config
from support.manual_commands import NOT_RUN, commands, dry_run, excuse, run_command, write_drive
from support.study_folder import seeds_of, write_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "results/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"  # tests/system/test_tutorial.py runs it, in full
AWS = ROOT / "docs/guides/aws.md"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def fenced(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    return [text for language, text in fenced(page) if language in languages]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_block_is_in_a_language_that_these_tests_know():
    known = {"python", "sh", "console", "yaml", "text"}
    assert {language for page in PAGES for language, _ in fenced(page) if language} <= known


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"/{page.name})" not in readme] == []


@each(PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor and "<!-- generated" not in target.read_text():  # `make docs` checks those
            assert anchor in anchors(target), link


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs/reference/api.md").read_text()
    listed = re.findall(r"^- `markovscope\.(\w+)`$", page, re.MULTILINE)
    assert set(listed) == {*markovscope.__all__, "wrappers"}


def test_the_generated_reference_has_every_command_and_key():
    filled_in = runpy.run_path(str(ROOT / "docs/conf.py"))["filled_in"]
    page = filled_in("<!-- generated: commands -->\n<!-- generated: config -->")
    for command in (*COMMANDS, "simulator train", "simulator what-if", "simulator recommend"):
        assert f"usage: markovscope {command} " in page
    schema = json.loads((ROOT / "config/schema.json").read_text())
    for section in (schema, *schema["$defs"].values()):
        assert [key for key in section.get("properties", ()) if f"| `{key}` |" not in page] == []


def test_the_notebook_is_the_tutorial():
    page, notebook = (jupytext.read(TUTORIAL.with_suffix(kind)).cells for kind in (".md", ".ipynb"))
    assert [cell.source for cell in notebook] == [cell.source for cell in page], "Run: make docs"


@each([page for page in PAGES if blocks(page, "yaml")])
def test_configs_load(page, tmp_path):
    for source in blocks(page, "python"):
        if module := re.match(r"# (\w+\.py)\n", source):
            (tmp_path / module[1]).write_text(source)
    for text in blocks(page, "yaml"):
        if "environments" in yaml.safe_load(text):
            (tmp_path / "study.yaml").write_text(text)
            assert load_config(tmp_path / "study.yaml").environments


def run_example(source, namespace):
    """Run an example. A comment after a `print` at the top level, or below it, is its output."""
    lines = [*source.splitlines(), ""]
    for statement in ast.parse(source).body:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module([statement], []), "<example>", "exec"), namespace)
        last, following = lines[statement.end_lineno - 1 : statement.end_lineno + 1]
        shown = last.partition("  # ")[2] or (following[2:] if following.startswith("# ") else "")
        if shown and ast.unparse(statement).startswith("print("):
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            output = printed.getvalue()
            assert doctest.OutputChecker().check_output(shown, output, flags), (last, output)


def test_an_example_that_shows_the_wrong_output_fails():
    run_example("print(1 / 3)  # 0.33...\nprint(2)\n# 2", {})
    for wrong in ("print(1)  # 2", "print(1)\n# 2"):
        with pytest.raises(AssertionError):
            run_example(wrong, {})


@pytest.mark.parametrize(
    "line",
    [
        "docker run markovscope",
        "make no-such-target",
        "markovscope run -- --no-such-flag",
        "python -m benchmarks.cases --no-such-flag",
        "python -m benchmarks.simulator an-argument",
    ],
)
def test_a_command_that_is_wrong_or_unknown_fails(line):
    with pytest.raises((AssertionError, SystemExit)):
        run_command(line.split())


def test_every_excuse_for_not_running_a_command_is_used():
    shell = [(kind, text) for page in PAGES for kind, text in fenced(page)]
    found = [words for kind, text in shell for words, _ in commands(kind, text)]
    assert set(map(excuse, found)) - {None} == set(NOT_RUN)


def test_the_aws_commands_are_valid_shell_and_fit_the_shipped_files():
    script = "".join(blocks(AWS, "sh"))
    assert subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0
    files = re.findall(r"\baws/[\w.]+", script)
    assert files and [file for file in files if not (ROOT / file).is_file()] == []
    cluster = yaml.safe_load((ROOT / "aws/cluster.yaml").read_text())
    (bucket,), (storage,) = cluster["HeadNode"]["Iam"]["S3Access"], cluster["SharedStorage"]
    assert set(re.findall(r"BUCKET=(\S+)", script)) == {bucket["BucketName"]}
    assert f"AWS_DEFAULT_REGION={cluster['Region']}\n" in script
    assert f"cd {storage['MountDir']}\n" in script


def test_the_benchmarks_that_the_text_names_take_those_arguments():
    text = "".join(page.read_text() for page in PAGES)
    lines = sorted(set(re.findall(r"`(python\s+-m\s+benchmarks\.[^`]+)`", text)))
    assert lines
    for line in lines:
        run_command(shlex.split(line))


@pytest.fixture
def tiny_trainings(monkeypatch):
    """The examples show the calls, and a full training would take minutes."""
    tiny, train = SimulatorSettings(context=4, updates=5, width=16, layers=1), Simulator.train
    monkeypatch.setattr(Simulator, "train", lambda log, **k: train(log, **k | {"settings": tiny}))
    one_run = {"steps": 1, "budget": 1e-6, "workers": 1, "folder": "runs"}
    monkeypatch.setattr(markovscope, "payoff", partial(markovscope.payoff, **one_run))


@each([page for page in PAGES if blocks(page, "python", "sh", "console") and page != TUTORIAL])
def test_examples_run(page, tmp_path, monkeypatch, tiny_trainings):
    """A page's examples run in order, and share their names and files."""
    monkeypatch.chdir(tmp_path)
    for folder in ("config", "profiles"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    if "drive.mcap" in page.read_text():
        write_drive(tmp_path / "drive.mcap")
    for folder in re.findall(r'"(results/\w+)"', "".join(blocks(page, "python"))):
        write_study(tmp_path / folder, seeds_of(), seeds_of("drop", dimensions=["angle"]))
    namespace = {"__name__": "__main__"}
    for language, text in fenced(page):
        if language == "python":
            run_example(text, namespace)
            for test in re.findall(r"^def (test_\w+)", text, re.MULTILINE):
                namespace[test]()
        elif "use rule" in text:
            (tmp_path / "Snakefile").write_text(text)
            assert "markov_train" in dry_run([])
        for words, shown in commands(language, text):
            run_command(words, shown, real_study="\nmarkovscope pack" in page.read_text())
