"""Softmax, the norms and attention: their written steps, their promises, and PyTorch's meaning."""

import numpy as np
import pytest

import layer_steps
import libraries
import truevec
from oracle import assert_same
from truevec import _core

FLOATS = ["float32", "float16", "bfloat16"]
GREATEST = np.finfo("float32").max


def normal(shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


def attend(library, q, k, v, mask, gradient, causal=False):
    """The output, and the gradients of q, k, v and the mask."""
    stats = library.put(np.empty((*q.shape[:-1], 2)))
    scores = np.empty((*q.shape[:-1], k.shape[-2]), q.dtype)
    results = [library.put(np.empty_like(x)) for x in (q, k, v, scores)]
    inputs = [None if x is None else library.put(x) for x in (q, k, v, mask)]
    out = _core.attention(*inputs, causal, None, None, stats, None)
    _core.attention_gradients(library.put(gradient), *inputs, causal, None, out, stats, *results)
    return [library.get(x) for x in (out, *results)]


@pytest.fixture
def arrays(device):
    """A library that has bfloat16 on either device."""
    return libraries.load(f"torch-{device}")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("log", [False, True])
def test_softmax_takes_its_written_steps(arrays, dtype, log):
    x, gradient = (4 * normal((3, 21))).astype(dtype), normal((3, 21), dtype, 1)
    y = (truevec.log_softmax if log else truevec.softmax)(arrays.put(x.T), axis=0).T
    assert_same(arrays.get(y), layer_steps.softmax(x, log))
    of_x = _core.softmax_gradient(arrays.put(gradient), y, -1, log, None)
    assert_same(arrays.get(of_x), layer_steps.softmax_gradient(gradient, arrays.get(y), log))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("centred", [False, True])
def test_the_norms_take_their_written_steps(arrays, dtype, centred):
    shapes = (4, 21), (21,), (21,), (4, 21)
    x, weight, bias, gradient = (normal(shape, dtype, i) for i, shape in enumerate(shapes))
    given = [arrays.put(each) for each in (x, weight, bias)]
    y = truevec.layer_norm(*given, 0.01) if centred else truevec.rms_norm(*given[:2], 0.01)
    assert_same(arrays.get(y), layer_steps.norm(x, weight, bias if centred else 0, 0.01, centred))

    kept = [arrays.put(np.empty(4)) for _ in range(2)]
    results = [arrays.put(each) for each in (x, weight, bias)]
    _core.norm(*given, 0.01, centred, None, *kept, None)
    _core.norm_gradients(arrays.put(gradient), *given[:2], *kept, centred, *results)
    expected = layer_steps.norm_gradients(gradient, x, weight, 0.01, centred)
    for result, right in zip(results, expected, strict=True):
        assert_same(arrays.get(result), right)


@pytest.mark.parametrize("dtype", FLOATS)
def test_attention_takes_its_written_steps(arrays, dtype):
    shapes = (5, 6), (7, 6), (7, 3), (5, 7), (5, 3)
    q, k, v, mask, gradient = (normal(shape, dtype, i) for i, shape in enumerate(shapes))
    mask[1:, 2] = -np.inf
    expected = layer_steps.attention(q, k, v, mask, gradient)
    for result, right in zip(attend(arrays, q, k, v, mask, gradient), expected, strict=True):
        assert_same(result, right)


@pytest.mark.parametrize("causal", [False, True])
def test_attention_means_what_pytorch_means(arrays, torch, causal):
    shapes = (2, 3, 6, 40, 16), (2, 3, 2, 90, 16), (2, 3, 2, 90, 5), (2, 3, 6, 40, 90)
    given = [normal(shape, seed=i) for i, shape in enumerate(shapes)]
    gradient = normal((2, 3, 6, 40, 5))
    q, k, v, mask = (torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in given)
    edges = torch.full((40, 90), -np.inf if causal else 0.0).triu(1)
    out = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask + edges, enable_gqa=True)
    expected = out, *torch.autograd.grad(out, (q, k, v, mask), torch.tensor(gradient))
    for result, right in zip(attend(arrays, *given, gradient, causal), expected, strict=True):
        np.testing.assert_allclose(result, right.detach(), rtol=0, atol=5e-6)


