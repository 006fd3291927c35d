"""Every run that a config asks for. Planning refuses a run that could not start."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import gymnasium as gym

from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.perturbations import Baseline, Perturbation
from markovscope.errors import InputError, did_you_mean, naming
from markovscope.study.config.model import EnvironmentConfig, StudyConfig
from markovscope.study.config.sweeps import expand
from markovscope.study.fingerprint import fingerprint_of_env
from markovscope.study.measures import study_measures
from markovscope.study.planned_agents import PlannedAgent, given_files, planned_agents
from markovscope.study.run_envs import make_clean_env
from markovscope.study.runs import Environment, Run, users_fingerprint
from markovscope.study.stored import NO_FIX, RANDOM_AGENT, RANDOM_REFERENCE, TRAINING_FILE

MOST_RUNS = 100_000

_RESERVED_FOLDERS = ("logs", "partial", "what-if")
_RESERVED_ENDINGS = (".csv", ".html", ".json", ".sha256", ".yaml", ".zip")


class Plan:
    """The runs of a study, in the order of its tables."""

    def __init__(self, config: StudyConfig) -> None:
        self.config = config
        # Snakemake passes its sys.path on to every job.
        sys.path.extend(str(f) for f in config.python_path if str(f) not in sys.path)
        self.measures = study_measures(config.measures, config.has_gain)
        with naming("measures"):
            self.measure_code = {name: users_fingerprint(name) for name in config.measures}
        self.environments: list[Environment] = []
        self.runs: list[Run] = []
        perturbations: list[str] = []
        for name, entry in config.environments.items():
            with naming(f"environments.{name}"):
                perturbations += self._add_environment(name, entry)
        # Only a warning: a pattern may be meant for an environment that `--env` left out.
        for problem in _unmatched_patterns(config, list(dict.fromkeys(perturbations))):
            warnings.warn(problem, stacklevel=1)
        self._by_folder = {run.folder: run for run in self.runs}

    def run(self, folder: str) -> Run:
        """The run that has this folder."""
        if folder not in self._by_folder:
            raise InputError(f"The config asks for no run {folder}.")
        return self._by_folder[folder]

    def files(self, run: Run) -> list[str]:
        """The files of a run that the tables are made from."""
        names = [] if run.agent is None else [TRAINING_FILE]
        for stage in run.stages:
            names += [f"rollouts-{stage}.npz", *(measure.file(stage) for measure in self.measures)]
        return [f"{run.folder}/{name}" for name in names]

    def model_files(self, run: Run, stage: str) -> dict[str, str]:
        """The `model` that acts at a stage of a run, and its `training` record or `statistics`."""
        if run.given_model:
            return given_files(run.given_model, run.seed)
        if stage == "random":
            return {}
        folder = (replace(run, perturbation=Baseline()) if run.uses_baseline_model else run).folder
        model = "model-early.zip" if stage == "early" else "model.zip"
        return {"model": f"{folder}/{model}", "training": f"{folder}/{TRAINING_FILE}"}

    def diagnoses(self, run: Run) -> list[str]:
        """Each gain that a run's recommended history may come from, followed by its rollouts.

        Random actions come first, since a trained policy can hide a fault.
        """
        if run.fix != "recommended":
            return []
        random, unfixed = Run(run.environment, run.perturbation, run.seed), replace(run, fix=NO_FIX)
        # An agent's own wrappers may give it variables that the random run lacks.
        sources = [(unfixed, "final")] if run.wrappers else [(random, "random"), (unfixed, "final")]
        return [
            f"{source.folder}/{name}"
            for source, stage in sources
            for name in (f"gain-{stage}.json", f"rollouts-{stage}.npz")
        ]

    def distinct_settings(self) -> list[dict[str, Any]]:
        """A `Run.setting` for each environment and each choice of the user's wrappers in it."""
        kinds = {
            (run.environment.name, *(w.users_code for w in (run.perturbation, *run.wrappers))): run
            for run in self.runs
        }
        return [run.setting() for run in kinds.values()]

    def rows(self) -> list[dict[str, Any]]:
        """What each row of runs.csv is about, and the folder that holds its results."""
        return [row for run in self.runs for row in self._rows_of(run)]

    def _rows_of(self, run: Run) -> Iterator[dict[str, Any]]:
        perturbation, usual = run.perturbation, run.environment.usual_names
        dimensions = [str(name) for name in getattr(perturbation, "dimensions", ())]
        for stage in run.stages:
            row = {
                "env": run.environment.name,
                "perturbation": perturbation.name,
                "agent": run.agent_name,
                "fix": run.fix,
                "stage": stage,
                "seed": run.seed,
                "kind": perturbation.kind,
                "dimensions": "+".join(dimensions),
                "level": perturbation.level,
                "level_name": perturbation.level_name,
                "label": perturbation.label,
                "folder": run.folder,
                "trains": run.agent is not None,
                "env_id": run.environment.id,
                "usual_dimensions": "+".join(usual.get(name, name) for name in dimensions),
            }
            is_reference = run.agent_name == RANDOM_AGENT and perturbation == Baseline()
            if is_reference and self.config.random_reference:
                names = {"perturbation": RANDOM_REFERENCE, "kind": RANDOM_REFERENCE}
                yield row | names | {"label": "Random actions"}
            if not is_reference or "random" in self.config.stages:
                yield row

    def _add_environment(self, name: str, entry: EnvironmentConfig) -> list[str]:
        """Add its runs, and return the names of its perturbations."""
        _require_text(name)
        dimensions = None if entry.dimensions is None else tuple(entry.dimensions)
        with closing(make_clean_env(entry.id or name, entry.kwargs, dimensions)) as env:
            code = fingerprint_of_env(entry.id or name, env)
            usual = _usual_names(env) if dimensions else {}
            environment = Environment(name, entry.id or name, entry.kwargs, dimensions, code, usual)
            taken = [*_RESERVED_FOLDERS, *(other.folder.lower() for other in self.environments)]
            folder = environment.folder.lower()
            if folder in taken or folder.endswith(_RESERVED_ENDINGS):
                raise InputError(f"the folder {environment.folder} is taken. Choose another name.")
            self.environments.append(environment)

            perturbations = self._perturbations(entry, env)
            trains = self.config.stages != ["random"] or entry.fixes or self.config.fixes
            agents = planned_agents(self.config, entry, environment.id, env) if trains else []
            for perturbation in perturbations:
                with naming(perturbation.name):
                    condition = Run(environment, perturbation, seed=0)
                    runs = list(self._condition_runs(condition, entry, agents, env))
                self.runs += [replace(r, seed=seed) for r in runs for seed in self.config.seed_list]
                if len(self.runs) > MOST_RUNS:
                    raise InputError(f"the study has over {MOST_RUNS:,} runs. Split it.")
        names = [perturbation.name for perturbation in perturbations]
        if problems := list(_unmatched_patterns(entry, names)):
            raise InputError(problems[0])
        return names

    def _perturbations(self, entry: EnvironmentConfig, env: gym.Env) -> list[Perturbation]:
        names = observation_columns(env).names
        perturbations: list[Perturbation] = [Baseline()]
        sources = {"": entry.perturbations, "the study's ": self.config.perturbations}
        for whose, sweeps in sources.items():
            for number, sweep in enumerate(sweeps, 1):
                with naming(f"{whose}perturbation {number}"):
                    perturbations += [each.named_for(env) for each in expand(sweep, names)]
        by_name: dict[str, Perturbation] = {}
        for perturbation in perturbations:
            if by_name.setdefault(perturbation.name, perturbation) != perturbation:
                raise InputError(f"two perturbations are called {perturbation.name}. Rename one.")
        return list(by_name.values())

    def _condition_runs(
        self, random: Run, entry: EnvironmentConfig, agents: list[PlannedAgent], env: gym.Env
    ) -> Iterator[Run]:
        """The runs under one perturbation, for one seed."""
        config, fixes = self.config, entry.fixes or self.config.fixes
        perturbed, is_baseline = random.perturbation.wrap(env), random.perturbation == Baseline()
        stages = tuple(
            stage
            for stage in ("early", "final")
            if stage in config.stages or (stage == "final" and fixes)
        )
        trained = replace(
            random,
            stages=stages,
            tensorboard=config.tensorboard,
            compiled_envs=config.compiled_envs,
        )
        for planned in agents:
            with naming(f"agent {planned.name}"):
                _require_text(planned.name)
                yield from planned.runs(trained, env, perturbed, fixes)
        is_needed = config.random_reference if is_baseline else fixes and fixes.recommended
        if is_needed or "random" in config.stages:
            yield random


