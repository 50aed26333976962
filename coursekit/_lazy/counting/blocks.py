"""A set of 512 rows as one value inside Numba kernels.

LLVM keeps such a value in one AVX-512 register, or in as many smaller ones as the processor needs.
Loops over eight words are equivalent, but run several times slower and compile more slowly.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Callers omit the first argument of an intrinsic, which type checkers do not know.
intrinsic: Any = extending.intrinsic

WORDS_PER_BLOCK = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS_PER_BLOCK)


class _Block(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Block")


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_BLOCK = _Block()


def _emit_block_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _emit_llvm_call(builder: Any, name: str, return_type: Any, vector: Any) -> Any:
    function_type = ir.FunctionType(return_type, [_VECTOR])
    full_name = f"llvm.{name}.v{WORDS_PER_BLOCK}i64"
    function = cgutils.get_or_insert_function(builder.module, function_type, full_name)
    return builder.call(function, [vector])


@intrinsic
def load_block(_: Any, array: Any, index: Any) -> Any:
    """Block number `index` of a contiguous array, whatever its shape and type."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_block_pointer(context, builder, signature, arguments), align=8)

    return _BLOCK(array, types.int64), generate_code


@intrinsic
def store_block(_: Any, array: Any, index: Any, block: Any) -> Any:
    """Write block number `index`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _emit_block_pointer(context, builder, signature, arguments)
        builder.store(arguments[2], pointer, align=8)

    return types.none(array, types.int64, _BLOCK), generate_code


def _define_binary_operation(operation: Callable[..., Any]) -> Any:
    @intrinsic
    def apply_operation(_: Any, left: Any, right: Any) -> Any:
        return _BLOCK(_BLOCK, _BLOCK), lambda _, builder, __, blocks: operation(builder, *blocks)

    return apply_operation


and_blocks = _define_binary_operation(ir.IRBuilder.and_)
or_blocks = _define_binary_operation(ir.IRBuilder.or_)
xor_blocks = _define_binary_operation(ir.IRBuilder.xor)


@intrinsic
def expand_bits(_: Any, word: Any, value: Any) -> Any:
    """A byte for each of the 64 bits of `word`: `value` where the bit is set, and 0 elsewhere."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), 64))
        mask = builder.bitcast(builder.sext(bits, ir.VectorType(ir.IntType(8), 64)), _VECTOR)
        repeated_byte = builder.mul(arguments[1], _WORD(0x0101010101010101))
        lanes = _VECTOR(None)
        for lane in range(WORDS_PER_BLOCK):
            lanes = builder.insert_element(lanes, repeated_byte, _WORD(lane))
        return builder.and_(mask, lanes)

    return _BLOCK(types.uint64, types.int64), generate_code


@intrinsic
def count_bits_paired(_: Any, left: Any, right: Any) -> Any:
    """``len(left) + (len(right) << 32)``: two counts with one horizontal sum."""

    def generate_code(context: Any, builder: Any, signature: Any, blocks: Any) -> Any:
        low, high = (_emit_llvm_call(builder, "ctpop", _VECTOR, block) for block in blocks)
        paired = builder.or_(low, builder.shl(high, _VECTOR([32] * WORDS_PER_BLOCK)))
        return _emit_llvm_call(builder, "vector.reduce.add", _WORD, paired)

    return types.int64(_BLOCK, _BLOCK), generate_code
