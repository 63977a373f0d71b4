"""Machine operations that Numba has no word for. LLVM lowers them for whatever CPU is there."""

from typing import Any

from bnbench_algorithms.kernels.jit import intrinsic


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, at: Any, n: int) -> Any:
    from llvmlite import ir

    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), n)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), vector


def _load(builder: Any, pointer: Any, vector: Any) -> Any:
    return builder.load(pointer, align=1, typ=vector)


@intrinsic
def popcount(types: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def has_vector_popcount(types: Any) -> Any:
    """Whether this CPU counts the bits of eight words in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite.binding import get_host_cpu_features

        found = get_host_cpu_features().get("avx512vpopcntdq", False)
        return context.get_constant(types.boolean, found)

    return types.boolean(), generate


@intrinsic
def equal_bits(types: Any, codes: Any, start: Any, state: Any) -> Any:
    """One bit for each of `codes[start : start + 64]`, set where it equals `state`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        pointer, vector = _vector_at(context, builder, codes, arguments[0], arguments[1], 64)
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        repeated = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))
        equal = builder.icmp_signed("==", _load(builder, pointer, vector), repeated)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(codes, types.int64, codes.dtype), generate


@intrinsic
def add_bits(types: Any, totals: Any, start: Any, bits: Any) -> Any:
    """Add each of 32 `bits` to its own byte of `totals[start : start + 32]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        pointer, vector = _vector_at(context, builder, totals, arguments[0], arguments[1], 32)
        flags = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 32))
        result = builder.sub(_load(builder, pointer, vector), builder.sext(flags, vector))
        builder.store(result, pointer, align=1)
        return context.get_dummy_value()

    return types.none(totals, types.int64, types.uint32), generate
