"""Named arrays that kernels pass around as a single address.

numba passes an array as seven words or more, and counts references to it at each call. For a small
machine that costs more than the arithmetic. A `Bundle` is one word, and a kernel reads its arrays
through `numba.carray`, which counts nothing. They live as long as the bundle does in Python.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload_attribute

_WORDS = 4
"""Each array takes this many words of a bundle's table: its address, and its shape."""


def array_of(kind: Any, dimensions: int = 1) -> Any:
    """Declares a field of a `Bundle`: a C array of this type, with up to three dimensions."""
    return np.dtype(kind), dimensions


class _Address(NamedTuple):
    address: int


class Bundle(_Address):
    """A subclass declares its arrays with `array_of`, and is built from them by `of`.

    They are its attributes, both in Python and in kernels.
    """

    fields: ClassVar[dict[str, tuple[np.dtype[Any], int]]]
    numba_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls.fields = {name: getattr(cls, name) for name in cls.__annotations__}
        cls.numba_type = numba.typeof(cls(0))
        for place, (name, declared) in enumerate(cls.fields.items()):
            read = _reader(_WORDS * place, *declared)
            read.__qualname__ = f"{cls.__name__}.{name}"  # The name of its machine code.
            overload_attribute(cls.numba_type, name)(_chooser(read))

    @classmethod
    def of(cls, **arrays: Any) -> Self:
        """The bundle of some arrays. A kernel may also call the class on a bundle's `address`."""
        table = np.zeros((len(cls.fields), _WORDS), np.intp)
        for row, (name, declared) in zip(table, cls.fields.items(), strict=True):
            array = arrays[name]
            if (array.dtype, array.ndim) != declared or not array.flags.carray:
                raise TypeError(f"{cls.__name__}.{name} must be a writable C array of {declared}.")
            row[: 1 + array.ndim] = array.ctypes.data, *array.shape
        bundle = cls(table.ctypes.data)
        vars(bundle).update(arrays, _table=table)
        return bundle


def _chooser(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """What numba asks for the implementation of an attribute."""

    def choose(bundle: Any) -> Any:
        return read

    return choose


def _cast_to(pointer: Any) -> Any:
    """A function for kernels that turns an address into a pointer of some type."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return intrinsic(lambda context, address: (pointer(types.intp), generate))


_to_words, _to_void = _cast_to(types.CPointer(types.intp)), _cast_to(types.voidptr)


def _reader(first: int, kind: np.dtype[Any], dimensions: int) -> Callable[[Any], Any]:
    """How a kernel reads the array whose words begin at some place in the table."""

    def read(bundle: Any) -> Any:
        words = _to_words(bundle[0])
        shape = (words[first + 1], words[first + 2], words[first + 3])[:dimensions]
        return numba.carray(_to_void(words[first]), shape, kind)

    return read
