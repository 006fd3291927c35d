"""Vectors of float32 for the kernels, and a matrix product that stays in their registers.

At PPO's sizes BLAS spends much of its time packing operands, and LLVM does not find this
blocking by itself. The vectors are LLVM's portable ones, so any CPU runs them.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import carray, njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from markovscope.agents.compiled.workspace import WIDTH_STEP

# Two registers, so that four rows keep eight fused multiply-adds in flight.
LANES = WIDTH_STEP if binding.get_host_cpu_features().get("avx512f") else WIDTH_STEP // 2
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

# Kernels only call each other and never raise, so their machine code needs nothing from Python.
OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True}
kernel = njit(fastmath={"contract"}, no_cfunc_wrapper=True, **OPTIONS)
exact = njit(fastmath=False, no_cfunc_wrapper=True, **OPTIONS)
reduction = njit(fastmath={"contract", "reassoc"}, no_cfunc_wrapper=True, **OPTIONS)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, *index: Any) -> Any:
    fields = context.make_array(array_type)(context, builder, array)
    element = cgutils.get_item_pointer(context, builder, array_type, fields, index)
    return builder.bitcast(element, _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The vector that begins at `array[row, column]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_at(context, builder, array, *values), align=4)

    return _lanes(array, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, vector: Any, array: Any, row: Any, column: Any) -> Any:
    """Write a vector from `array[row, column]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[0], _vector_at(context, builder, array, *values[1:]), align=4)

    return types.void(_lanes, array, types.intp, types.intp), generate


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """A vector with this number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), values[0], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        return builder.shuffle_vector(first, first, everywhere)

    return _lanes(types.float32), generate


@intrinsic
def where_less(typing: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where(left < right, chosen, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), generate


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Let an arithmetic operator work on vectors. A product and a sum may be fused."""

    @type_callable(operation)
    def typed(context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(operation, _Lanes, _Lanes)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def _address(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, values[0]).data, values[1:])

    return types.CPointer(array.dtype)(array, types.intp), generate


@kernel
def view(array: np.ndarray, offset: int, shape: Any) -> np.ndarray:
    """Part of a contiguous array in another shape, without `reshape`'s checks."""
    return carray(_address(array, offset), shape)


@kernel
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left @ right, where `right` and `out` are contiguous and of a padded width."""
    rows, depth = left.shape
    for block in range(out.shape[1] // LANES):
        column = block * LANES
        for tile in range(rows // 4):
            row = 4 * tile
            first = second = third = fourth = broadcast(0)
            for k in range(depth):
                vector = load(right, k, column)
                first = first + broadcast(left[row, k]) * vector
                second = second + broadcast(left[row + 1, k]) * vector
                third = third + broadcast(left[row + 2, k]) * vector
                fourth = fourth + broadcast(left[row + 3, k]) * vector
            store(first, out, row, column)
            store(second, out, row + 1, column)
            store(third, out, row + 2, column)
            store(fourth, out, row + 3, column)
        for row in range(rows - rows % 4, rows):
            total = broadcast(0)
            for k in range(depth):
                total = total + broadcast(left[row, k]) * load(right, k, column)
            store(total, out, row, column)


@reduction
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product, summed in whichever order vectorises."""
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total  # type: ignore[return-value]
