"""The valid values of each parameter, shared by the perturbations and their wrappers."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat

from markovscope.settings import Share, validated

Dimensions = str | int | Iterable[str | int]

_TYPES: dict[str, Any] = {
    "after": Annotated[int, Field(ge=0, le=10**12)],
    "base": Annotated[float, Field(ge=-1, le=1)],
    "count": Annotated[int, Field(ge=1, le=1000)],
    "dimension": str | int,
    "duration": Annotated[int, Field(ge=1, le=10**12)],
    "frames": Annotated[int, Field(ge=2, le=1001)],
    "lag": Annotated[int, Field(ge=1, le=1000)],
    "order": Annotated[int, Field(ge=1, le=100)],
    "probability": Share,
    "scale": Annotated[float, Field(ge=1e-30)],
    "sigma": NonNegativeFloat,
    "step": Annotated[float, Field(ge=1e-12)],
    "steps": Annotated[int, Field(ge=0, le=10_000)],
    "variance": NonNegativeFloat,
}


def checked(name: str, value: Any) -> Any:
    """A parameter in its one canonical form, or an error that says what it takes.

    >>> checked("variance", 2), checked("dimensions", "pole_angle")
    (2.0, ('pole_angle',))
    """
    if name in ("dimensions", "coefficients"):
        is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        return tuple(checked(name[:-1], item) for item in (value if is_list else [value]))
    value = validated(name, value, _TYPES.get(name, float))
    # Adding 0 turns -0.0 into 0.0, so that equal values have equal names.
    return value + 0 if isinstance(value, float) else value
