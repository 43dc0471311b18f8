"""Records: classes that are plain objects in Python and fixed-size structures in compiled code."""

import enum
import functools
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np

i8 = Annotated[int, np.int8]
u8 = Annotated[int, np.uint8]
i16 = Annotated[int, np.int16]
u16 = Annotated[int, np.uint16]
i32 = Annotated[int, np.int32]
f32 = Annotated[float, np.float32]


def get_dtype(hint: Any) -> np.dtype:
    """Return the memory layout of an annotation.

    `Annotated[list[f32], 8]` is an array of eight. `Annotated[np.ndarray, f32, 8]` has the same layout, and is a NumPy
    array in Python. `Annotated[SomeIntEnum, np.int8]` stores an enum in one byte.
    """
    if get_origin(hint) is not Annotated:
        return np.dtype(hint.dtype if issubclass(hint, Record) else np.int64 if issubclass(hint, enum.Enum) else hint)
    base, *details = get_args(hint)
    if base is np.ndarray or get_origin(base) is list:
        item_hint = details[0] if base is np.ndarray else get_args(base)[0]
        return np.dtype((get_dtype(item_hint), details[-1]))
    return np.dtype(details[0])


def _get_default_factory(hint: Any) -> Callable[[], Any]:
    base, *details = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    if base is np.ndarray:
        return functools.partial(np.zeros, details[1], get_dtype(details[0]))
    if get_origin(base) is list:
        create_item = _get_default_factory(get_args(base)[0])
        return lambda: [create_item() for _ in range(details[0])]
    return functools.partial(base, 0) if issubclass(base, enum.Enum) else base


class Record:
    """Fields are declared by annotation, and default to zero."""

    dtype: ClassVar[np.dtype]
    hints: ClassVar[dict[str, Any]]
    default_factories: ClassVar[dict[str, Callable[[], Any]]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls.hints = {name: hints[name] for name in cls.__annotations__}
        cls.default_factories = {name: _get_default_factory(hint) for name, hint in cls.hints.items()}
        cls.dtype = np.dtype([(name, get_dtype(hint)) for name, hint in cls.hints.items()], align=True)

    def __init__(self, **values: Any) -> None:
        for name, create_default in self.default_factories.items():
            setattr(self, name, values.pop(name) if name in values else create_default())
        if values:
            raise TypeError(f"{type(self).__name__} has no field {', '.join(values)}")


def create_index_enum(name: str, member_names: Iterable[str]) -> Any:
    """Return an `IntEnum` of the indices of `member_names`, in upper case, such as the rows of a table."""
    return enum.IntEnum(name, [member.upper() for member in member_names], start=0)


def _to_tuples(value: Any) -> Any:
    if isinstance(value, Record):
        return tuple(_to_tuples(getattr(value, name)) for name in value.hints)
    return [_to_tuples(item) for item in value] if isinstance(value, list) else value


def pack_records(records: list[Any]) -> Any:
    """Return `records` as a structured array, which compiled code reads with the same syntax."""
    return np.array(_to_tuples(records), dtype=records[0].dtype)
