"""What every part of a config has in common."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator

from markovscope.errors import InputError, require_known
from markovscope.settings import Settings


class Section(BaseModel):
    """A frozen part of a config, which names an unknown key and the nearest known one."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # a YAML key with nothing under it
            return {}
        if isinstance(given, dict):
            require_known(given, cls.model_fields, "unknown key")
        return given

    @field_validator("*", mode="before")
    @classmethod
    def _expand_shorthand(cls, given: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(field.default, Settings) and isinstance(given, dict | None):
            return field.default.from_options(given or {})
        if given is None and isinstance(field.default, list | dict):  # an empty key
            return field.default.copy()
        if isinstance(given, str | dict) and isinstance(field.default, list):
            return [given]
        is_switch = isinstance(field.default, bool) or Literal[False] in get_args(field.annotation)
        if isinstance(given, bool) and not is_switch:  # pydantic would take it for 1 or 0
            raise InputError(f"this is not a switch. Give a value, not {str(given).lower()}.")
        return given
