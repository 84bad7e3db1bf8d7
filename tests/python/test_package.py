import importlib.metadata
import importlib.resources
import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest

import truevec
from oracle import REDUCTIONS
from truevec import _core


def test_the_version_is_the_librarys():
    if not any(importlib.metadata.distributions(name="truevec")):
        pytest.skip("the package is used from a build folder, which has no metadata")
    assert importlib.metadata.version("truevec") == truevec.__version__


def test_types_and_docstrings_are_installed():
    files = {file.name for file in importlib.resources.files("truevec").iterdir()}
    assert {"py.typed", "_core.pyi"} <= files
    assert [name for name in truevec.__all__ if not getattr(truevec, name).__doc__] == []


def test_every_operation_of_the_library_is_a_function():
    for name, inputs in (_core.maps | REDUCTIONS).items():
        assert name in truevec.__all__
        parameters = inspect.signature(getattr(truevec, name)).parameters
        assert len(parameters.keys() & {"x", "y"}) == inputs, name


def test_functions_can_be_sent_to_other_processes():
    for name in truevec.__all__:
        function = getattr(truevec, name)
        assert (function.__name__, pickle.loads(pickle.dumps(function))) == (name, function)


def test_no_optional_library_is_imported():
    program = """
import sys, numpy
before = set(sys.modules)
import truevec
truevec.dot([1, 2], [0.5, 1.0])
added = {name.split(".")[0] for name in set(sys.modules) - before}
print(added - sys.stdlib_module_names - {"numpy"})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'truevec'}\n"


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
