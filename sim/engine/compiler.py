"""Compiles a tree of annotated Python functions into one cached Numba function.

Decorating each helper with `njit` would optimise it again inside every caller, which for an engine of this size takes
minutes. Here each helper is typed once, from its annotations, and lowered into the module of its entry point, so LLVM
optimises the whole program a single time.

`IntEnum` and `IntFlag` members are 64-bit integer constants in compiled code. They work as `Stance.ATTACK`, as globals,
in constant tuples and lists, and as annotations; `Stance(value)` is a cast that does not check `value`.
"""

import enum
import functools
import inspect
import operator
from collections.abc import Callable, Collection, Sequence
from types import CellType, FunctionType, ModuleType
from typing import Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import cgutils, compiler, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import lower_builtin
from numba.np import arrayobj

from broodmind_core.utils.records import Record, get_dtype, pack_records
from sim.engine.compile_cache import PROJECT_PACKAGES, CompileCache
from sim.engine.intrinsics import INTRINSICS, SelectionType

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    typed_passes.NopythonTypeInference,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("helper")
        for compiler_pass in _PASSES:
            manager.add_pass(compiler_pass)
        manager.finalize()
        return [manager]


@functools.cache
def _get_numba_type(hint: Any) -> types.Type:
    if hint is type(None):
        return types.none
    if isinstance(hint, enum.EnumType):
        return types.int64
    if get_origin(hint) is tuple:
        return types.Tuple([_get_numba_type(item) for item in get_args(hint)])
    if get_origin(hint) is Sequence:  # the result of `gather`
        return SelectionType(_get_numba_type(get_args(hint)[0]), True)
    if get_origin(hint) is list:
        inner = _get_numba_type(get_args(hint)[0])
        return inner.copy(ndim=inner.ndim + 1) if isinstance(inner, types.Array) else types.Array(inner, 1, "C")
    return numba.from_dtype(get_dtype(hint))


@functools.cache
def _freeze_enum(enum_class: enum.EnumType) -> ModuleType:
    """A namespace of the members as int64 constants. Numba resolves a module's attributes at compile time."""
    namespace = ModuleType(enum_class.__name__)
    members: Any = enum_class.__members__
    vars(namespace).update({name: np.int64(member) for name, member in members.items()}, __call__=np.int64)
    return namespace


@lower_builtin(types.Module, types.Integer)
def _lower_enum_cast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.cast(builder, args[0], signature.args[0], signature.return_type)


def _is_project_attribute(value: Any) -> bool:
    """Whether a module's attribute is an enum or one of our functions, which Numba cannot use as it is."""
    is_own_function = isinstance(value, FunctionType) and value.__module__.partition(".")[0] in PROJECT_PACKAGES
    return is_own_function or isinstance(value, enum.EnumType | enum.Enum)