def test_the_gradients_of_rows_are_pytorchs(torch):
    x, weight, bias, gradient = (
        torch.tensor(normal(shape, seed=i), requires_grad=True)
        for i, shape in enumerate([(5, 30), (30,), (30,), (5, 30)])
    )
    plain = [each.detach().numpy() for each in (gradient, x, weight)]
    for log in (False, True):
        y = x.log_softmax(1) if log else x.softmax(1)
        ours = layer_steps.softmax_gradient(plain[0], layer_steps.softmax(plain[1], log), log)
        np.testing.assert_allclose(ours, torch.autograd.grad(y, x, gradient)[0], atol=2e-6)
    for centred in (False, True):
        y = (
            torch.layer_norm(x, [30], weight, bias)
            if centred
            else torch.rms_norm(x, [30], weight, 1e-5) + bias
        )
        expected = torch.autograd.grad(y, (x, weight, bias), gradient)
        for ours, right in zip(
            layer_steps.norm_gradients(*plain, 1e-5, centred), expected, strict=True
        ):
            np.testing.assert_allclose(ours, right, atol=2e-6)


def test_no_step_overflows(library):
    def run(layer, *given):
        return library.get(layer(*(library.put(np.array(x, "float32")) for x in given))).tolist()

    assert run(truevec.softmax, [GREATEST, -GREATEST, GREATEST]) == [0.5, 0, 0.5]
    assert run(truevec.layer_norm, [GREATEST, -GREATEST]) == [1, -1]
    assert run(truevec.layer_norm, [7.7e8] * 21) == [0] * 21
    assert run(truevec.rms_norm, [GREATEST] * 3) == [1] * 3
    keys = [[GREATEST] * 4, [-GREATEST] * 4, [GREATEST] * 4]
    assert run(truevec.attention, keys[:1], keys, [[GREATEST], [1], [GREATEST]]) == [[GREATEST]]


@pytest.mark.parametrize("queries", [1, 300])
@pytest.mark.parametrize("hidden", [False, -np.inf, -GREATEST])
def test_hidden_keys_and_the_order_of_keys_have_no_effect(library, queries, hidden):
    shapes = (8, queries, 8), (8, 50, 8), (8, 50, 4), (8, queries, 4)
    q, k, v, gradient = (normal(shape, seed=i) for i, shape in enumerate(shapes))
    expected = attend(library, q, k, v, None, gradient)

    places = np.random.default_rng(0).permutation(130)[:50]
    mask = np.full(130, hidden, bool if hidden is False else "float32")
    mask[places] = hidden is False
    junk = np.array([np.nan, np.inf, 1e30, 0], "float32")
    more_k, more_v = np.resize(junk, (8, 130, 8)), np.resize(junk, (8, 130, 4))
    more_k[:, places], more_v[:, places] = k, v
    out, of_q, of_k, of_v, _ = attend(library, q, more_k, more_v, mask, gradient)
    for result, right in zip((out, of_q, of_k[:, places], of_v[:, places]), expected, strict=False):
        assert_same(result, right)
    assert not np.delete(of_k, places, 1).any()
    assert not np.delete(of_v, places, 1).any()


def test_a_cache_and_chunks_change_no_bit(library):
    q, k, v = (normal((2, heads, 200, 16), seed=i) for i, heads in enumerate((4, 2, 2)))
    whole = library.get(truevec.attention(*map(library.put, (q, k, v)), causal=True))
    for first, end in (0, 1), (1, 70), (199, 200):
        mask = np.tri(end, dtype=bool)[first:]
        part = q[1:, :, first:end], k[1:, :, :end], v[1:, :, :end], mask
        assert_same(
            library.get(truevec.attention(*map(library.put, part))), whole[1:, :, first:end]
        )


@pytest.mark.parametrize("blind", [0, 31, 32, 2199])
def test_a_query_that_sees_no_key_gives_zeros(library, blind):
    q, k, v, gradient = (normal((length, 4), seed=i) for i, length in enumerate((2200, 9, 9, 2200)))
    mask = np.ones((2200, 9), bool)
    mask[blind] = False
    results = attend(library, q, k, v, mask, gradient)
    assert all(np.isfinite(result).all() for result in results)
    assert results[0][blind].tolist() == results[1][blind].tolist() == [0] * 4


def test_batches_broadcast():
    q, k, v = normal((3, 1, 5, 4)), normal((2, 6, 4)), normal((6, 2))
    full = (np.broadcast_to(x, (3, 2, *x.shape[-2:])).copy() for x in (q, k, v))
    assert_same(truevec.attention(q, k, v, scale=0.3), truevec.attention(*full, scale=0.3))


