"""Numba's part: from a kernel to an object file that CPython can call.

`pyproject.toml` bounds Numba's version, because the options that switch off reference counting and
the wrappers are not documented. Without them, calls are dearer and compilation is longer.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import extending, types

from bnbench_algorithms.kernels.jit import notes
from bnbench_algorithms.kernels.jit.arguments import Form
from bnbench_algorithms.kernels.jit.boxing import boxed, mismatch, reader_of
from bnbench_algorithms.kernels.jit.loading import ENTRY, UNUSED, target_machine

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INTERNAL = {**_OPTIONS, "no_cfunc_wrapper": True, "no_cpython_wrapper": True, "forceinline": False}
# What Numba would call to raise an exception or to free an array. No sound kernel does either; one
# that raises gives a SystemError.
_NEVER_CALLED = re.compile(r"numba_(gil_|unpickle|do_raise|runtime_build_exc)|NRT_")


def compiled(function: Callable[..., Any], form: Form) -> bytes:
    """The symbols that it needs, on one line, and then the object file."""
    _declare_marked()
    read, body = reader_of(form), numba.njit(**_INTERNAL | {"forceinline": True})(function)

    def entry(classes: Any, arguments: Any) -> Any:
        matches, values = read(classes, arguments)
        return boxed(body(*values)) if matches else mismatch()

    callback = numba.cfunc(types.voidptr(types.voidptr, types.voidptr), **_OPTIONS)(entry)
    module = llvm.parse_assembly(callback.inspect_llvm())
    needed = []
    for each in (*module.functions, *module.global_variables):
        if each.name == callback.native_name:
            each.name = ENTRY
        elif not each.is_declaration:
            each.linkage = "internal"
        elif not each.name.startswith("llvm."):
            each.name = UNUSED * bool(_NEVER_CALLED.match(each.name)) + each.name
            needed.append(each.name)
    machine = target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()  # the copies of functions that were inlined
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return " ".join(needed).encode() + b"\n" + machine.emit_object(module)


def _declare_marked() -> None:
    for symbol, address in notes.EXTERNALS.items():
        llvm.add_symbol(symbol, address())
    while notes.HELPERS:
        function, options = notes.HELPERS.pop()
        extending.register_jitable(**_INTERNAL | options)(function)
    while notes.CHOICES:
        function, choose = notes.CHOICES.pop()
        extending.overload(function, jit_options=_INTERNAL, strict=False)(choose)
    while notes.INTRINSICS:
        _declare_intrinsic(*notes.INTRINSICS.pop())


def _declare_intrinsic(function: Callable[..., Any], definition: Callable[..., Any]) -> None:
    define = functools.partial(definition, types)

    @functools.wraps(define, (), ())
    def signature(*arguments: Any) -> Any:
        return define(*arguments)[0]

    def generate(context: Any, builder: Any, own: Any, arguments: Any) -> Any:
        return define(*own.args)[1](context, builder, own, arguments)

    extending.type_callable(function)(lambda context: signature)
    extending.lower_builtin(function, types.VarArg(types.Any))(generate)
