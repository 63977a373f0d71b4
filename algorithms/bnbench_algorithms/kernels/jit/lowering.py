"""Numba as a front end only, so that a kernel is optimised and assembled once, as a whole.

Left alone, Numba does both for each helper, and again at each level of calls above it. That takes
as long as the rest of compiling.
"""

from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core import cgutils
from numba.core.codegen import CodeLibrary
from numba.core.compiler import Compiler

from bnbench_algorithms.kernels.jit.loading import target_machine


def pass_builder() -> Any:
    return llvm.create_pass_builder(target_machine(), llvm.create_pipeline_tuning_options(3))


class Lowering(Compiler):
    """A `pipeline_class` whose functions cannot be called, only asked for their LLVM code."""

    def define_pipelines(self) -> Any:
        self.state.library = _Code(self.state.targetctx.codegen(), self.state.func_id.func_name)
        return super().define_pipelines()


class _Code(CodeLibrary):
    """One function's modules, and the libraries of the functions that it calls."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.modules: list[Any] = []
        self.callees: list[Any] = []

    def add_ir_module(self, ir_module: Any) -> None:
        self.modules.append(module := _parsed(cgutils.normalize_ir_text(str(ir_module))))
        for function in module.functions:
            if not function.is_declaration:  # simplified alone first, its loops end up quicker
                builder = pass_builder()
                builder.getFunctionPassManager().run(function, builder)

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def get_llvm_str(self) -> str:
        """With all that it calls."""
        whole = llvm.parse_assembly("")
        for module in _modules(self, set()):
            whole.link_in(module, preserve=True)
        return str(whole)

    def _no_machine_code(self, *arguments: Any) -> int:
        return 0

    finalize = get_function = get_asm_str = get_pointer_to_function = set_env = _no_machine_code
    codegen = property(lambda self: self)  # Numba asks it only to `set_env`


def _modules(library: Any, seen: set[Any]) -> Iterator[Any]:
    if library in seen:
        return
    seen.add(library)
    if isinstance(library, _Code):
        yield from library.modules
        for callee in library.callees:
            yield from _modules(callee, seen)
    else:  # one of Numba's own functions, such as `max`
        yield _parsed(library.get_llvm_str())


def _parsed(text: str) -> Any:
    module = llvm.parse_assembly(text)
    for function in module.functions:
        if not function.is_declaration and function.linkage == llvm.Linkage.external:
            function.linkage = "weak_odr"  # several modules may define it
    return module
