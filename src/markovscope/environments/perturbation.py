"""What every kind of perturbation has: valid values, a name, and a way to wrap an environment."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import gymnasium as gym

from markovscope.environments.naming import observation_columns
from markovscope.environments.parameters import checked

_LONGEST_NAME = 120
_PLAIN_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Perturbation:
    """A frozen description of a change to an environment. Its fields are its wrapper's options.

    A kind sets `kind`, `wrapper`, `template` (its label, with fields in braces) and `level_field`.
    """

    kind: ClassVar[str]
    wrapper: ClassVar[Callable[..., gym.Env]]
    template: ClassVar[str]
    level_field: ClassVar[str | None] = None

    def __post_init__(self) -> None:
        for name, value in self._values().items():
            object.__setattr__(self, name, checked(name, value))

    @property
    def name(self) -> str:
        """A stable name that is safe in paths, and differs between any two values."""
        words = [self.kind]
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name == "dimensions":
                words.append("+".join(map(_dimension_word, value)) or "all")
            elif value != field.default:
                words.append(f"{field.name}_{_numbers(value, '_')}")
        return shortened("-".join(words))

    @property
    def label(self) -> str:
        """A description for people."""
        values = self._values()
        dimensions = ", ".join(map(str, values.pop("dimensions", ()))) or "all dimensions"
        texts = {name: _numbers(value, ", ") for name, value in values.items()}
        return self.template.format(dimensions=dimensions, **texts)

    @property
    def level_name(self) -> str | None:
        """What its level is called, where that is one of its values."""
        return self.level_field

    @property
    def level(self) -> float | None:
        """How strong it is, among perturbations of its kind: a figure's x-axis."""
        return None if self.level_field is None else float(getattr(self, self.level_field))

    @property
    def users_code(self) -> tuple[str, ...]:
        """Each wrapper that it names as module:Wrapper."""
        return ()

    def wrap(self, env: gym.Env) -> gym.Env:
        """The perturbed environment."""
        return type(self).wrapper(env, **self._values())

    def named_for(self, env: gym.Env) -> Self:
        """The same perturbation, with any dimension given by index given by its name in `env`."""
        if not (dimensions := getattr(self, "dimensions", ())):
            return self
        columns = observation_columns(env)
        names: Any = {"dimensions": [columns.names[i] for i in columns.indices(dimensions)]}
        return replace(self, **names)

    def for_rollouts(self) -> Self:
        """The perturbation as it stands at the end of training."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, which `from_dict` reads."""
        values = self._values().items()
        return {"kind": self.kind} | {k: list(v) if isinstance(v, tuple) else v for k, v in values}

    def _values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def shortened(name: str) -> str:
    """A name short enough for any file system, and as unique as the one given."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 11]}.{_digest(name)}"


def name_word(value: Any) -> str:
    """Any JSON value as a word that is safe in paths, and differs between any two values.

    >>> name_word(2.0), name_word([64, 64]), name_word("lin_1e-3"), name_word("a/b")
    ('2', '64+64', 'lin_1e-3', 'a_b.c14cddc033')
    """
    items = value if isinstance(value, list) else [value]
    text = "+".join(_numbers(v, "") if isinstance(v, float) else str(v) for v in items)
    if re.fullmatch(r"[\w.+-]*\w", text, re.ASCII):
        return text
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', text).strip('_')[:30]}.{_digest(text)}"


def _dimension_word(dimension: str | int) -> str:
    if isinstance(dimension, int) or (_PLAIN_WORD.fullmatch(dimension) and dimension != "all"):
        return str(dimension)
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', dimension)}.{_digest(dimension)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]


def _numbers(value: Any, separator: str) -> str:
    """The shortest text that reads back as the same number or numbers."""
    numbers = value if isinstance(value, tuple) else (value,)
    return separator.join(repr(number).removesuffix(".0") for number in numbers)
