"""Every key of a study's config. `make schema` turns this file into config/schema.json."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from markovscope.errors import InputError, require_known
from markovscope.measures.history_gain.settings import GainSettings
from markovscope.measures.mvs import MvsSettings
from markovscope.study.columns import TAKEN_NAMES
from markovscope.study.config.agents import AgentConfig, Trainer
from markovscope.study.config.figures import FiguresConfig
from markovscope.study.config.paths import with_relative_paths
from markovscope.study.config.section import Section
from markovscope.study.measures import study_quantities
from markovscope.study.what_if.config import WhatIfConfig

CONFIG_VERSION = 1
MOST_SEEDS = 1000
STACKED_FRAMES = 4

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}$")]
Stage = Literal["random", "early", "final"]


def keyed_by_name(given: Any) -> Any:
    """Take a name, or a list of names, as short for entries with default settings."""
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: {} for name in names}
    return given


def _switched(given: Any, on: Any, off: Any) -> Any:
    """Take true and false as short for default settings and for none."""
    return (on if given else off) if isinstance(given, bool) else given


class FixesConfig(Section):
    """Remedies to retrain with under each perturbation."""

    recommended: bool = True
    """Add the history that `check` recommends."""
    frame_stack: Annotated[int, Field(ge=2, le=64)] | None = STACKED_FRAMES
    """Stack this many observations, whatever the verdict."""
    recurrent: AgentConfig | None = None
    """Train RecurrentPPO with these settings."""

    @field_validator("frame_stack", "recurrent", mode="before")
    @classmethod
    def _accept_a_switch(cls, given: Any, info: ValidationInfo) -> Any:
        return _switched(given, STACKED_FRAMES if info.field_name == "frame_stack" else {}, None)

    @field_validator("recurrent")
    @classmethod
    def _require_recurrent_ppo(cls, agent: AgentConfig | None) -> AgentConfig | None:
        if agent and (
            agent.algorithm not in (None, "recurrent_ppo") or agent.trainer == "compiled"
        ):
            raise InputError(
                "this remedy is always recurrent_ppo under sb3. Remove `algorithm` and `trainer`."
            )
        if agent and (agent.model or agent.train_on != "each"):
            raise InputError("a remedy trains under each fault. Remove `model` and `train_on`.")
        return agent


class EnvironmentConfig(Section):
    """An environment, and what is done to it."""

    id: str | None = None
    """A Gymnasium id, or module:id for your own. By default, the environment's name."""
    kwargs: dict[str, Any] = {}
    """Keyword arguments for gymnasium.make."""
    dimensions: list[Annotated[str, Field(min_length=1)]] | None = None
    """Names for the observation's dimensions."""
    steps: PositiveInt = 50_000
    """The training budget of each run."""
    perturbations: list[dict[str, Any]] = []
    """Conditions beside the baseline. A list of values for a field sweeps over them."""
    agents: Annotated[dict[Name, AgentConfig], Field(min_length=1)] | None = None
    """Agents in place of the study's."""
    fixes: FixesConfig | None = None
    """Remedies in place of the study's."""

    @field_validator("agents", mode="before")
    @classmethod
    def _accept_a_list_of_names(cls, given: Any) -> Any:
        return keyed_by_name(given)

    @field_validator("fixes", mode="before")
    @classmethod
    def _accept_a_switch(cls, given: Any) -> Any:
        return _switched(given, {}, {"recommended": False, "frame_stack": None})


class RolloutsConfig(Section):
    """What is collected from each trained policy."""

    count: Annotated[int, Field(ge=1, le=100)] = 3
    """Rollouts, each under a fresh seed."""
    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 2000
    """Steps in each rollout."""
    deterministic: bool = True
    """Take the policy's most likely action rather than sample one."""
    evaluation_episodes: PositiveInt = 50
    """Episodes over which the trained policy's return is averaged."""


