"""The two kinds of embedding, as types that mypy keeps apart. At run time both are plain numpy arrays.

They have the same width, so numpy would compare them without complaint, but a cosine between the two means nothing.
mypy refuses `@`, `+` and `-` between them, and refuses one where the other is declared. Indexing, scaling, sums and
means keep the kind. An array of neither kind, such as the result of `np.vstack`, gets one by `typing.cast`.
"""

from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import deprecated

    _Other = TypeVar("_Other")

    # Overloads cannot exclude a type, so those for the other kind are marked as deprecated, which is an error here.
    class _Embeddings(np.ndarray[tuple[Any, ...], np.dtype[np.float32]], Generic[_Other]):
        @overload  # type: ignore[override]
        @deprecated("Token-table vectors and transformer vectors cannot be compared.")
        def __matmul__(self, other: _Other) -> NoReturn: ...
        @overload
        def __matmul__(self, other: object) -> NDArray[np.float32]: ...
        def __matmul__(self, other: object) -> Any: ...

        @overload  # type: ignore[override]
        @deprecated("Token-table vectors and transformer vectors cannot be mixed.")
        def __add__(self, other: _Other) -> NoReturn: ...
        @overload
        def __add__(self, other: object) -> Self: ...
        def __add__(self, other: object) -> Any: ...

        __sub__ = __iadd__ = __isub__ = __add__  # type: ignore[assignment]

        def __mul__(self, other: object) -> Self: ...  # type: ignore[override]
        def __rmul__(self, other: object) -> Self: ...  # type: ignore[override]
        def __truediv__(self, other: object) -> Self: ...  # type: ignore[override]
        def __getitem__(self, key: object) -> Self: ...
        def sum(self, axis: int) -> Self: ...  # type: ignore[override]
        def mean(self, axis: int) -> Self: ...  # type: ignore[override]

    class TableVectors(_Embeddings["TransformerVectors"]):
        """Sums of rows of the encoder's token table: microseconds a text, and blind to word order."""

    class TransformerVectors(_Embeddings["TableVectors"]):
        """The transformer's sentence embeddings: milliseconds a text. Documents' stored vectors are of this kind."""

    def _are_kept_apart(table: TableVectors, transformer: TransformerVectors) -> tuple[object, object]:
        """Should mypy ever accept these, it reports the comments as unused."""
        return table @ transformer.T, transformer - 2 * table[0]  # type: ignore[deprecated]

else:
    TableVectors = TransformerVectors = NDArray[np.float32]

Kind = TypeVar("Kind", TableVectors, TransformerVectors)
"""For code that works on either kind, one at a time."""
