"""Compile the kernels to short code. This module holds no physics.

Most loops in the kernels run over two or three layers or modes. Unrolling and vectorising them,
and allowing for negative indices, would cost more than their work. So in a kernel an index is never
negative. Set NUMBA_BOUNDSCHECK=1, with an empty NUMBA_CACHE_DIR, to have every index checked.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class Compact(Compiler):
    """numba's own pipeline, with `_Lower` in place of its translation to LLVM."""

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, label)
            for step, label in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


class _Lower(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not _is_entry(*signature.args):
            return super().lower_getitem(result, expr, array, index, signature)
        entry = self.builder.load(self._address(array, index, signature))
        self._mark(entry, signature.args[0].dtype)
        return self.context.cast(self.builder, entry, signature.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        if not _is_entry(*signature.args[:2]):
            return super().lower_setitem(array, index, value, signature)
        dtype = signature.args[0].dtype
        entry = self._cast_var(value, dtype)
        self._mark(self.builder.store(entry, self._address(array, index, signature)), dtype)

    def _address(self, array: Any, index: Any, signature: Any) -> Any:
        builder, kind, fields = self.builder, signature.args[0], self.loadvar(array.name)
        model = self.context.data_model_manager[kind]
        shape = cgutils.unpack_tuple(builder, model.get(builder, fields, "shape"))
        places = self._cast_var(index, signature.args[1])
        offset = cgutils.intp_t(0)
        for axis, length in enumerate(shape):
            place = builder.extract_value(places, axis) if kind.ndim > 1 else places
            if self.context.enable_boundscheck:
                cgutils.do_boundscheck(self.context, builder, place, length, axis)
            offset = builder.add(builder.mul(offset, length), place)
        return builder.gep(model.get(builder, fields, "data"), [offset], inbounds=True)

    def _mark(self, access: Any, dtype: Any) -> None:
        """Tell LLVM that arrays of different types never overlap."""
        node, zero = self.module.add_metadata, cgutils.intp_t(0)
        kind = node([str(dtype), node(["arrays"]), zero])
        access.set_metadata("tbaa", node([kind, kind, zero]))


def _is_entry(array: Any, index: Any) -> bool:
    """Whether these types pick one entry of a C-ordered array."""
    if not isinstance(array, types.Array) or array.layout != "C":
        return False
    return bool(index == (types.UniTuple(types.intp, array.ndim) if array.ndim > 1 else types.intp))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "compact_lowering"
    lowering_class = _Lower
