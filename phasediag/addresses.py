"""Teach numba to read a record's fields through one pointer. See `records` for the reason.

This is the only module that relies on parts of numba that are not documented.
"""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


class Reference:
    """A record of integers, C-ordered arrays and other records, which it keeps alive.

    Its table holds, field after field, an integer's value, an array's address and shape, or the
    address of another table.
    """

    def __init__(self, record: Any) -> None:
        fields = {
            k: Reference(v) if isinstance(v, tuple) else v for k, v in record._asdict().items()
        }
        vars(self).update(fields)
        self._table = np.array(
            [word for field in fields.values() for word in _words(field)], np.intp
        )
        self.address = self._table.ctypes.data
        if type(record) not in _TYPES:
            _TYPES[type(record)] = _ReferenceType(type(record).__name__, fields)
        self._numba_type_ = _TYPES[type(record)]


def _words(field: Any) -> list[int]:
    if isinstance(field, np.ndarray):
        assert field.flags.c_contiguous
        return [field.ctypes.data, *field.shape]
    return [field.address if isinstance(field, Reference) else field]


class _ReferenceType(types.Type):
    """`fields` gives each field's type, and its place in the table."""

    def __init__(self, record: str, fields: dict[str, Any]) -> None:
        super().__init__(f"Reference[{record}]")
        self.fields, place = {}, 0
        for name, field in fields.items():
            self.fields[name] = numba.typeof(field), place
            place += len(_words(field))


_TYPES: dict[type, _ReferenceType] = {}


@register_model(_ReferenceType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _ReferenceType) -> None:
        super().__init__(manager, kind, cgutils.intp_t.as_pointer())


@unbox(_ReferenceType)
def _unbox(kind: _ReferenceType, reference: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(reference, "address")
    table = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(c.builder.bitcast(table, cgutils.intp_t.as_pointer()))


@infer_getattr
class _Fields(AttributeTemplate):
    key = _ReferenceType

    def generic_resolve(self, kind: _ReferenceType, name: str) -> Any:  # type: ignore[override]
        return kind.fields[name][0]


@lower_getattr_generic(_ReferenceType)
def _read_field(context: Any, builder: Any, kind: _ReferenceType, table: Any, name: str) -> Any:
    field, place = kind.fields[name]

    def word(offset: int) -> Any:
        value = builder.load(cgutils.gep_inbounds(builder, table, place + offset))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(field, _ReferenceType):
        return builder.inttoptr(word(0), table.type)
    if not isinstance(field, types.Array):
        return word(0)
    array = context.make_array(field)(context, builder)
    shape = [word(1 + axis) for axis in range(field.ndim)]
    strides = [cgutils.intp_t(np.dtype(field.dtype.name).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(word(0), array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
