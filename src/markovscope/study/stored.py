"""The formats of a run's files. Their layout is described in docs/reference/result-files.md."""

import re
from pathlib import Path
from typing import TypeVar

from markovscope.errors import StoredFileError
from markovscope.results import Result
from markovscope.storage import Format

TRAINING_FORMAT = Format("training")
MVS_FORMAT = Format("mvs")
GAIN_FORMAT = Format("history_gain")
MEASURE_FORMAT = Format("measure")
VERSIONS_FORMAT = Format("versions")
PROVENANCE_FORMAT = Format("provenance")

TRAINING_FILE = "training.json"

NO_FIX = "none"
RANDOM_AGENT = "random"
RANDOM_REFERENCE = "random_policy"
EARLY_SHARE = 0.1
RECURRENT_AGENT = "recurrent"

R = TypeVar("R", bound=Result)


def read_result(kind: type[R], stored_as: Format, path: Path) -> R:
    """The result in one of a run's JSON files."""
    fields = stored_as.read_json(path)
    try:
        return kind.from_dict(fields)
    except StoredFileError as error:
        raise stored_as.damaged(path, "a field is missing or of the wrong type") from error


def run_folder(env: str, perturbation: str, agent: str, fix: str, seed: int) -> str:
    """A run's folder within the study's."""
    learner = agent if fix == NO_FIX else f"{agent}+{fix}"
    return f"{folder_name(env)}/runs/{perturbation}/{learner}/seed-{seed}"


def folder_name(text: str) -> str:
    """A name that is safe as one folder.

    >>> folder_name("my_envs:lab/Boiler-v0")
    'my_envs_lab_Boiler-v0'
    """
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("._-")[:100] or "env"
