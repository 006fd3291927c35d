"""Tables and a report of the runs that are finished, kept apart from a whole study's."""

import shutil
from collections import defaultdict
from pathlib import Path

from markovscope.errors import InputError
from markovscope.storage import write_text
from markovscope.study.runner.failures import name_runs
from markovscope.study.runner.status import StudyStatus

_FOLDER = "partial"
_MARK = "PARTIAL.txt"


def write_partial_report(status: StudyStatus) -> Path:
    """Report on each run with no job left or stale, and return the page's path."""
    from markovscope.report.study.page import write_report
    from markovscope.study.tables.writing import write_tables

    study, unfinished = status.plan.config.output, status.unfinished_runs
    rows = [row for row in status.plan.rows() if row["folder"] not in unfinished]
    if not rows:
        raise InputError(f"No run in {study} is finished, so there is nothing to report on yet.")
    by_condition = defaultdict(list)
    for run in sorted(unfinished):
        by_condition[Path(run).parent].append(run)
    missing = [name_runs(runs) for runs in by_condition.values()]
    if status.plan.config.what_if:
        missing.append("the WHAT-IF case studies")

    remove_partial_report(study)
    folder = study / _FOLDER
    if folder.exists():
        raise InputError(f"{folder} is in the way of the partial report. Move it.")
    write_text(folder / _MARK, "\n".join(["These tables leave out:", *missing, ""]))
    config = status.plan.config
    write_text(folder / "config.yaml", config.to_yaml(folder))
    write_tables(rows, study, functions=config.measures, gain=config.has_gain, target=folder)
    write_report(folder, folder / "report.html", missing, figures=vars(config.figures))
    return folder / "report.html"


def remove_partial_report(study: Path) -> None:
    """Remove what `write_partial_report` wrote, and nothing else."""
    if (study / _FOLDER / _MARK).is_file():
        shutil.rmtree(study / _FOLDER)
