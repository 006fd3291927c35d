"""A study's report: one page that holds its findings, tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from markovscope.report.page import render
from markovscope.report.study import labels, marks
from markovscope.report.study.figures import Place, env_figures, places
from markovscope.report.study.findings import digits, estimate, findings, shown, usual_culprits
from markovscope.report.study.tables import EnvTables, matching, rows_of
from markovscope.report.style import embed
from markovscope.storage import PathLike, write_text
from markovscope.study.captions import CAPTIONS, INTERVAL_WORDS
from markovscope.study.config.figures import FiguresConfig
from markovscope.study.measures import BUILT_IN, EVALUATION, LONG_GAIN
from markovscope.study.results import StudyResults
from markovscope.study.stored import VERSIONS_FORMAT, folder_name

_MOST_LINKS_OF_A_CHILD = 8


def write_report(
    output_folder: PathLike,
    path: PathLike,
    missing: Sequence[str] = (),
    *,
    what_if: bool = True,
    figures: Mapping[str, Any] | None = None,
) -> None:
    """Write the self-contained page of the study in `output_folder`.

    Args:
        missing: What failed or has not run, a line each. The page is then marked as partial.
        what_if: False leaves out WHAT-IF results, which an earlier config may have left behind.
        figures: That part of the config.
    """
    folder = Path(output_folder)
    study, settings = StudyResults(folder), FiguresConfig(**figures or {})
    envs = [EnvTables.read(study, env, settings) for env in study.summary["env"].unique()]
    config, versions = folder / "config.yaml", folder / "versions.json"
    page = render(
        "study.html",
        missing=[str(line) for line in missing],
        envs=[_env_section(tables, folder / folder_name(tables.env)) for tables in envs],
        claims={
            paper: rows.to_dict("records")
            for paper, rows in study.claims.groupby("paper", sort=False)
        },
        what_if=_what_if_section(folder) if what_if else "",
        config=config.read_text("utf-8") if config.is_file() else "",
        packages=VERSIONS_FORMAT.read_json(versions)["packages"] if versions.is_file() else {},
        interval=INTERVAL_WORDS[settings.interval],
        verdicts=labels.VERDICTS,
        remedies=labels.REMEDIES,
        estimate=estimate,
        unknown=pd.isna,
    )
    write_text(path, page)


def _env_section(tables: EnvTables, folder: Path) -> dict[str, Any]:
    summary = tables.summary
    label_of = dict(zip(summary["perturbation"], summary["label"], strict=True))
    beside_reference = summary.drop(tables.reference.index)
    return {
        "name": tables.env,
        "folder": folder.name,
        "findings": {agent: findings(tables.of_agent(agent)) for agent in tables.agents},
        "has_verdicts": tables.has_verdicts,
        "digits": digits(tables, EVALUATION),
        "more_measures": [
            q for q in tables.quantities.values() if q is LONG_GAIN or q not in BUILT_IN
        ],
        "varying": [
            key for key in ("agent", "fix", "stage") if beside_reference[key].nunique() > 1
        ],
        "conditions": [
            {
                **row,
                "culprits": usual_culprits(tables, named),
                "shown": {name: shown(tables, row, q) for name, q in tables.quantities.items()},
            }
            for row, named in zip(summary.to_dict("records"), summary.itertuples(), strict=True)
        ],
        "notes": _notes(summary),
        "fixes": [
            row | {"label": label_of.get(row["perturbation"], row["perturbation"])}
            for row in tables.fixes.to_dict("records")
        ],
        "figures": [
            {**place._asdict(), "source": source, **CAPTIONS[place.name]._asdict()}
            for place, source in _pictures(tables, folder / "figures")
        ],
        "link_tables": list(_link_tables(tables)),
    }


def _notes(summary: pd.DataFrame) -> dict[str, int]:
    """Each distinct note, and the number by which rows refer to it."""
    notes = dict.fromkeys(part for note in summary["note"] for part in note.split(" | ") if part)
    return {note: number for number, note in enumerate(notes, 1)}


def _pictures(tables: EnvTables, folder: Path) -> Iterator[tuple[Place, str]]:
    if not folder.is_dir():  # a study that stopped early has tables but no figures
        styles = marks.styles(tables.settings)
        return ((place, embed(figure, *styles)) for place, figure in env_figures(tables))
    files = {place: folder / f"{place.stem}.png" for place in places(tables)}
    return ((place, embed(file)) for place, file in files.items() if file.is_file())


def _link_tables(tables: EnvTables) -> Iterator[dict[str, Any]]:
    """For the conditions of the lag picture, the links of the first seed that has a score."""
    for condition in tables.strongest().itertuples():
        for run in rows_of(tables.runs, condition).dropna(subset="mvs").head(1).itertuples():
            links = matching(rows_of(tables.links, condition), seed=run.seed)
            children = [
                {
                    "name": child,
                    "count": len(own),
                    "links": own.head(_MOST_LINKS_OF_A_CHILD).to_dict("records"),
                }
                for child, own in links.groupby("child", sort=False)
            ]
            clean = matching(tables.runs, perturbation="baseline", agent=run.agent, stage=run.stage)
            yield {
                "label": condition.label,
                "is_baseline": condition.kind == "baseline",
                "seed": run.seed,
                "mvs": run.mvs,
                "baseline_mvs": matching(clean, seed=run.seed)["mvs"].min(),
                "children": children,
            }


def _what_if_section(folder: Path) -> str:
    if not (folder / "what-if").is_dir():
        return ""
    from markovscope.report.what_if.section import render_section

    return str(render_section(folder))
