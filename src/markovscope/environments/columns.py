"""A Gymnasium space as named columns of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.data.grids import cell_names, is_grid, is_image
from markovscope.environments.spaces import flatten, parts_of, without_prefix
from markovscope.errors import InputError, did_you_mean

_MOST_NUMBERED_CELLS = 256
_MOST_CATEGORIES = 100_000


@dataclass(frozen=True)
class Column:
    """One variable: a number within bounds, or a category coded 0, 1, 2, ...

    `grid` names the grid, if any, that the variable is a cell of.
    """

    name: str
    low: float = -np.inf
    high: float = np.inf
    labels: tuple[str, ...] = ()
    grid: str = ""

    @property
    def width(self) -> int:
        """The entries that it takes in a vector, where categories are one-hot."""
        return len(self.labels) or 1


@dataclass(frozen=True)
class Columns:
    """The variables of a space. A `Discrete` is one categorical column, and text has none.

    >>> space = spaces.Dict(gear=spaces.Discrete(3, start=-1), speed=spaces.Box(0, 9, (2,)))
    >>> columns = Columns.of(space, "obs")
    >>> columns.names, columns.categories
    (('gear', 'speed_0', 'speed_1'), {'gear': ('-1', '0', '1')})
    >>> columns.flatten({"gear": 1, "speed": [4, 5]})
    array([2., 4., 5.])
    """

    columns: tuple[Column, ...]
    space: gym.Space = field(hash=False)

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            repeated = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"More than one dimension is named {repeated!r}. Rename one.")

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    @staticmethod
    def of(space: gym.Space, prefix: str = "obs") -> "Columns":
        """Name the columns by a `Dict`'s keys, and otherwise by `prefix` and position."""
        found = columns_of(space, prefix)
        if not found:
            raise InputError(f"The space {space} holds no variable.")
        if isinstance(space, spaces.Dict):
            names = [without_prefix(column.name, prefix) for column in found]
        elif prefix == "action" and len(found) == 1:
            names = [prefix]
        elif _has_own_names(space):
            names = [column.name for column in found]
        else:
            names = [f"{prefix}_{index}" for index in range(len(found))]
        return Columns(tuple(map(_renamed, found, names)), space)

    @staticmethod
    def vector(columns: Sequence[Column], dtype: Any = np.float32) -> "Columns":
        """These columns in one flat `Box`, with categories one-hot, as a network takes them."""
        widths = [column.width for column in columns]
        low = np.repeat([0 if column.labels else column.low for column in columns], widths)
        high = np.repeat([1 if column.labels else column.high for column in columns], widths)
        with np.errstate(over="ignore"):  # a bound too large for the type is no bound
            space = spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype)
        return Columns(tuple(columns), space)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each column."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def categories(self) -> dict[str, tuple[str, ...]]:
        """The labels of each categorical column."""
        return {column.name: column.labels for column in self.columns if column.labels}

    @cached_property
    def grids(self) -> dict[str, list[str]]:
        """The names of each grid's cells."""
        grids: dict[str, list[str]] = {}
        for column in self.columns:
            if column.grid:
                grids.setdefault(column.grid, []).append(column.name)
        return grids

    @cached_property
    def slots(self) -> tuple[range, ...]:
        """Where each column lies in a vector whose categories are one-hot."""
        stops = accumulate(column.width for column in self.columns)
        return tuple(range(stop - c.width, stop) for c, stop in zip(self, stops, strict=True))

    @cached_property
    def _is_one_hot(self) -> bool:
        return isinstance(self.space, spaces.Box) and bool(self.categories)

    def flatten(self, value: Any) -> np.ndarray:
        """A value of the space as a new float64 row, with one number a column."""
        row = flatten(self.space, value)
        if not self._is_one_hot:
            return row
        return np.array(
            [
                row[slot.start : slot.stop].argmax() if column.labels else row[slot.start]
                for column, slot in zip(self, self.slots, strict=True)
            ],
            dtype=np.float64,
        )

    def encode(self, value: Any) -> np.ndarray:
        """A value of the space as a new float64 vector, with categories one-hot."""
        row = flatten(self.space, value)
        if self._is_one_hot or not self.categories:
            return row
        vector = np.zeros(self.slots[-1].stop)
        for column, slot, number in zip(self, self.slots, row.tolist(), strict=True):
            if column.labels:
                vector[slot[int(number)]] = 1
            else:
                vector[slot.start] = number
        return vector

    def renamed(self, names: Sequence[str]) -> "Columns":
        """The same columns under other names."""
        if isinstance(names, str) or len(names) != len(self):
            raise InputError(f"Give a list of {len(self)} names, one a dimension, not {names!r}.")
        return replace(self, columns=tuple(map(_renamed, self, names)))

    def indices(self, dimensions: Sequence[str | int]) -> list[int]:
        """The positions of dimensions given by name or by index. None at all means every one."""
        found = [self._index(dimension) for dimension in dimensions]
        if len(set(found)) < len(found):
            raise InputError(f"The dimensions {list(dimensions)} hold one twice. Give each once.")
        return found or list(range(len(self)))

    def _index(self, dimension: str | int) -> int:
        if dimension in self.names:
            return self.names.index(dimension)
        if not str(dimension).removeprefix("-").isdecimal():
            advice = did_you_mean(dimension, self.names)
            raise InputError(f"There is no dimension {dimension!r}. {advice}")
        if not 0 <= int(dimension) < len(self):
            raise InputError(
                f"There is no dimension {dimension}. They run from 0 ({self.names[0]}) "
                f"to {len(self) - 1} ({self.names[-1]})."
            )
        return int(dimension)


