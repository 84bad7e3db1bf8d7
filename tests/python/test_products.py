"""matmul and cdist, dense and sparse."""

import numpy as np
import pytest

import truevec
from libraries import need, need_gpu

SHAPES = [
    ((7,), (7,)),
    ((5, 7), (7,)),
    ((7,), (2, 7, 3)),
    ((40, 9), (9, 50)),
    ((2, 1, 33, 4), (3, 4, 17)),
    ((3, 0), (0, 2)),
    ((0, 3), (3, 2)),
]
# The first row holds column 1 three times, and floating-point addition would lose the 1.
ROWS, COLUMNS, VALUES = [0, 2, 0, 0], [1, 0, 1, 1], [2.0**60, 5, 1, -(2.0**60)]


@pytest.mark.parametrize(("left", "right"), SHAPES)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int32])
def test_shapes_are_numpys(left, right, dtype):
    random = np.random.default_rng(0)
    a, b = random.integers(-9, 9, left), random.integers(-9, 9, right)
    result = truevec.matmul(a.astype(dtype), b.astype(dtype))
    assert np.shape(result) == np.shape(a @ b)
    assert np.array_equal(result, a @ b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_outputs_have_the_bits_of_dot_and_distance(dtype):
    a, b = np.random.default_rng(1).normal(size=(2, 40, 130)).astype(dtype)
    assert truevec.matmul(a, b.T).tolist() == [[truevec.dot(x, y) for y in b] for x in a]
    assert truevec.cdist(a, b).tolist() == [[truevec.distance(x, y) for y in b] for x in a]


def test_bias_is_inside_the_rounding():
    a, b = np.float32([[2**30, 1]]), np.ones((2, 2), np.float32)
    out = np.float32([[-(2**30), 0]])
    assert truevec.matmul(a, b, out[0].copy()).tolist() == [[1, 2**30]]
    assert truevec.matmul(a, b, out, out=out) is out
    assert out.tolist() == [[1, 2**30]]


def test_points_far_from_the_origin():
    far = np.float32([[30001, 30001], [30003, 30004], [30000, 30000]])
    assert truevec.cdist(far[2:], far).tolist() == [[1.4142135381698608, 5, 0]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: truevec.matmul(x, x), ValueError, r"\(2, 3\) and b has shape \(2, 3\)"),
        (lambda x: truevec.cdist(x, x[0]), ValueError, "two axes"),
        (lambda x: truevec.matmul(x, x.T, np.ones(3)), ValueError, "bias has shape"),
        (lambda x: truevec.matmul(x, x.T, np.float32([1])), TypeError, "bias has dtype float32"),
        (lambda x: truevec.matmul(x, x.T, out=np.ones(4)), ValueError, r"give \(2, 2\)"),
        (lambda x: truevec.matmul(x, x.T, out=x[:, :2]), ValueError, "may overlap"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((2, 3)))


def test_scipy_keeps_repeated_entries():
    sparse = need("scipy.sparse")
    order = np.argsort(COLUMNS, kind="stable")
    for matrix in (
        sparse.coo_array((VALUES, (ROWS, COLUMNS)), shape=(3, 2)),
        sparse.csr_matrix(([2.0**60, 1, -(2.0**60), 5], [1, 1, 1, 0], [0, 3, 3, 4]), shape=(3, 2)),
        sparse.csc_array((np.take(VALUES, order), np.take(ROWS, order), [0, 1, 4]), shape=(3, 2)),
    ):
        assert truevec.matmul(matrix, np.array([2.0, 3])).tolist() == [3, 0, 10]
    with pytest.raises(TypeError, match="b is sparse"):
        truevec.matmul(np.ones(3), matrix)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", ["csc", "coo"])
def test_a_vector_meets_every_format_alike(form, dtype):
    random = np.random.default_rng(0)
    rows = need("scipy.sparse").random_array((3000, 2000), density=0.002, dtype=dtype, rng=random)
    rows, x = rows.tocsr(), random.normal(size=2000).astype(dtype)
    matrix = rows.asformat(form)
    for x[7] in (1, np.inf):
        for options in ({}, {"dtype": np.float64}, {"bias": np.ones(3000, dtype)}):
            found, expected = (truevec.matmul(a, x, **options) for a in (matrix, rows))
            assert found.tobytes() == expected.tobytes()
    out = np.empty(3000, dtype)
    assert truevec.matmul(matrix, x, out=out) is out
    assert out.tobytes() == truevec.matmul(rows, x).tobytes()
    with pytest.raises(ValueError, match="shape"):
        truevec.matmul(matrix, x[1:])


@pytest.mark.parametrize("index", [-1, 3])
@pytest.mark.parametrize("axis", [0, 1])
def test_malformed_triples(axis, index):
    matrix = need("scipy.sparse").coo_array(np.eye(3))
    matrix.coords[axis][1] = index
    with pytest.raises(IndexError, match="out of range"):
        truevec.matmul(matrix, np.ones(3))


def test_malformed_scipy_matrix():
    matrix = need("scipy.sparse").csr_array(np.eye(3))
    matrix.indices[1] = 3
    with pytest.raises(IndexError, match=r"columns\[1\] is 3"):
        truevec.matmul(matrix, np.ones(3))
    with pytest.raises(IndexError, match="row index that is out of range"):
        truevec.matmul(matrix.T, np.ones(3))


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pytorch_matrices(device):
    torch = need("torch")
    if device == "cuda":
        need_gpu()
    b = torch.tensor([[2.0, 1], [3, 1]], device=device)
    triples = torch.sparse_coo_tensor([ROWS, COLUMNS], VALUES, (3, 2), device=device)
    assert truevec.matmul(triples, b).tolist() == [[3, 1], [0, 0], [10, 5]]
    for matrix in (b.to_sparse_csr(), b.to_sparse_csc(), b):
        assert truevec.matmul(matrix, b).tolist() == [[7, 3], [9, 4]]


def test_cupy_matrices():
    need_gpu()
    cupy, sparse = need("cupy"), need("cupyx.scipy.sparse")
    places = cupy.array(ROWS), cupy.array(COLUMNS)
    triples = sparse.coo_matrix((cupy.array(VALUES), places), shape=(3, 2))
    assert truevec.matmul(triples, cupy.array([2.0, 3])).tolist() == [3, 0, 10]
    assert truevec.matmul(sparse.eye(2, format="csr"), cupy.array([2.0, 3])).tolist() == [2, 3]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_tiles_in_a_graph_agree_with_the_cpu(dtype):
    """The second product is of an orthogonal matrix by its transpose, so it takes two rounds."""
    need_gpu()
    torch = need("torch")
    torch.manual_seed(0)
    a = torch.randn(1500, 1500, dtype=getattr(torch, dtype), device="cuda")
    out, graph, stream = torch.empty_like(a), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        truevec.matmul(a, a.T, out=out)
    with torch.cuda.graph(graph, stream=stream):
        truevec.matmul(a, a.T, out=out)
    for values in (a.flip(0), torch.linalg.qr(a).Q):
        a.copy_(values)
        graph.replay()
        assert torch.equal(out[:150].cpu(), truevec.matmul(a[:150].cpu(), a.T.cpu()))


def test_a_subnormal_product_of_vectors_is_not_flushed(torch):
    x, y = np.float32([2.0**-70]), np.float32([2.0**-75])
    torch.set_flush_denormal(True)
    try:
        found = truevec.matmul(x, y)
    finally:
        torch.set_flush_denormal(False)
    assert found == 2.0**-145


def test_spare_room_after_the_entries_is_not_read():
    a = pytest.importorskip("scipy.sparse", reason="SciPy is not installed").csr_array(np.eye(2))
    a.data, a.indices = np.append(a.data, 7.0), np.append(a.indices, np.int32(99))
    assert truevec.matmul(a, np.array([2.0, 3.0])).tolist() == [2, 3]