def test_in_place_and_into_another_dtype(library):
    x = normal((5, 40), "float16")
    for layer in truevec.softmax, truevec.log_softmax, truevec.layer_norm, truevec.rms_norm:
        wide, own = library.put(np.empty((5, 40), "float32")), library.put(x.astype("float32"))
        assert layer(library.put(x), out=wide) is wide
        assert_same(library.get(layer(own, out=own)), library.get(wide))


def ones(*shape):
    return np.ones(shape, "float32")


@pytest.mark.parametrize(
    ("layer", "arguments", "error", "words"),
    [
        ("softmax", [np.ones((2, 3))], TypeError, "x has dtype float64"),
        ("softmax", [ones(2, 3), 2], ValueError, r"axis 2 .* \(2, 3\)"),
        ("softmax", [ones(3, 2)], ValueError, r"out has shape \(2, 3\), but must have \(3, 2\)"),
        ("layer_norm", [ones(2, 3), ones(2)], ValueError, r"weight has shape \(2,\).*\(3,\)"),
        ("layer_norm", [ones()], ValueError, "no axis"),
        ("rms_norm", [ones(2, 3), None, -1.0], ValueError, "eps is -1"),
        ("attention", [ones(2, 4), ones(5, 3), ones(5, 3)], ValueError, r"\(5, 3\).*in length"),
        ("attention", [ones(2, 4), ones(5, 4), ones(6, 3)], ValueError, "one value for each key"),
        ("attention", [ones(3, 2, 4), ones(2, 5, 4), ones(2, 5, 3)], ValueError, "a multiple"),
        ("attention", [ones(4), ones(5, 4), ones(5, 3)], ValueError, "an axis of positions"),
        (
            "attention",
            [ones(2, 4), ones(5, 4), ones(5, 3), ones(5, 2)],
            ValueError,
            r"mask.*\(2, 5\)",
        ),
        (
            "attention",
            [ones(2, 4), ones(5, 4), ones(5, 3), np.ones(5, "int32")],
            TypeError,
            "must be bool",
        ),
        (
            "attention",
            [ones(2, 4), ones(5, 4), ones(5, 3), None, False, np.nan],
            ValueError,
            "scale",
        ),
    ],
)
def test_bad_arguments_are_shown_and_nothing_is_written(layer, arguments, error, words):
    out = np.full((2, 3), 7, "float32")
    with pytest.raises(error, match=words):
        getattr(truevec, layer)(*arguments, out=out)
    assert (out == 7).all()


def test_an_output_that_overlaps_an_input_is_refused():
    x = ones(4, 4)
    with pytest.raises(ValueError, match="out may overlap q"):
        truevec.attention(x, ones(2, 4), ones(2, 4), out=x)


def test_32768_tokens_need_little_scratch(gpu, torch):
    q, k, v, gradient = torch.randn(4, 8, 32768, 128, device="cuda")
    out, *results = torch.empty(4, 8, 32768, 128, device="cuda")
    stats = torch.empty(8, 32768, 2, dtype=torch.float64, device="cuda")
    truevec.attention(q[:, :512], k[:, :512], v[:, :512], causal=True)
    torch.cuda.empty_cache()
    hog = torch.empty(torch.cuda.mem_get_info()[0] - 2**30, dtype=torch.uint8, device="cuda")
    _core.attention(q, k, v, None, True, None, out, stats, None)
    _core.attention_gradients(gradient, q, k, v, None, True, None, out, stats, *results, None)
    torch.cuda.synchronize()
    del hog
    torch.cuda.empty_cache()
    last = truevec.attention(q[:, -3:-2].cpu(), k[:, :-2].cpu(), v[:, :-2].cpu())
    assert torch.equal(out[:, -3:-2].cpu(), last)
    assert all(result.isfinite().all() for result in results)


def test_a_graph_captures_the_layers(gpu, torch):
    x, w = torch.randn(2, 4, 300, 16, device="cuda"), torch.randn(8, 4, 3, 3, device="cuda")

    def layers():
        y = truevec.layer_norm(truevec.conv(x, w, padding=1))
        return truevec.softmax(truevec.attention(y, y, y, causal=True))

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = layers()
    x.normal_()
    graph.replay()
    assert torch.equal(out, layers())