def _unmatched_patterns(
    section: EnvironmentConfig | StudyConfig, names: list[str]
) -> Iterator[str]:
    recurrent = [section.fixes.recurrent] if section.fixes and section.fixes.recurrent else []
    for settings in [*(section.agents or {}).values(), *recurrent]:
        for pattern in settings.only or ():
            if not any(fnmatchcase(name, pattern) for name in names):
                advice = did_you_mean(pattern, names)
                yield f"`only` has {pattern!r}, which matches no perturbation. {advice}"


def _usual_names(env: gym.Env) -> dict[str, str]:
    """From the config's names for the dimensions to the environment's own."""
    given = observation_columns(env).names
    for name in given:
        if name in (*action_columns(env).names, "reward"):
            raise InputError(f"{name!r} is the name of an action or the reward. Choose another.")
    unnamed = env.env if isinstance(env, gym.Wrapper) else env
    return dict(zip(given, observation_columns(unnamed).names, strict=True))


def _require_text(name: str) -> None:
    """A name must come back from a CSV file as it went in."""
    try:
        survives = f"{float(name):.15g}" == name != "nan"
    except ValueError:
        survives = name.lower() not in ("", "true", "false")
    if not survives:
        raise InputError(f"tables would not read {name!r} back as a name. Put a word before it.")