def columns_of(space: gym.Space, name: str) -> list[Column]:
    """The columns of a space, if it has any, each named by its path from `name`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return [
            c for key, part in parts_of(space).items() for c in columns_of(part, f"{name}_{key}")
        ]
    if isinstance(space, spaces.Box):
        _refuse_image(space)
        bounds = zip(space.low.flat, space.high.flat, strict=True)
        grid = name if is_grid(space.shape) else ""
        found = [Column(name, float(low), float(high), grid=grid) for low, high in bounds]
        if _is_named_by_place(space):
            return list(map(_renamed, found, cell_names(name, space.shape)))
    elif isinstance(space, spaces.Discrete):
        found = [_categorical(name, space.start, space.n)]
    elif isinstance(space, spaces.MultiDiscrete):
        ranges = zip(space.start.flat, space.nvec.flat, strict=True)
        found = [_categorical(name, start, count) for start, count in ranges]
    elif isinstance(space, spaces.MultiBinary):
        found = [_categorical(name, 0, 2)] * int(np.prod(space.shape))
    else:
        raise InputError(
            f"A {type(space).__name__} space has no fixed columns. Wrap the environment so that "
            "it uses Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple spaces."
        )
    if len(found) == 1:
        return found
    return [_renamed(column, f"{name}_{index}") for index, column in enumerate(found)]


def _renamed(column: Column, name: str) -> Column:
    return replace(column, name=str(name))


def _has_own_names(space: gym.Space) -> bool:
    if isinstance(space, spaces.Tuple):
        return any(map(_has_own_names, space.spaces))
    return isinstance(space, spaces.Dict) or _is_named_by_place(space)


def _is_named_by_place(space: gym.Space) -> bool:
    """Small matrices are numbered like vectors, since stored results and configs name them so."""
    if not isinstance(space, spaces.Box) or len(space.shape) < 2:
        return False
    bytes_in_layers = len(space.shape) >= 3 and space.dtype == np.uint8
    return bytes_in_layers or space.low.size > _MOST_NUMBERED_CELLS


def _categorical(name: str, start: Any, count: Any) -> Column:
    if count > _MOST_CATEGORIES:
        raise InputError(
            f"A variable has {count:,} categories, and the limit is {_MOST_CATEGORIES:,}. "
            "Split it into its factors with a MultiDiscrete space."
        )
    labels = tuple(map(str, range(int(start), int(start) + int(count))))
    return Column(name, 0, len(labels) - 1, labels)


def _refuse_image(space: spaces.Box) -> None:
    if is_image(space.shape):
        raise InputError(
            f"A Box of shape {space.shape} is an image, which has no named variables. "
            "Give a vector: the simulator's state, or the features from your encoder."
        )
