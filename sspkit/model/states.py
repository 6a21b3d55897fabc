"""Labels for users, indices for arrays, and the translation between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import Bools, Floats, Ints, checks, counted, html_table, read_only, text
from sspkit.basics.arrays import ReadOnly, offsets

#: Any hashable label.
State: TypeAlias = Any
Action: TypeAlias = Any
Pair: TypeAlias = tuple[State, Action]


class UnknownLabel(KeyError, ValueError):
    """No state or action has this label. It is a KeyError too, so that mappings behave."""

    def __str__(self) -> str:
        return str(self.args[0])


def listed(labels: Iterable[Any], most: int = 8) -> str:
    """Return the first few labels, for a message."""
    few = [checks.shown(label) for label in islice(labels, most + 1)]
    return ", ".join(few if len(few) <= most else [*few[:most], "..."])


class States(Sequence[State]):
    """The labels of a model's states, in the order of the rows of its arrays."""

    def __init__(self, labels: Iterable[State]) -> None:
        self._labels = tuple(s.item() if isinstance(s, np.generic) else s for s in labels)
        try:
            self._indices = {label: i for i, label in enumerate(self._labels)}
        except TypeError as error:
            raise ValueError(f"a state must be hashable, like a tuple; found {error}") from None
        if len(self._indices) < len(self._labels):
            twice = next(s for i, s in enumerate(self._labels) if self._indices[s] != i)
            raise ValueError(f"state {twice!r} is listed twice; each needs its own label")

    def _find(self, label: State) -> int | None:
        try:
            return self._indices.get(label)
        except TypeError:
            return None

    def _why_not(self, label: State) -> str:
        return f"the states are {listed(self)}"

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, index: Any) -> Any:
        return self._labels[index]

    def __iter__(self) -> Iterator[State]:
        return iter(self._labels)

    def __contains__(self, label: object) -> bool:
        return self._find(label) is not None

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Sequence) and list(self) == list(other))

    def __repr__(self) -> str:
        return f"({listed(self, most=30)})"

    def index(self, label: State, role: str = "state") -> int:  # type: ignore[override]
        """Return the row of a state. ``role`` is what an error calls it: "start", "target"."""
        found = self._find(label)
        if found is None:
            raise UnknownLabel(f"unknown {role} {checks.shown(label)}: {self._why_not(label)}")
        return found

    def mask(self, chosen: Any, role: str = "target", may_be_empty: bool = False) -> Bools:
        """Mark one state, or each of a set or list of states. A tuple is always one state."""
        many = isinstance(chosen, Iterable) and not isinstance(chosen, str | tuple)
        labels = chosen if many and chosen not in self else [chosen]
        marked = np.zeros(len(self), dtype=bool)
        for label in labels:
            index = self.index(label, role)
            # True equals 1, so a mask over the states would pass for the states 0 and 1.
            if isinstance(label, bool | np.bool_) and not isinstance(self[index], bool):
                raise ValueError(
                    f"the {role} holds {label}; name the states themselves, not a mask over them"
                )
            marked[index] = True
        if not marked.any() and not may_be_empty:
            raise ValueError(f"the {role} is empty; name at least one state")
        return marked

    def distribution(self, start: Any) -> Floats:
        """Return one state, or a mapping from states to probabilities, as a vector."""
        vector = np.zeros(len(self))
        if not isinstance(start, Mapping):
            if start not in self:
                raise UnknownLabel(
                    f"unknown start {checks.shown(start)}: give one state or "
                    f"{{state: probability}}; {self._why_not(start)}"
                )
            vector[self.index(start)] = 1
            return vector
        labels = list(start)
        given = checks.distributions(
            offsets([len(labels)]),
            list(start.values()),
            lambda _: "the start",
            lambda i: repr(labels[i]),
        )
        vector[[self.index(label, "start") for label in labels]] = checks.as_floats(given)
        return vector


class GridStates(States):
    """The coordinates of the true entries of an array, with no Python object for each."""

    def __init__(self, present: Bools) -> None:
        self.coordinates: Ints = read_only(np.argwhere(present))
        #: The index of the state at each coordinate, and −1 where there is none.
        self.index_at: Ints = np.full(present.shape, -1, dtype=np.int32)
        self.index_at[present] = np.arange(len(self.coordinates))
        read_only(self.index_at)

    def _on_grid(self, label: State) -> bool:
        shape = self.index_at.shape
        return (
            isinstance(label, tuple)
            and len(label) == len(shape)
            and all(
                isinstance(x, int | np.integer) and 0 <= x < size
                for x, size in zip(label, shape, strict=True)
            )
        )

    def _find(self, label: State) -> int | None:
        index = int(self.index_at[tuple(map(int, label))]) if self._on_grid(label) else -1
        return index if index >= 0 else None

    def _why_not(self, label: State) -> str:
        if self._on_grid(label):
            return "that cell is blocked by a wall or an obstacle"
        size = "×".join(map(str, self.index_at.shape))
        return f"it is not on the {size} grid, whose states are tuples such as {self[0]}"

    def __len__(self) -> int:
        return len(self.coordinates)

    def __getitem__(self, index: Any) -> Any:
        found = self.coordinates[index].tolist()
        return tuple(map(tuple, found)) if isinstance(index, slice) else tuple(found)

    def __iter__(self) -> Iterator[State]:
        for start in range(0, len(self), 1024):
            yield from self[start : start + 1024]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, GridStates):
            return np.array_equal(self.coordinates, other.coordinates)
        return super().__eq__(other)


@dataclass(frozen=True, eq=False, repr=False)
class StateValues(Mapping[State, float], ReadOnly):
    """A read-only mapping from states to numbers; ``array`` holds them in the states' order."""

    states: States
    array: Floats

    @classmethod
    def of(cls, values: Mapping[State, float]) -> "StateValues":
        """Freeze a dictionary."""
        return cls(States(values), np.array(list(values.values()), dtype=float))

    def __getitem__(self, state: State) -> float:
        return float(self.array[self.states.index(state)])

    def __iter__(self) -> Iterator[State]:
        return iter(self.states)

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        few = [f"{state!r}: {text(value)}" for state, value in islice(self.items(), 30)]
        return "{" + ", ".join(few if len(few) == len(self) else [*few, "..."]) + "}"

    def _repr_html_(self) -> str:
        return html_table(counted(len(self), "state"), ["state", "value"], self.items())
