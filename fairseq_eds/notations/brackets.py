"""Write and read the bracketed trees of ``penman`` and ``dfs``.

    node   = "(" name { role target } ")"
    target = node | name

The reader is LL(1). Where the next item does not fit, it skips it or supplies what is missing.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable

from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended
from fairseq_eds.notations.skeleton import GENERIC_ROLE
from fairseq_eds.notations.symbols import Item, Name, Role
from fairseq_eds.spanning import MAX_DEPTH, Tree

OPEN, CLOSE = BRACKETS = ("(", ")")


def write_tree(tree: Tree, introduce: Callable[[int], str], mention: Callable[[int], str]) -> str:
    symbols = [OPEN, introduce(tree.node)]
    for role, inverted, other in tree.branches:
        symbols.append(str(Role(role, inverted)))
        if isinstance(other, Tree):
            symbols.append(write_tree(other, introduce, mention))
        else:
            symbols.append(mention(other))
    return " ".join([*symbols, CLOSE])


class TreeReader:
    """*spell* writes a name as it should be. A mention finds its node by its *key*."""

    def __init__(
        self,
        items: Iterable[Item],
        spell: Callable[[Name], str],
        key: Callable[[Name], Hashable | None],
        mended: Mended,
    ) -> None:
        self._items, self._spell, self._key, self._mended = deque(items), spell, key, mended
        self._graph = Graph()
        self._nodes: dict[Hashable, int] = {}
        self._mentions: list[tuple[int, Role, Name, int | None]] = []
        self._surplus = self._items.count(CLOSE) - self._items.count(OPEN)
        self._introduced = {
            key(name)
            for before, name in zip([None, *self._items], self._items, strict=False)
            if before == OPEN and isinstance(name, Name)
        } - {None}

    def read(self, several: bool) -> Graph:
        """Read one tree, or *several*. The first root is the top."""
        while self._items:
            starts = self._items[0] == OPEN or self._is_labelled(self._items[0])
            if starts and (several or not self._graph.nodes):
                self._node(0)
            else:
                self._surplus -= self._items.popleft() == CLOSE
                self._mended["dropped token"] += 1
        for node, role, name, other in self._mentions:
            other = self._nodes.get(self._key(name)) if other is None else other
            if other is None:
                self._mended["missing bracket"] += 1
                other = self._add(name)
            self._graph.edges.append(role.edge(node, other))
        self._graph.top = 0 if self._graph.nodes else None
        return self._graph

    def _node(self, depth: int) -> None:
        items, mended = self._items, self._mended
        if items[0] == OPEN:
            items.popleft()
        else:
            mended["missing bracket"] += 1
            self._surplus -= 1
        while items and items[0] == OPEN:
            items.popleft()
            mended["surplus bracket"] += 1
            self._surplus += 1
        node = self._add(self._name())
        while items:
            if items[0] == CLOSE:
                items.popleft()
                # Balancing: one bracket too many must not cut off the rest of the graph.
                if depth or self._surplus <= 0 or not items:
                    return
                mended["surplus bracket"] += 1
                self._surplus -= 1
            else:
                self._branch(node, depth)
        mended["missing bracket"] += 1

    def _branch(self, node: int, depth: int) -> None:
        items, mended = self._items, self._mended
        role = items[0]
        if isinstance(role, Role):
            items.popleft()
        elif depth < MAX_DEPTH and (
            role == OPEN or self._is_labelled(role) or self._is_known(role)
        ):
            mended["generic role"] += 1
            role = Role(GENERIC_ROLE)
        else:
            self._surplus += items.popleft() == OPEN
            mended["dropped token"] += 1
            return
        if not items:
            mended["trailing role"] += 1
        elif items[0] == role or (depth >= MAX_DEPTH and not self._is_known(items[0])):
            mended["dropped token"] += 1
        elif self._is_known(name := items[0]):
            self._mention(node, role, self._name())
        elif name == OPEN or (self._is_labelled(name) and self._surplus > 0):
            self._graph.edges.append(role.edge(node, len(self._graph.nodes)))
            self._node(depth + 1)
        else:
            leaf = self._name()
            mended["missing bracket"] += leaf.label is not None
            self._graph.edges.append(role.edge(node, self._add(leaf)))

    def _name(self) -> Name:
        """Take the name that comes next, or supply an empty one."""
        if self._items and isinstance(name := self._items[0], Name):
            self._items.popleft()
            return name
        return Name()

    def _mention(self, node: int, role: Role, name: Name) -> None:
        expected = [name.variable] if self._key(name) == name.variable else None
        self._mended["malformed name"] += name.symbols != (expected or self._spell(name).split())
        # Of twins, a mention means the one that was introduced last.
        self._mentions.append((node, role, name, self._nodes.get(self._key(name))))

    def _add(self, name: Name) -> int:
        self._graph.nodes.append(name.node(self._spell, self._mended))
        if (key := self._key(name)) is not None:
            self._nodes[key] = len(self._graph.nodes) - 1
        return len(self._graph.nodes) - 1

    def _is_known(self, item: Item) -> bool:
        return isinstance(item, Name) and self._key(item) in self._introduced

    @staticmethod
    def _is_labelled(item: Item) -> bool:
        return isinstance(item, Name) and item.label is not None
