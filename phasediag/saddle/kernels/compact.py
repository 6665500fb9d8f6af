"""Ask the compiler for short code. This module holds no physics.

Most loops in the kernels run over two or three layers or modes. Unrolling and vectorising them
makes them slower to run, and much slower to compile.
"""

from typing import Any

from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class Compact(Compiler):
    """numba's own pipeline, with LLVM's attribute `optsize` on the function."""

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


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "compact_lowering"
    lowering_class = _Lower