class StudyConfig(Section):
    """A markovscope study."""

    version: PositiveInt = CONFIG_VERSION
    """The version of this format."""
    output: Path = Path("results/study")
    """The folder of results. By default, results/ and the config file's name."""
    python_path: list[Path] = []
    """Folders that hold your own modules, beside the current one and the config's."""
    seeds: Annotated[int, Field(ge=1, le=MOST_SEEDS)] | list[NonNegativeInt] = 3
    """A list of seeds, or a count N for the seeds 0 to N - 1."""
    trainer: Trainer = "auto"
    """The compiled PPO, stock Stable-Baselines3, or the first where it supports the settings."""
    compiled_envs: bool = True
    """Step compiled copies of CartPole, Pendulum and Acrobot, where they match Gymnasium's."""
    agents: Annotated[dict[Name, AgentConfig], Field(min_length=1)] = {"ppo": AgentConfig()}
    """The learners, by name."""
    tensorboard: bool = False
    """Log each run's training into its folder, for TensorBoard."""
    stages: Annotated[list[Stage], Field(min_length=1)] = ["final"]
    """The policies to measure under. The early one has had a tenth of the budget."""
    random_reference: bool = True
    """Also measure each clean environment under random actions."""
    environments: dict[str, EnvironmentConfig] = {}
    """The environments, by id or by a name of your own."""
    perturbations: list[dict[str, Any]] = []
    """Conditions for every environment, beside its own."""
    fixes: FixesConfig | None = None
    """Retrain with remedies, and report the share of lost return that each recovers."""
    rollouts: RolloutsConfig = RolloutsConfig()
    mvs: MvsSettings = MvsSettings()
    history_gain: GainSettings | Literal[False] = GainSettings()
    """False leaves out the gain, and with it the verdicts and much of a study's cost."""
    measures: list[str] = []
    """Your own functions from Trajectories to a number, each as module:function."""
    figures: FiguresConfig = FiguresConfig()
    what_if: WhatIfConfig | None = None
    """The case studies of the WHAT-IF paper."""

    @field_validator("environments", "agents", mode="before")
    @classmethod
    def _accept_a_list_of_names(cls, given: Any) -> Any:
        return keyed_by_name(given)

    @field_validator("fixes", "what_if", mode="before")
    @classmethod
    def _accept_a_switch(cls, given: Any) -> Any:
        return _switched(given, {}, None)

    @field_validator("history_gain", mode="before")
    @classmethod
    def _accept_true(cls, given: Any) -> Any:
        return _switched(given, {}, False)

    @field_validator("seeds", mode="before")
    @classmethod
    def _check_seeds(cls, given: Any) -> Any:
        if isinstance(given, str) and given.isdecimal():
            given = int(given)
        if type(given) is int and 1 <= given <= MOST_SEEDS:
            return given
        is_list = isinstance(given, list) and 1 <= len(given) <= MOST_SEEDS
        if not is_list or any(type(seed) is not int or not 0 <= seed < 2**31 for seed in given):
            raise InputError(
                f"give a count from 1 to {MOST_SEEDS}, or a list of whole numbers from 0 to "
                f"2**31 - 1, not {given!r}."
            )
        if len(set(given)) < len(given):
            raise InputError("a seed is listed twice, which would narrow the intervals. Remove it.")
        return given

    @field_validator("measures")
    @classmethod
    def _require_free_names(cls, functions: list[str]) -> list[str]:
        taken = set(TAKEN_NAMES)
        for function in functions:
            module, _, name = function.rpartition(":")
            if not module or not name.isidentifier():
                raise InputError(f"write {function!r} as module:function.")
            if name.lower() in taken:
                raise InputError(f"the tables have a {name!r} already. Rename the function.")
            taken.add(name.lower())
        return functions

    @model_validator(mode="after")
    def _require_work(self) -> Self:
        if not self.environments and self.what_if is None:
            raise InputError(
                "the study is empty. Add `environments`, such as `environments: [CartPole-v1]`, "
                "or run `markovscope init` for a starter config."
            )
        return self

    @model_validator(mode="after")
    def _require_the_gain_where_it_is_used(self) -> Self:
        remedies = [entry.fixes or self.fixes for entry in self.environments.values()]
        if not self.history_gain:
            if any(remedies) or self.what_if:
                raise InputError("`fixes` and `what_if` need `history_gain`. Set it to true.")
        elif not self.history_gain.explain and any(each and each.recommended for each in remedies):
            raise InputError("the recommended fix needs `history_gain.explain`. Set it to true.")
        return self

    @model_validator(mode="after")
    def _require_known_panels(self) -> Self:
        known = [quantity.column for quantity in study_quantities(self.measures, self.has_gain)]
        require_known(self.figures.measures, known, "figures.measures has")
        return self

    @property
    def seed_list(self) -> list[int]:
        """The seeds themselves, in order."""
        return list(range(self.seeds)) if isinstance(self.seeds, int) else sorted(self.seeds)

    @property
    def has_gain(self) -> bool:
        """Whether it measures history gain."""
        return self.history_gain is not False

    @property
    def names_modules(self) -> bool:
        """Whether it names anything to import, which may then lie beside the config."""
        parts = self.model_dump(include={"environments", "perturbations", "agents", "measures"})
        return re.search(r"\w:\w", str(parts)) is not None

    def to_yaml(self, folder: Path | None = None) -> str:
        """The config with every default filled in. Loading it gives the same study.

        Args:
            folder: The study's folder, if the text is for it. No path is then absolute.
        """
        document = self.model_dump(mode="json")
        if folder is not None:
            document = with_relative_paths(document, self.model_dump(), folder)
            del document["output"]
        for name, entry in self.environments.items():
            # JSON would turn a numeric key into text, and infinity into null.
            document["environments"][name]["kwargs"] = entry.kwargs
            document["environments"][name]["perturbations"] = entry.perturbations
        document["perturbations"] = self.perturbations
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
