"""Recognising the classes of optional libraries, which whoever made the object has imported."""

import functools
import sys
from collections.abc import Callable


def look_up(kind: type, module: str, *names: str) -> bool:
    found = sys.modules.get(module)
    return found is not None and any(issubclass(kind, getattr(found, name, ())) for name in names)


is_a: Callable[..., bool] = functools.lru_cache(maxsize=4096)(look_up)
"""Whether the class derives from one of those named in the module."""
