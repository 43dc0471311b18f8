"""Compiled forms of the primitives `take`, `gather` and `clear`: iteration without slices, and a record reset."""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from broodmind_core.utils import primitives


class SelectionType(types.SimpleIterableType):
    """Items of a record's array field: the first `count`, or those at the first `count` of some indices."""

    def __init__(self, item_type: types.Type, is_indexed: bool) -> None:
        self.item_type, self.is_indexed = item_type, is_indexed
        super().__init__(f"selection({item_type}, {is_indexed})", SelectionIteratorType(self))


class SelectionIteratorType(types.SimpleIteratorType):
    def __init__(self, selection_type: SelectionType) -> None:
        self.selection_type = selection_type
        super().__init__(f"iterator({selection_type.item_type}, {selection_type.is_indexed})", selection_type.item_type)


@register_model(SelectionType)
class _SelectionModel(models.StructModel):
    def __init__(self, manager: Any, selection_type: SelectionType) -> None:
        members = [
            ("items", types.CPointer(selection_type.item_type)),
            ("indices", types.CPointer(types.int16)),
            ("count", types.intp),
        ]
        super().__init__(manager, selection_type, members)


@register_model(SelectionIteratorType)
class _SelectionIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator_type: SelectionIteratorType) -> None:
        members = [("selection", iterator_type.selection_type), ("position", types.EphemeralPointer(types.intp))]
        super().__init__(manager, iterator_type, members)


def _build_selection(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    selection = context.make_helper(builder, signature.return_type)
    selection.items = context.make_array(signature.args[0])(context, builder, args[0]).data
    selection.count = context.cast(builder, args[-1], signature.args[-1], types.intp)
    if signature.return_type.is_indexed:
        selection.indices = context.make_array(signature.args[1])(context, builder, args[1]).data
    return selection._getvalue()


@intrinsic
def _take(typing_context: Any, items: Any, count: Any) -> Any:
    return SelectionType(items.dtype, False)(items, count), _build_selection


@intrinsic
def _gather(typing_context: Any, items: Any, indices: Any, count: Any) -> Any:
    return SelectionType(items.dtype, True)(items, indices, count), _build_selection


@lower_builtin("getiter", SelectionType)
def _lower_getiter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.selection = args[0]
    iterator.position = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
    return iterator._getvalue()


@lower_builtin("iternext", SelectionIteratorType)
@iternext_impl(RefType.UNTRACKED)
def _lower_iternext(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    selection_type = signature.args[0].selection_type
    iterator = context.make_helper(builder, signature.args[0], args[0])
    selection, position = (
        context.make_helper(builder, selection_type, iterator.selection),
        builder.load(iterator.position),
    )
    is_valid = builder.icmp_signed("<", position, selection.count)
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        index = builder.load(builder.gep(selection.indices, [position])) if selection_type.is_indexed else position
        result.yield_(context.unpack_value(builder, selection_type.item_type, builder.gep(selection.items, [index])))
        builder.store(builder.add(position, position.type(1)), iterator.position)


@intrinsic
def _clear(typing_context: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)

    return types.none(record), generate


INTRINSICS: dict[Any, Any] = {primitives.take: _take, primitives.gather: _gather, primitives.clear: _clear}
