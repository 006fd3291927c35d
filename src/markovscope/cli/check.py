"""`markovscope check`."""

import argparse
import re
import shlex
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovscope.cli import answers, sources
from markovscope.cli.roles import roles_from
from markovscope.errors import InputError
from markovscope.importing import import_named, look_in_current_folder
from markovscope.measures.history_gain.settings import CHECK_SECONDS, GainSettings

if TYPE_CHECKING:
    from markovscope.diagnosis.result import CheckResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    sources.add_source_arguments(
        parser,
        steps_help="steps to use (default: all of a log; 5,000 from an environment, and more "
        "if the answer is too close to call)",
    )
    answers.add_answer_arguments(parser)
    answers.add_budget_argument(parser, CHECK_SECONDS)
    answers.add_verdict_arguments(parser, GainSettings.floor, "gain")
    parser.add_argument(
        "--encoder",
        help="check a representation: module:function, a saved Stable-Baselines3 model that you "
        "trust, or the columns of a log that hold one ('z_*'). Images need none",
    )
    parser.add_argument(
        "--fix", metavar="FILE.csv", help="write the log with the columns of the fix"
    )
    parser.add_argument(
        "--fail-on-violation", action="store_true", help="exit with 1 if the state is not Markov"
    )
    parser.add_argument(
        "--lags",
        type=int,
        default=GainSettings.lags,
        metavar="N",
        help="the longest window that a fix may hold (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    """Check the source, and return the exit status."""
    from markovscope.diagnosis.api import check

    answers.require_report_path(arguments)
    if arguments.fix is not None:
        _require_fix_path(arguments)
    with answers.working("Reading") as progress, sources.opened(arguments) as source:
        result = check(
            source,
            **sources.source_options(arguments),
            encoder=_encoder(arguments.encoder),
            lags=arguments.lags,
            floor=arguments.floor,
            with_matrix=arguments.report is not None,
            budget=arguments.budget,
            progress=progress,
        )
    answers.give(result, arguments)
    if arguments.fix is not None:
        _write_fix(result, arguments)
    if arguments.fail_on_violation and result.verdict == "not_markov":
        return answers.NOT_MARKOV
    return answers.exit_status(result.verdict, arguments)


def _encoder(given: str | None) -> Any:
    if given is None or not re.fullmatch(r"[\w.]+:[\w.]+", given):
        return given
    look_in_current_folder(given.partition(":")[0])
    return import_named(given)


def _require_fix_path(arguments: argparse.Namespace) -> None:
    from markovscope.data.logs.writing import require_log_path

    if arguments.env is not None:
        raise InputError("--fix writes a log. For an environment, call result.fix(env) in Python.")
    if arguments.report and Path(arguments.report).resolve() == Path(arguments.fix).resolve():
        raise InputError("--fix and --report name the same file. Give each its own.")
    require_log_path(arguments.fix, *sources.input_files(arguments))


def _write_fix(result: "CheckResult", arguments: argparse.Namespace) -> None:
    from markovscope.data.logs.writing import write_log
    from markovscope.diagnosis.wording import added_columns
    from markovscope.sources.fixes import NothingAddedWarning

    given = roles_from(arguments).given()
    # Split points are no column of the log, but become one in the fixed file.
    splits = None if "episode" in result.roles else given.pop("episode", None)
    with warnings.catch_warnings(action="ignore", category=NothingAddedWarning):  # said below
        fixed = result.fix(arguments.log, **({"episode": splits} if splits else {}))
    write_log(arguments.fix, fixed)
    added = list(result.additions.sources())
    if not added:
        answers.tell(f"Wrote {arguments.fix} with no column added: no history is recommended.")
        return
    roles = {role: result.roles.get(role, ()) for role in given}
    if "state" in roles:
        roles["state"] += tuple(added)
    flags = [f"--{role}={','.join(names) or 'none'}" for role, names in roles.items()]
    command = shlex.join(["markovscope", "check", arguments.fix, *flags])
    answers.tell(
        f"Wrote {arguments.fix}, adding {added_columns(result.additions)}. To check it:\n"
        f"  {command}"
    )
