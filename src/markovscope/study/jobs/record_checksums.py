"""Close a study: say what made its results, and list them with their checksums."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from markovscope.study.checksums import PROVENANCE, write_checksums
from markovscope.study.provenance import commit, cpu_name, imported_versions
from markovscope.study.stored import (
    PROVENANCE_FORMAT,
    TRAINING_FILE,
    TRAINING_FORMAT,
    VERSIONS_FORMAT,
)


def record_checksums(
    folder: Path, results: Sequence[str], settings: Sequence[Mapping[str, Any]]
) -> None:
    """Write provenance.json and checksums.sha256.

    Args:
        folder: The study's.
        results: Its files, and the folders of its runs and figures.
        settings: A `Run.setting` for each environment and each wrapper of the user's.
    """
    for setting in settings:
        _load_environment(setting)
    trainings = [file for name in results if (file := folder / name / TRAINING_FILE).is_file()]
    cpus = {TRAINING_FORMAT.read_json(file).get("cpu", "unknown") for file in trainings}
    packages = VERSIONS_FORMAT.read_json(folder / "versions.json")["packages"]
    record = {
        "commit": commit(),
        "system": f"{platform.system()} {platform.machine()}",
        "cpus": sorted(cpus or [cpu_name()]),
        "packages": dict(sorted((packages | imported_versions()).items())),
    }
    PROVENANCE_FORMAT.write_json(folder / PROVENANCE, record)
    write_checksums(folder, [*results, PROVENANCE])


def _load_environment(setting: Mapping[str, Any]) -> None:
    """Import all that it does, which some simulators put off until their first reset."""
    from markovscope.study.run_envs import make_run_env  # a study without runs has no Gymnasium

    with closing(make_run_env(setting)) as env:
        env.reset(seed=0)
