"""Which node a float or an array stands for, through views and writes in place.

Values are followed by identity. Once part of a buffer is overwritten, it gets a shadow: for each
entry, the address of the value last written there. So nodes never change, and a read depends on
exactly the writes that it sees.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manual_bp.gradcheck.tape.graph import ENTRY_BITS, Node, Site, Span, joined
from manual_bp.primitives import Array

_NAMELESS = Site(Span("", 0, 0))
_PLACE = (1 << ENTRY_BITS) - 1


@dataclass
class _Buffer:
    owner: Array
    views: list[tuple[Array, Node]] = field(default_factory=list)  # whose nodes are up to date
    shadow: Array | None = None


class Tape:
    """The nodes of one run, in the order in which they were computed."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.known: dict[int, Node] = {}  # by the id of the program's own object
        self._alive: list[Any] = []  # so that no id is used twice
        self._buffers: dict[int, _Buffer] = {}

    def add(self, value: Any, site: Site, kind: str, *call: Any) -> Node:
        self.nodes.append(node := Node(len(self.nodes), value, site, kind, *call))
        return node

    def bind(self, value: Any, node: Node) -> Node:
        """From now on the program's `value` stands for `node`."""
        self.known[id(value)] = node
        if isinstance(value, np.ndarray):
            self._buffer(value).views.append((value, node))
        else:
            self._alive.append(value)
        return node

    def read(self, value: Any, site: Site) -> Node:
        """The node for a float or an array. One that was not seen before is an input."""
        if node := self.known.get(id(value)):
            return node
        if isinstance(value, np.ndarray):
            buffer = self._buffer(value)
            if (buffer.views or buffer.shadow is not None) and _is_aligned(value, buffer.owner):
                return self.bind(value, self.gather(value, self._shadow(value, site), site))
        node = self.add(value, site, "input")
        node.named = _NAMELESS  # the site is only where it was first read
        return self.bind(value, node)

    def read_entry(self, value: Any, cell: Array, site: Site) -> None:
        """`value` was taken from `cell`, a view of one entry of a partly written buffer."""
        address = int(self._shadow(cell, site))
        source, place = self.nodes[address >> ENTRY_BITS], address & _PLACE
        if isinstance(value, np.floating):
            if source.shape or not source.is_real:
                source = self.add(value, site, "gather", lambda v: np.ravel(v)[place], (source,))
            self.bind(value, source)

    def is_partly_written(self, array: Array) -> bool:
        return self._buffer(array).shadow is not None

    def forget(self, array: Array) -> None:
        """Something that is not recorded will change `array`, so it becomes an input."""
        self._buffer(array).shadow = None

    def before_write(self, array: Array, site: Site) -> None:
        """Give every node that shares this array's memory a copy of its own."""
        buffer = self._buffer(array)
        if array.size < buffer.owner.size:
            self._shadow(array, site)
        for view, node in buffer.views:
            self.known.pop(id(view), None)
            if node.value is view:
                node.value = view.copy(order="K")
        buffer.views = []

    def after_write(self, array: Array, node: Node) -> None:
        """`array` now holds the value of `node`, broadcast if need be."""
        buffer = self._buffer(array)
        if array.size == buffer.owner.size and array.shape == node.shape:
            buffer.shadow = None
            self.bind(array, node)
        else:
            self._shadow(array, node.site)[...] = (
                node.addresses() if node.shape else node.index << ENTRY_BITS
            )

    def _buffer(self, array: Array) -> _Buffer:
        while (base := array.base) is not None:
            base = base if isinstance(base, np.ndarray) else getattr(base, "base", None)
            if not isinstance(base, np.ndarray):  # as_strided puts one other object between
                break
            array = base
        if id(array) not in self._buffers:
            self._buffers[id(array)] = _Buffer(array)
        return self._buffers[id(array)]

    def _shadow(self, view: Array, site: Site) -> Array:
        """The part of the buffer's shadow that lies under `view`."""
        buffer = self._buffer(view)
        owner = buffer.owner
        if buffer.shadow is None:
            buffer.shadow = np.empty(owner.size, np.int64)
            whole = [pair for pair in buffer.views if pair[0].size == owner.size]
            array, node = whole[0] if whole else (owner, self.add(owner.copy(), site, "input"))
            self._shadow(array, site)[...] = node.addresses()
        offset = view.ctypes.data - owner.ctypes.data
        strides = [stride // view.itemsize * 8 for stride in view.strides]
        return np.ndarray(view.shape, np.int64, buffer.shadow, offset // view.itemsize * 8, strides)

    def gather(self, value: Array, addresses: Array, site: Site) -> Node:
        """A node that collects the entries at these addresses."""
        flat = addresses.ravel()
        owners, places = flat >> ENTRY_BITS, flat & _PLACE
        sources = [self.nodes[index] for index in sorted(set(owners.tolist()))]
        first = sources[0]
        if (
            len(sources) == 1
            and type(first.value) is type(value)
            and np.array_equal(addresses, first.addresses())
        ):
            return first
        starts = np.cumsum([0, *(source.size for source in sources[:-1])])
        picks = starts[np.searchsorted([s.index for s in sources], owners)] + places
        picks, form = picks.reshape(value.shape), type(value)

        def gather(*values: Any) -> Array:
            entries = joined(values) if values[1:] else np.asarray(values[0]).ravel()
            return entries[picks].view(form)

        return self.add(value, site, "gather", gather, tuple(sources))


def _is_aligned(view: Array, owner: Array) -> bool:
    return view.size > 0 and view.ndim > 0 and view.dtype == owner.dtype and owner.flags.forc
