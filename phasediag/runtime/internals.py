"""The only code that relies on parts of numba that are not documented. It holds no physics.

`jit` uses it with the versions of numba on which it is tested, and otherwise does without.
`Reference` speeds the kernels up and the rest shortens their compilation, and `make bench` measures
a scan and a first run with and without them.
"""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


class ShortCode(Compiler):
    """numba's own pipeline, but asking LLVM for short code, which it makes much sooner.

    Most loops in the kernels run over two or three layers, so unrolling them gains nothing.
    """

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [(_Pass if p is NativeLowering else p, k) for p, k in pipeline.passes]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, func: Any) -> Any:
        return super().compile_extra(func)

    # CPython frees a block of its stack whenever a call returns out of it. If the compiler's inner
    # loops happen to straddle two blocks, that takes a third of its time. A frame this large gets
    # a block with room for every call below it.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**16)


class _Lower(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Pass(NativeLowering):
    _name, lowering_class = "short_code_lowering", _Lower


SHORT_CODE = {"pipeline_class": ShortCode}
NO_WRAPPER = {"no_cpython_wrapper": True}
"""The options of a kernel that Python never calls."""


class Reference:
    """A named tuple of integers, C-ordered arrays, None and such tuples, passed as one pointer.

    numba would pass each array's description by value and count references to it, at every call.
    For a small machine that costs more than the arithmetic.

    Its table holds, field after field, an integer's value, the address of another table, or the
    words of numba's own description of an array. Those name no owner, so nothing is counted.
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
        name = type(record).__name__ + "".join(f"-{k}" for k, v in fields.items() if v is None)
        if name not in _TYPES:
            _TYPES[name] = _ReferenceType(name, fields)
        self._numba_type_ = _TYPES[name]


def _words(field: Any) -> list[int]:
    if isinstance(field, np.ndarray):
        assert field.flags.c_contiguous
        return [0, 0, field.size, field.itemsize, field.ctypes.data, *field.shape, *field.strides]
    return [field.address if isinstance(field, Reference) else field or 0]


class _ReferenceType(types.Type):
    """`fields` gives each field's type, and its place in the table."""

    def __init__(self, record: str, fields: dict[str, Any]) -> None:
        super().__init__(f"Reference[{record}]")
        self.fields, place = {}, 0
        for name, field in fields.items():
            self.fields[name] = numba.typeof(field), place
            place += len(_words(field))


_TYPES: dict[str, _ReferenceType] = {}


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
    pointer = context.get_value_type(field).as_pointer()
    value = builder.load(builder.bitcast(cgutils.gep_inbounds(builder, table, place), pointer))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    if isinstance(field, types.Array):  # Told that there is no owner, LLVM drops the counting.
        return builder.insert_value(value, cgutils.voidptr_t(None), 0)
    return value
