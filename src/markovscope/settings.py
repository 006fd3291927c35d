"""The base of all settings: one dataclass is both a function's options and a part of a config."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from markovscope.errors import InputError, did_you_mean, require_known

Probability = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]

_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "a mapping of names to values",
}
_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Subclass as a frozen dataclass. Pydantic checks each field against its annotation.

    The docstring under a field describes it in the config's schema. A rule that ties several
    fields together goes in `__post_init__`, after the call to this one.
    """

    __pydantic_config__ = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    def __post_init__(self) -> None:
        for field in fields(self):
            value = validated(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """The settings with these values. An unknown name is answered with the nearest one."""
        require_known(options, [field.name for field in fields(cls)], "unknown key")
        return cls(**options)


def validated(name: str, value: Any, annotation: Any) -> Any:
    """The value as its annotation's type, or an error that says what `name` takes.

    >>> validated("alpha", 2, Probability)
    Traceback (most recent call last):
    markovscope.errors.InputError: alpha is 2. Give a number above 0 and below 1.
    """
    adapter = _adapter(annotation)
    try:
        # Outside strict mode, pydantic reads True as the number 1.
        return adapter.validate_python(value, strict=isinstance(value, bool))
    except ValidationError:
        raise InputError(f"{name} is {value!r}. {_advice(value, adapter.json_schema())}") from None


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))


def _advice(value: Any, schema: dict[str, Any]) -> str:
    options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    if len(options) == 1 and "enum" in options[0]:
        return did_you_mean(value, options[0]["enum"])
    return f"Give {', or '.join(map(_wanted, options))}."


def _wanted(schema: dict[str, Any]) -> str:
    if "description" in schema:
        return str(schema["description"])
    bounds = [f"{words} {schema[key]:,}" for key, words in _BOUNDS.items() if key in schema]
    if {"minimum", "maximum"} <= schema.keys():
        bounds = [f"from {schema['minimum']:,} to {schema['maximum']:,}"]
    return f"{_TYPES[schema['type']]} {' and '.join(bounds)}".replace(
        "number at", "number of at"
    ).strip()
