"""`markovscope payoff`."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any, get_args

from markovscope.cli import answers, sources
from markovscope.payoffs.settings import BUDGET, RECURRENT_BUDGET, EarlyEnds, PayoffSettings

_COUNTS = {
    "frames": "steps in the frame stack (default: 4), or in a log's history (default: 8)",
    "horizon": "the most steps that a return adds up (default: an episode, or 100 in a long log)",
    "workers": "processes that train (default: one for each core)",
}
_PASSED_ON = (
    *_COUNTS,
    "budget",
    "floor",
    "recurrent",
    "ceiling",
    "folder",
    "reward_formula",
    "early_ends",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    sources.add_source_arguments(
        parser,
        steps_help="steps in each run (default: 10,000, or 100,000 with --recurrent, doubled while "
        "the curves rise), or to read from a log (default: 50,000)",
    )
    answers.add_answer_arguments(parser)
    parser.add_argument(
        "--budget",
        type=float,
        metavar="SECONDS",
        help=f"CPU time over all cores (default: {BUDGET}, or {RECURRENT_BUDGET} with --recurrent)",
    )
    for name, explanation in _COUNTS.items():
        parser.add_argument(f"--{name}", type=int, metavar="N", help=explanation)
    parser.add_argument(
        "--floor",
        type=float,
        default=PayoffSettings.floor,
        metavar="SHARE",
        help="the smallest gain that counts, of the return above random (default: %(default)s)",
    )
    parser.add_argument(
        "--reward-formula",
        metavar="FORMULA",
        help="a log's reward, like --reward-formula='-abs(next(room) - 21)'",
    )
    parser.add_argument(
        "--early-ends",
        choices=get_args(EarlyEnds),
        help="how a log's shorter episodes ended, if it has no column `terminated`",
    )
    group = parser.add_argument_group("for training")
    group.add_argument(
        "--agent",
        metavar="YAML",
        help="the learner as in a study's config, in a file or inline: "
        "'{algorithm: ppo, settings: {gamma: 0.9}}'",
    )
    group.add_argument("--recurrent", action="store_true", help="also train an LSTM policy")
    group.add_argument(
        "--ceiling", action="store_true", help="also train with the hidden state that probe finds"
    )
    group.add_argument("--folder", help="keep the runs and models here, for later calls to reuse")


def run(arguments: argparse.Namespace) -> int:
    """Compare the arms, and return the exit status."""
    from markovscope.payoffs.api import payoff

    answers.require_report_path(arguments)
    options = {name: getattr(arguments, name) for name in _PASSED_ON}
    options |= sources.source_options(arguments) | {"agent": _agent(arguments.agent)}
    with answers.working("Comparing") as show, sources.opened(arguments) as opened:
        source = opened if arguments.env is None else partial(sources.env_from, arguments)
        # Training takes minutes, so a batch job's log gets the steps too.
        result = payoff(source, progress=show if sys.stderr.isatty() else answers.tell, **options)
    answers.give(result, arguments)
    return 0


def _agent(text: str | None) -> Any:
    from markovscope.study.config.documents import parse_text, read_document, tidy

    if text is None:
        return None
    is_file = text.endswith((".yaml", ".yml", ".json"))
    return tidy(read_document(Path(text)) if is_file else parse_text(text, "--agent"))
