import pickle
import struct
import sys
import zlib
from fractions import Fraction

import numpy as np
import pytest

import truevec
from draws import hard
from oracle import DTYPES, assert_same, sample
from pickle_cases import FOLDER, partial_cases

KEPT = sorted(FOLDER.glob("format-*/*.sums"))


def results(part):
    total = part.sum(dtype="float64" if part.dtype == "int64" else None)
    return [total, part.mean(dtype="float16"), part.var(ddof=1), part.std(dtype="float64")]


def results_of_whole(x, **options):
    return [
        truevec.sum(x, dtype="float64" if x.dtype == "int64" else None, **options),
        truevec.mean(x, dtype="float16", **options),
        truevec.var(x, ddof=1, **options),
        truevec.std(x, dtype="float64", **options),
    ]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("grouping", ["everything", "axis", "by", "offsets"])
def test_pieces_add_up_to_the_bits_of_the_whole(library, dtype, grouping):
    if dtype == "bfloat16" and type(library).__name__ == "CuPy":
        pytest.skip("CuPy has no bfloat16")
    rng = np.random.default_rng(1)
    keys, offsets = rng.integers(-1, 4, 60), np.array([0, 0, 7, 31, 58])

    def options(start, stop, put=np.asarray):
        return {
            "everything": {},
            "axis": {"axis": (0, 2)},
            "by": {"by": put(keys[start:stop]), "groups": 5},
            "offsets": {"offsets": put(np.clip(offsets - start, 0, stop - start))},
        }[grouping]

    for turn in range(6):
        x, skip = hard(rng, dtype, (60, 3, 2)), turn % 2 == 0
        pieces = [
            truevec.partial(
                library.put(x[a:b]), squares=True, skip_nan=skip, **options(a, b, library.put)
            )
            for a, b in [(20, 60), (0, 0), (1, 20), (0, 1)]
        ]
        total = pickle.loads(pickle.dumps(sum(pieces)))
        for found, expected in zip(
            results(total), results_of_whole(x, skip_nan=skip, **options(0, 60)), strict=True
        ):
            assert_same(np.asarray(found), np.asarray(expected))


def test_counts_leave_out_what_is_skipped():
    part = truevec.partial(np.array([[1, np.nan], [2, 3]]), axis=0, skip_nan=True)
    assert (part + part).count().tolist() == [4, 2]
    assert (part.shape, part.dtype, part.squares) == ((2,), "float64", False)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_ordinary_sums_take_at_most_32_bytes(dtype):
    x = np.random.default_rng(0).normal(size=(100, 5000)).astype(dtype)
    part = truevec.partial(x, axis=0)
    assert max(len(part.to_bytes()), sys.getsizeof(part + part)) <= 32 * 5000 + 200


def test_what_does_not_match_is_refused():
    x = np.ones((2, 3))
    with pytest.raises(ValueError, match="shape"):
        truevec.partial(x, 0) + truevec.partial(x, 1)
    with pytest.raises(TypeError, match="dtypes"):
        truevec.partial(x) + truevec.partial(x.astype("float32"))
    with pytest.raises(ValueError, match="squares"):
        truevec.partial(x).var()
    with pytest.raises(ValueError, match="Accumulator"):
        truevec.Partial.from_bytes(truevec.Accumulator().to_bytes())


def read_as_documented(data):
    """The shape, and each group's count and sums, by docs/formats.md alone."""
    magic, version, kind, _, rank = struct.unpack_from("<4s4B", data)
    assert (magic, version, struct.pack("<I", zlib.crc32(data[:-4]))) == (b"TVSM", 2, data[-4:])
    shape, at, groups = struct.unpack_from(f"<{rank}q", data, 8), 8 + 8 * rank, []
    while at < len(data) - 4:
        groups.append(list(struct.unpack_from("<q", data, at)))
        at += 8
        for _ in range(kind):
            tag, place, length = struct.unpack_from("<BbB", data, at)
            digits = int.from_bytes(data[at + 3 : at + 3 + 4 * length], "little")
            groups[-1].append((-1) ** tag * digits * Fraction(2**32) ** place)
            at += 3 + 4 * length
    return shape, groups


def test_another_program_can_read_the_bytes():
    x = np.array([[1e300, -0.1, 0], [5e-324, -3, 0]])
    columns = [[Fraction(value) for value in column] for column in x.T]
    expected = [[2, sum(column), sum(value**2 for value in column)] for column in columns]
    assert read_as_documented(truevec.partial(x, 0, squares=True).to_bytes()) == ((3,), expected)


def test_every_dtype_has_kept_bytes():
    assert {file.stem for file in KEPT} == set(DTYPES)


@pytest.mark.parametrize("file", KEPT, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_kept_bytes_load_with_every_bit(file):
    part, x = truevec.Partial.from_bytes(file.read_bytes()), partial_cases(file.stem)
    assert part.to_bytes() == truevec.partial(x, 0, squares=True).to_bytes()
    for found, expected in zip(results(part), results_of_whole(x, axis=0), strict=True):
        assert_same(found, expected)


def sealed(data):
    return data + struct.pack("<I", zlib.crc32(data))


@pytest.mark.parametrize("kind", [truevec.Partial, truevec.Accumulator])
def test_damaged_bytes_are_refused(kind):
    total = truevec.Accumulator()
    total.add([0.1, 1e30])
    data = (
        total if kind is truevec.Accumulator else truevec.partial(sample("float64", (4, 2)), 0)
    ).to_bytes()
    flipped = [data[:i] + bytes([data[i] ^ 1 << i % 8]) + data[i + 1 :] for i in range(len(data))]
    cut = [data[:i] for i in range(len(data))] + [sealed(data[:i]) for i in range(len(data) - 4)]
    for damaged in [*flipped, *cut, data + b"0", sealed(data[:-4] + b"0")]:
        with pytest.raises(ValueError, match="sums"):
            kind.from_bytes(damaged)
    with pytest.raises(ValueError, match=r"format 4.*upgrade"):
        kind.from_bytes(sealed(data[:4] + b"\4" + data[5:-4]))


@pytest.mark.parametrize(
    ("count", "total", "squares", "possible"),
    [(2, 100, 1, False), (2, 100, 4999, False), (2, 100, 5000, True), (1, 3, 10, False)],
)
def test_sums_that_no_terms_have_are_refused(count, total, squares, possible):
    body = struct.pack("<qBbBIBbBI", count, 0, 0, 1, total, 0, 0, 1, squares)
    data = sealed(b"TVSM\2\2\1\0" + body)
    if possible:
        assert truevec.Partial.from_bytes(data).var() == 0
    else:
        with pytest.raises(ValueError, match="no terms have"):
            truevec.Partial.from_bytes(data)


def test_a_huge_shape_is_refused_without_making_room_for_it():
    with pytest.raises(ValueError, match="damaged"):
        truevec.Partial.from_bytes(sealed(b"TVSM\2\1\1\2" + struct.pack("<2q", 2**30, 2**30)))


def test_accumulators_add_and_subtract():
    a, b = truevec.Accumulator("float32"), truevec.Accumulator("float32")
    a.add(np.float32([2**24, 1]))
    b.add(np.float32([2**-10]))
    assert (sum([a, b]).value(), (a + b).value("float64")) == (2**24 + 2, 2**24 + 1 + 2**-10)
    assert ((b - a - b).value("float64"), a.value(), a.dtype) == (-(2**24) - 1, 2**24, "float32")
