"""A reward given as arithmetic on a log's columns. It is parsed, and never run as Python."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from markovscope.data.logs.log import Log
from markovscope.data.logs.variables import NotAVariableError, ParsedColumn, read_variable
from markovscope.errors import InputError, did_you_mean, require_known

LONGEST_FORMULA = 1_000

_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
}
_SHIFTS = ("next", "previous")
_GRAMMAR = (
    "Use columns (in `backticks` if they hold spaces), numbers, + - * / **, one comparison at a "
    f"time, min(a, b), max(a, b) and, of one value, {', '.join([*_FUNCTIONS, *_SHIFTS])}."
).replace("min, max, ", "")


def evaluate_formula(formula: str, log: Log) -> np.ndarray:
    """The formula's value in each row of `log.trajectories`, or NaN where it has none.

    >>> from markovscope.data.logs.reading import read_log
    >>> log = read_log({"obs": [19, 20, 23, 21.5], "action": [1, 1, 0, 0]})
    >>> evaluate_formula("-abs(next(obs) - 21) - action / 10", log)
    array([-1.1, -2.1, -0.5,  nan])
    """
    if not isinstance(formula, str) or len(formula) > LONGEST_FORMULA:
        raise InputError(f"Give the reward formula as text of up to {LONGEST_FORMULA} characters.")
    # Python's parser reads `a name` once it is spelled as a call.
    spelled = re.sub(r"`([^`]*)`", lambda name: f"column({name[1]!r})", formula.replace("−", "-"))
    try:
        with np.errstate(all="ignore"):
            values = _Evaluator(log)(ast.parse(spelled.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        raise InputError(f"The reward formula {formula!r} cannot be read. {_GRAMMAR}") from error
    if not np.isfinite(values).any():
        raise InputError(f"The reward formula {formula!r} has no finite value in any row.")
    return np.where(np.isfinite(values), values, np.nan)


class _Evaluator:
    def __init__(self, log: Log) -> None:
        self._log, self._steps = log, log.trajectories

    def __call__(self, node: ast.expr) -> np.ndarray:
        match node:
            case ast.Constant(int() | float() as number):
                return np.full(len(self._steps), float(number))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(str(label))]):
                return _applied(_OPERATORS[type(op)], *self._codes(left, label))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _applied(_OPERATORS[type(op)], self(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in _OPERATORS
            ):
                return _applied(_OPERATORS[type(op)], self(left), self(right))
            case ast.Call(ast.Name(name), [argument], []) if name in _SHIFTS:
                return self._steps.adjacent(self(argument), ahead=name == "next")
            case ast.Call(ast.Name(name), arguments, []) if (
                name in _FUNCTIONS and len(arguments) == _FUNCTIONS[name].nin
            ):
                return _applied(_FUNCTIONS[name], *map(self, arguments))
        return self._numbers(node)

    def _column(self, node: ast.expr) -> ParsedColumn:
        match node:
            case ast.Name(name) | ast.Call(ast.Name("column"), [ast.Constant(str(name))], []):
                return self._read(name)
        raise InputError(f"A reward formula cannot hold {ast.unparse(node)!r}. {_GRAMMAR}")

    def _read(self, name: str) -> ParsedColumn:
        steps, table, rows = self._steps, self._log.table, self._log.rows
        if name in steps.names:
            return ParsedColumn(steps.column(name), steps.categories.get(name, ()))
        if name not in table.columns:
            advice = did_you_mean(name, map(str, table.columns))
            raise InputError(f"The reward formula names {name!r}, which is no column. {advice}")
        try:
            variable = read_variable(name, table[name], categorical=False)
        except NotAVariableError as error:
            raise InputError(f"The reward formula cannot use {name!r}: {error}") from error
        return ParsedColumn(np.where(rows >= 0, variable.values[rows], np.nan), variable.labels)

    def _numbers(self, node: ast.expr) -> np.ndarray:
        column = self._column(node)
        if not column.labels:
            return column.values
        flags = {"False": 0, "True": 1}
        try:
            numbers = np.array([*(float(flags.get(k, k)) for k in column.labels), np.nan])
        except ValueError:
            example = f"== {column.labels[0]!r}"
            raise InputError(f"{ast.unparse(node)} holds text. Compare it: {example}.") from None
        return np.asarray(numbers[np.nan_to_num(column.values, nan=-1).astype(int)])

    def _codes(self, node: ast.expr, label: str) -> tuple[np.ndarray, int]:
        """The codes of a category in each row, and that of one label."""
        column = self._column(node)
        labels = column.labels or ()
        require_known([label], labels, f"{ast.unparse(node)} is never")
        return column.values, labels.index(label)


def _applied(function: Callable[..., Any], *operands: Any) -> np.ndarray:
    """A comparison with a missing value is missing too."""
    return np.where(np.isnan(sum(map(np.abs, operands))), np.nan, function(*operands))
