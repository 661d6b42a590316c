"""From LLVM's instructions to a function in memory. Nothing is kept on disk."""

import os
from functools import cache
from threading import RLock
from typing import NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

_TRIPLE = llvm.get_process_triple()
PAUSE = {"x86_64": "pause", "aarch64": "isb", "arm64": "isb"}.get(_TRIPLE.split("-")[0], "")

_modules: list[llvm.ModuleRef] = []  # or Ctrl-C could free one that the engine has just taken
_compiling = RLock()
if hasattr(os, "register_at_fork"):  # or a child could inherit LLVM half way through a change
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


class Target(NamedTuple):
    """A kind of float, on a processor with these features, as LLVM lists them."""

    itemsize: int
    features: str
    lanes: int  # floats in a SIMD register
    registers: int
    masks: bool  # whether part of a register is as quick to load or store as all of it


@cache
def target_for(dtype: np.dtype, features: str) -> Target:
    has = set(features.split(","))
    size = 64 if "+avx512f" in has else 32 if "+avx" in has else 16
    registers = 16 if "+sse2" in has and size < 64 else 32
    return Target(dtype.itemsize, features, size // dtype.itemsize, registers, size == 64)


@cache
def host_features() -> str:
    with _compiling:
        try:
            return str(llvm.get_host_cpu_features().flatten())
        except RuntimeError:  # LLVM cannot list them on Apple's processors, whose name is enough
            return ""


def compiled(function: ir.Function, target: Target) -> int:
    """The function's address, which is good until the process ends."""
    with _compiling:
        engine = _engine(target.features)
        _modules.append(llvm.parse_assembly(str(function.module)))
        engine.add_module(_modules[-1])
        engine.finalize_object()
        return int(engine.get_function_address(function.name))


@cache
def _engine(features: str) -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(
        llvm.get_host_cpu_name(), features, jit=True
    )
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
