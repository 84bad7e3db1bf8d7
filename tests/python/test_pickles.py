import pickle
import struct

import numpy as np
import pytest

import truevec
from oracle import DTYPES, REALS, exact, wrapped
from pickle_cases import FOLDER, cases

FILES = sorted(FOLDER.glob("*/*.pickle"))


def test_every_dtype_has_a_kept_pickle():
    assert {file.stem for file in FILES} == set(DTYPES)


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
@pytest.mark.parametrize("again", [False, True])
def test_a_kept_pickle_loads_with_every_bit(file, again):
    totals = pickle.loads(file.read_bytes())
    if again:
        totals = pickle.loads(pickle.dumps(totals))
    assert totals.keys() == cases(file.stem).keys()
    for name, (x, y) in cases(file.stem).items():
        total = totals[name]
        if file.stem not in REALS:
            # These releases kept 64 bits.
            assert total.value() == wrapped(exact("dot", x, y), "int64"), name
            continue
        special = [value for value in x.astype("float64").tolist() if not np.isfinite(value)]
        assert repr(total.value()) == repr(sum(special) if special else exact("dot", x, y)), name
        if special:
            continue
        # A stray bit anywhere would leave a sign: the root of a negative sum is NaN.
        total.add_products(x, -y)
        assert repr(total.value()) == "0.0", name
        assert total.root() == 0, name


def test_a_pickle_names_its_format_and_not_the_package_version():
    assert truevec.__version__.encode() not in pickle.dumps(truevec.Accumulator())
    total = truevec.Accumulator("int64")
    total.add([-2])
    assert total.__getstate__().startswith(b"TVSM\2")


def load(state):
    total = truevec.Accumulator.__new__(truevec.Accumulator)
    total.__setstate__(state)
    return total


def float32_words(index, value):
    words = [0] * 26
    words[index] = value
    return 1, "float32", struct.pack("<26q", *words)


def test_format_1_is_digits_in_base_2_to_the_32():
    assert load(float32_words(11, 7)).value() == 7
    assert load(float32_words(12, 1)).value() == 2**32


@pytest.mark.parametrize("number", [0, 3, "9.9.9"])
def test_an_unknown_format_is_refused(number):
    with pytest.raises(ValueError, match=f"in format {number!r}"):
        load((number, "int64", bytes(8)))


@pytest.mark.parametrize(
    "state",
    [
        None,
        (),
        (1, "int64"),
        (1, "int64", bytes(8), None),
        (None, "int64", bytes(8)),
        (1, "int8", bytes(8)),
        (1, ["int64"], bytes(8)),
        (1, "int64", 8),
        (1, "int64", bytes(7)),
        ("1.0.0", "float64", bytes(26 * 8)),
        float32_words(0, -1),
        float32_words(21, 2**32),
        float32_words(22, 2**32),
        float32_words(22, -(2**63)),
        float32_words(23, 2),
        float32_words(25, -1),
    ],
    ids=lambda state: str(state)[:30],
)
def test_damaged_state_is_refused(state):
    with pytest.raises(ValueError, match="damaged"):
        load(state)
