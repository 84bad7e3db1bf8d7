from dataclasses import dataclass

from truevec import _core


@dataclass(frozen=True)
class Device:
    """One place where a backend can run, or the reason that it has none."""

    id: str
    """What `backend=` takes: "cpu", "cuda:0"."""
    backend: str
    name: str
    """The hardware, in words. Empty unless usable."""
    exact: bool
    """Whether reductions are exactly rounded."""
    usable: bool
    reason: str
    """Why it is not usable."""


def devices() -> list[Device]:
    """Every device of every backend in this build.

    A backend without a device has one entry, which is not usable.
    """
    return [Device(*row) for row in _core.devices()]
