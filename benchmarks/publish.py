"""Run bundled studies, and publish their tables, figures and provenance in docs/results.

    python -m benchmarks.publish NAME ... [--cores N] [--sdm conda]

A study that is finished and up to date is only copied. Flags that this script does not know go to
Snakemake.
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

from markovscope.cli.main import main as markovscope

PUBLISHED = Path("docs/results")


class Study(NamedTuple):
    config: str
    figures: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    folder: str | None = None  # under results/, where studies share their runs


STUDIES = {
    "default": Study("default", ("*/overview",)),
    "faults": Study("faults", ("*/fault-bars",)),
    "fixes": Study("fixes", ("*/fixes",)),
    "agents": Study("agents", ("*/stages*",)),
    **{
        f"nonlinear/{test}": Study("nonlinear", (), ("--set", f"mvs.test={test}"), "nonlinear")
        for test in ("parcorr", "robust_parcorr", "gpdc", "cmiknn")
    },
    "what-if": Study("what-if", ("*/rewards", "*/cases", "*/augmentation")),
    "what-if-sparse": Study(
        "what-if", ("*/rewards",), ("--set", "what_if.heating.reward_every=12")
    ),
    "paper": Study(
        "paper",
        (
            "*-learning-curves",
            "*/drop-bars",
            "Cart*/gaussian-return-*",
            "Cart*/ar-return-against-*",
        ),
    ),
    "paper-20-seeds": Study("paper-20-seeds"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument(
        "names", nargs="+", choices=STUDIES, metavar="NAME", help=", ".join(STUDIES)
    )
    arguments, for_snakemake = parser.parse_known_args()
    for name in arguments.names:
        study = STUDIES[name]
        folder, globs = f"results/{study.folder or name}", [f"{f}.png" for f in study.figures]
        run = ["run", "--config", study.config, "--output", folder, *study.flags]
        pack = ["pack", folder, "--output", str(PUBLISHED / name), "--tables-only", *globs]
        if status := markovscope([*run, "--", *for_snakemake]):
            return status
        shutil.rmtree(PUBLISHED / name, ignore_errors=True)  # git has what this replaces
        if status := markovscope(pack):
            return status
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
