"""Single machine instructions that numba does not emit by itself. None checks its index."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _add_in_place(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    array, index, *amounts = arguments
    data = context.make_array(signature.args[0])(context, builder, array).data
    kind = ir.VectorType(ir.DoubleType(), len(amounts))
    vector = ir.Constant(kind, None)
    for lane, amount in enumerate(amounts):
        vector = builder.insert_element(vector, amount, ir.IntType(32)(lane))
    place = builder.bitcast(builder.gep(data, [index]), kind.as_pointer())
    builder.store(builder.fadd(builder.load(place, align=8), vector), place, align=8)


def _add_one(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """`array[index] += amount`, with no test for a negative index."""
    return types.void(array, types.int64, types.float64), _add_in_place


def _add_pair(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Adds to `array[index]` and its neighbour at once, which takes a third off a histogram."""
    return types.void(array, types.int64, types.float64, types.float64), _add_in_place


def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


def _bit_count(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


def _array_at(_: Any, address: Any, length: Any) -> Any:
    """`numba.carray`, which itself needs reference counts. The caller keeps the array alive."""
    kind = types.Array(types.int32, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, four = (
            context.make_array(kind)(context, builder),
            context.get_constant(types.intp, 4),
        )
        data = builder.inttoptr(arguments[0], array.data.type)
        context.populate_array(
            array, data=data, shape=arguments[1:], strides=[four], itemsize=four, meminfo=None
        )
        return array._getvalue()

    return kind(types.int64, types.int64), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(data, arguments[1:]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(n) for n in (0, 3, 1)]  # for reading, to be kept, data
        kind = ir.FunctionType(ir.VoidType(), [place.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *hints])

    return types.void(array, types.int64), emit


AHEAD = 16  # rows by which to prefetch
array_at: Callable[..., Any] = intrinsic(_array_at)
prefetch: Callable[..., None] = intrinsic(_prefetch)
as_long = cast(Callable[..., int], np.int64)  # so that a callee is compiled for one width only
bit_count: Callable[..., int] = intrinsic(_bit_count)
add_one: Callable[..., None] = intrinsic(_add_one)
add_pair: Callable[..., None] = intrinsic(_add_pair)
lowest_bit: Callable[..., int] = intrinsic(_lowest_bit)
