"""Partial results of only the groups that a piece of the data holds."""

import functools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from truevec import _core


@dataclass(frozen=True)
class HeldGroups:
    groups: Any
    """Their numbers, rising."""
    state: _core.RawPartial
    """With a row for each."""

    def spread(self, groups: Any) -> _core.RawPartial:
        """With a row for each of these, which has no terms if it is not held."""
        if np.array_equal(groups, self.groups):
            return self.state
        places = np.searchsorted(self.groups, groups)
        return self.state.take(np.where(np.append(self.groups, -1)[places] == groups, places, -1))

    def __sizeof__(self) -> int:
        return int(self.groups.nbytes) + self.state.__sizeof__()


def merge(first: int, last: int, parts: list[HeldGroups]) -> HeldGroups:
    """Of the groups from `first` up to `last`."""
    groups = np.unique(np.concatenate([part.groups for part in parts]))
    groups = groups[(groups >= first) & (groups < last)]
    return HeldGroups(groups, functools.reduce(operator.add, (p.spread(groups) for p in parts)))


def renumber(keys: Any, count: int | None) -> tuple[Any, Any]:
    """The groups that the keys name, out of `count`, and the keys as places among those."""
    keys = keys.reshape(-1).astype(np.int64, copy=False)
    greatest = int(keys.max(initial=-1))
    if count is not None and greatest >= count:
        raise IndexError(f"by has the key {greatest}, but there are {count} groups")
    if greatest > 4 * len(keys):
        groups, places = np.unique(keys, return_inverse=True)
        left_out = np.searchsorted(groups, 0)
        return groups[left_out:], places - left_out
    keys = np.maximum(keys, -1)
    held = np.zeros(greatest + 2, bool)
    held[keys] = True
    places = np.cumsum(held) - 1
    places[-1] = -1
    return np.flatnonzero(held[:-1]), places[keys]
