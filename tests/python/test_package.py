import importlib.metadata
import importlib.resources

import numpy as np
import pytest

import truevec


def test_the_version_is_the_librarys():
    assert importlib.metadata.version("truevec") == truevec.__version__


def test_types_and_docstrings_are_installed():
    files = {file.name for file in importlib.resources.files("truevec").iterdir()}
    assert {"py.typed", "_core.pyi"} <= files
    assert [name for name in truevec.__all__ if not getattr(truevec, name).__doc__] == []


def test_each_device_works_or_says_why_not():
    devices = truevec.devices()
    assert (devices[-1].id, devices[-1].usable, devices[-1].exact) == ("cpu", True, True)
    for device in devices:
        if device.usable:
            assert device.name
            assert truevec.sum(np.arange(5.0), backend=device.id) == 10
        else:
            assert device.reason
            with pytest.raises(RuntimeError, match="no device"):
                truevec.sum(np.arange(5.0), backend=device.backend)
