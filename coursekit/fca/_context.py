"""Formal contexts: derivation, closure, concepts and implications."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from coursekit._lazy.encoding.schema import to_boolean_matrix
from coursekit._lazy.encoding.table import validate_table
from coursekit.errors import InputError
from coursekit.fca._implications import iterate_basis


class Concept(NamedTuple):
    """All the objects that have some attributes, and all the attributes that those share."""

    extent: frozenset[Any]
    intent: frozenset[Any]


class Implication(NamedTuple):
    """Each of the `support` objects that have all of `premise` also has all of `conclusion`."""

    premise: frozenset[Any]
    conclusion: frozenset[Any]
    support: int

    def __str__(self) -> str:
        premise, conclusion = (", ".join(sorted(map(str, side))) for side in self[:2])
        return f"{{{premise}}} → {{{conclusion}}} (support {self.support})"


class Context:
    """Objects, attributes, and which object has which.

    Parameters
    ----------
    table : DataFrame or 2-D array of Booleans
        A row for each object and a column for each attribute. An array's are named 0, 1, ...

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame(
    ...     {"flies": [1, 1, 0], "feathers": [1, 0, 1], "eggs": [1, 0, 1]},
    ...     index=["duck", "bat", "penguin"],
    ... )
    >>> context = Context(table)
    >>> sorted(context.extent({"flies"})), sorted(context.intent({"duck", "bat"}))
    (['bat', 'duck'], ['flies'])
    >>> sorted(context.closure({"feathers"}))
    ['eggs', 'feathers']
    """

    def __init__(self, table: Any) -> None:
        table = validate_table(table)
        table = pd.DataFrame(table.toarray() if sparse.issparse(table) else table)
        self.incidence = to_boolean_matrix(table)
        if self.incidence is None:
            raise InputError("A context holds only True and False: scale it with Binarizer first.")
        self.objects, self.attributes = table.index, table.columns
        for names in (self.objects, self.attributes):
            if names.has_duplicates:
                duplicate = names[names.duplicated()][0]
                raise InputError(f"The name {duplicate!r} occurs twice in the context: rename one.")

    def __repr__(self) -> str:
        cells = np.where(self.incidence, "×", "")
        return repr(pd.DataFrame(cells, index=self.objects, columns=self.attributes))

    def extent(self, attributes: Iterable[Hashable]) -> frozenset[Any]:
        """The objects that have all these attributes."""
        columns = _get_indices(self.attributes, attributes, "attribute")
        return frozenset(self.objects[self.incidence[:, columns].all(axis=1)])

    def intent(self, objects: Iterable[Hashable]) -> frozenset[Any]:
        """The attributes that all these objects have."""
        rows = _get_indices(self.objects, objects, "object")
        return frozenset(self.attributes[self.incidence[rows].all(axis=0)])

    def closure(self, attributes: Iterable[Hashable]) -> frozenset[Any]:
        """These attributes, and all that they imply in this context."""
        return self.intent(self.extent(attributes))

    def object_closure(self, objects: Iterable[Hashable]) -> frozenset[Any]:
        """These objects, and all others that have what these share."""
        return self.extent(self.intent(objects))

    def concepts(self, *, limit: int = 100_000) -> list[Concept]:
        """All concepts, from the most general down. More than `limit` raise `InputError`."""
        # The extents are exactly the intersections of columns. Each is held in one integer.
        columns = [_pack_bits(column) for column in self.incidence.T]
        extents = {(1 << len(self.objects)) - 1}
        for column in columns:
            extents |= {extent & column for extent in extents}
            if len(extents) > limit:
                raise InputError(
                    f"The context has more than {limit:,} concepts: keep fewer objects or "
                    "attributes, or raise limit."
                )
        objects = np.fromiter(self.objects, object)
        named_columns = list(zip(self.attributes, columns, strict=True))
        return [
            Concept(
                frozenset(objects[_unpack_bits(extent, len(objects))].tolist()),
                frozenset([name for name, column in named_columns if extent & column == extent]),
            )
            for extent in sorted(extents, key=lambda extent: (-extent.bit_count(), extent))
        ]

    def implications(self, *, limit: int = 100_000) -> list[Implication]:
        """The canonical basis: the fewest implications from which all valid ones follow.

        Those with the most support come first. One with support 0 says that its premise never
        occurs. More than `limit` concepts and implications together raise `InputError`.

        Examples
        --------
        >>> table = pd.DataFrame({"flies": [1, 1, 0], "feathers": [1, 0, 1], "eggs": [1, 0, 1]})
        >>> print(*Context(table).implications(), sep="\\n")
        {eggs} → {feathers} (support 2)
        {feathers} → {eggs} (support 2)
        """
        columns = [_pack_bits(column) for column in self.incidence.T]
        named_columns = list(enumerate(zip(self.attributes, columns, strict=True)))
        implications = []
        for bits, extent in iterate_basis(columns, len(self.objects), limit):
            premise = frozenset([name for i, (name, _) in named_columns if bits >> i & 1])
            closure = [name for _, (name, column) in named_columns if extent & column == extent]
            implications.append(
                Implication(premise, frozenset(closure) - premise, extent.bit_count())
            )
        return sorted(implications, key=lambda item: (-item.support, len(item.premise)))


def _get_indices(index: pd.Index, names: Iterable[Hashable], axis_name: str) -> np.ndarray:
    names = [names] if isinstance(names, str) else list(names)
    indices = index.get_indexer(names)
    if (indices < 0).any():
        raise InputError(f"The context has no {axis_name} {names[indices.argmin()]!r}: correct it.")
    return indices


def _pack_bits(bits: np.ndarray) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def _unpack_bits(number: int, length: int) -> np.ndarray:
    packed = np.frombuffer(number.to_bytes(-(-length // 8), "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(bool)