def _freeze_global(value: Any, used_names: Collection[str]) -> Any:
    """A global as compiled code sees it. Numba would give each Python int and each enum a type of its own."""
    if isinstance(value, FunctionType):
        value = INTRINSICS.get(value) or getattr(value, "compiled_form", value)
        if isinstance(value, FunctionType):
            _register_function(value)
        return value
    if isinstance(value, enum.EnumType):
        return _freeze_enum(value)
    if isinstance(value, list):
        return pack_records(value) if isinstance(value[0], Record) else np.array(value)
    if type(value) is tuple:
        return tuple(_freeze_global(item, used_names) for item in value)
    if isinstance(value, ModuleType):
        attributes = {name: vars(value)[name] for name in used_names if name in vars(value)}
        if special := {name: item for name, item in attributes.items() if _is_project_attribute(item)}:
            namespace = ModuleType(value.__name__)
            vars(namespace).update(attributes | {name: _freeze_global(item, ()) for name, item in special.items()})
            return namespace
    return np.int64(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _lower_function(context: Any, function: FunctionType, signature: Any) -> Any:
    """Add `function` to the LLVM module being built, once, and return its function descriptor."""
    library = context.active_code_library
    lowered = vars(library).setdefault("helpers", {})
    if function not in lowered:
        is_root = not lowered
        lowered[function] = None
        used_names = function.__code__.co_names
        used_globals = {name: function.__globals__[name] for name in used_names if name in function.__globals__}
        constants = {name: _freeze_global(value, used_names) for name, value in used_globals.items()}
        closure = tuple(CellType(_freeze_global(cell.cell_contents, ())) for cell in function.__closure__ or ())
        frozen = FunctionType(function.__code__, function.__globals__ | constants, closure=closure)
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model = "numpy"
        pipeline = _Pipeline(context.typing_context, context, library, signature.args, signature.return_type, flags, {})
        lowered[function] = pipeline.compile_extra(frozen).fndesc
        if is_root:  # LLVM may now inline the helpers and drop their error handling
            for helper in lowered.keys() - {function}:
                library._final_module.get_function(lowered[helper].mangled_name).linkage = "internal"
    return lowered[function]


@functools.cache
def _register_function(function: FunctionType) -> None:
    """Register `function` with Numba, with the signature in its annotations."""

    @functools.cache
    def get_signature() -> Any:
        hints = [_get_numba_type(hint) for hint in get_type_hints(function, include_extras=True).values()]
        return hints[-1](*hints[:-1]).replace(pysig=inspect.signature(function))

    class AnnotatedTemplate(AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            return get_signature()

    infer_global(function, types.Function(AnnotatedTemplate))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.call_internal(builder, _lower_function(context, function, signature), signature, args)


def compile_function(function: Any) -> Callable[..., Any]:
    """Compile `function` and all that it calls, on the first call, to machine code that runs without the GIL."""

    def entry(*args: Any) -> Any:
        return function(*args)

    _register_function(function)
    entry.__qualname__ = function.__name__  # keeps the symbol names of different entry points distinct
    dispatcher = numba.njit(nogil=True)(entry)
    dispatcher._cache = CompileCache(function)
    return dispatcher


def is_cached(entry: Any) -> bool:
    """Whether the compile cache holds intact machine code for `entry`, a result of `compile_function`."""
    return entry._cache.has_entry()


def _is_own_array(context: Any, array_type: Any) -> bool:
    """Whether this is a one-dimensional record field in code that `compile_function` is compiling."""
    return array_type.ndim == 1 and "helpers" in vars(context.active_code_library)


def _get_item_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Numba's own indexing wraps negative indices, at a cost in every access. Record fields do not support them."""
    array_type, index = signature.args[0], context.cast(builder, args[1], signature.args[1], types.intp)
    if numba.config.BOUNDSCHECK:  # set by NUMBA_BOUNDSCHECK=1
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, index.type(array_type.shape[0]))):
            message = f"Index out of range for a field of length {array_type.shape[0]} in {builder.function.name[:70]}"
            context.call_conv.return_user_exc(builder, IndexError, (message,))
    array = context.make_array(array_type)(context, builder, args[0])
    return builder.gep(array.data, [index], inbounds=True)


@lower_builtin(operator.getitem, types.NestedArray, types.Integer)
def _lower_getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    if not _is_own_array(context, signature.args[0]):
        return arrayobj.getitem_arraynd_intp(context, builder, signature, args)
    return arrayobj.load_item(context, builder, signature.args[0], _get_item_pointer(context, builder, signature, args))


@lower_builtin(operator.setitem, types.NestedArray, types.Integer, types.Any)
def _lower_setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, _, value_type = signature.args
    if not _is_own_array(context, array_type):
        return arrayobj.setitem_array(context, builder, signature, args)
    value = context.cast(builder, args[2], value_type, array_type.dtype)
    arrayobj.store_item(context, builder, array_type, value, _get_item_pointer(context, builder, signature, args))
    return context.get_dummy_value()


get_lowest_bit_index: Callable[[int], int] = trailing_zeros
