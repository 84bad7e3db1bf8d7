"""Convolution and its gradients, against sums of fractions."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import libraries
import oracle
import truevec
from oracle import assert_same
from truevec import _core


def true_results(x, w, bias, gradient, stride, padding, dilation, groups):
    """The output, and the gradients of x and w."""
    dtype = x.dtype.name
    x, w, bias, gradient = (
        np.array(oracle.fractions(each)).reshape(each.shape) for each in (x, w, bias, gradient)
    )
    y, of_x, of_w = (np.full(each.shape, Fraction(0)) for each in (gradient, x, w))
    filters, channels = len(w) // groups, w.shape[1]
    for place, tap in itertools.product(np.ndindex(y.shape[2:]), np.ndindex(w.shape[2:])):
        at = np.multiply(place, stride) + np.multiply(tap, dilation) - padding
        if not ((at >= 0) & (at < x.shape[2:])).all():
            continue
        for group in range(groups):
            outs, ins = (slice(group * n, (group + 1) * n) for n in (filters, channels))
            of_image, of_filter = (slice(None), ins, *at), (outs, slice(None), *tap)
            of_result = (slice(None), outs, *place)
            y[of_result] += x[of_image].dot(w[of_filter].T)
            of_x[of_image] += gradient[of_result].dot(w[of_filter])
            of_w[of_filter] += gradient[of_result].T.dot(x[of_image])
    y += bias.reshape(-1, *[1] * (y.ndim - 2))
    rounded = np.vectorize(lambda value: oracle.rounded(value, dtype))
    return [rounded(each).astype(dtype) for each in (y, of_x, of_w)]


@pytest.mark.parametrize("seed", range(40))
def test_every_output_and_gradient_is_one_exact_sum(device, torch, seed):
    arrays, rng = libraries.load(f"torch-{device}"), np.random.default_rng(seed)
    dtype, axes = oracle.REALS[seed % 4], 1 + seed % 3
    groups, channels, filters = (int(rng.choice(among)) for among in ([1, 2], [1, 2, 5], [1, 5]))
    taps, stride, dilation = rng.integers(1, 5 - axes // 2, (3, axes))
    padding = rng.integers(0, 3, axes)
    extents = np.maximum((taps - 1) * dilation + 1 - padding, 1) + rng.integers(0, 8 // axes, axes)
    x = oracle.sample(dtype, (2, groups * channels, *extents), seed)
    w = oracle.sample(dtype, (groups * filters, channels, *taps), seed + 1)
    bias = oracle.sample(dtype, len(w), seed + 2)
    options = stride.tolist(), padding.tolist(), dilation.tolist(), groups

    images, weights = arrays.put(x), arrays.put(w)
    if seed % 2:
        images, weights = (
            each.movedim(1, -1).contiguous().movedim(-1, 1) for each in (images, weights)
        )
    y = truevec.conv(images, weights, arrays.put(bias), *options)
    plain = getattr(torch, f"conv{axes}d")(torch.ones(x.shape), torch.ones(w.shape), None, *options)
    assert y.shape == plain.shape

    gradient = oracle.sample(dtype, y.shape, seed + 3)
    of_x, of_w = torch.ones_like(images), torch.ones_like(weights)
    _core.conv_input_gradient(arrays.put(gradient), weights, None, *options, of_x)
    _core.conv_weight_gradient(arrays.put(gradient), images, *options, of_w)
    for result, right in zip(
        (y, of_x, of_w), true_results(x, w, bias, gradient, *options), strict=True
    ):
        assert_same(arrays.get(result), right)


@pytest.mark.parametrize("filters", [1, 16])
@pytest.mark.parametrize("place", [0, 30, 255, 1021])
def test_cancellation_alone_and_in_a_batch(library, filters, place):
    x, w = oracle.sample("float32", (3, 1, 1024)), np.ones((filters, 1, 3), "float32")
    x[1, 0, place : place + 3] = 2**25, 1, -(2**25)
    batch = library.get(truevec.conv(library.put(x), library.put(w)))
    assert (batch[1, :, place] == 1).all()
    assert_same(library.get(truevec.conv(library.put(x[1]), library.put(w))), batch[1])


@pytest.mark.parametrize("filters", [1, 16])
def test_padding_is_zeros_even_for_an_infinite_weight(library, filters):
    w = np.tile(np.array([np.inf, 1, 1], "float32"), (filters, 1, 1))
    y = truevec.conv(library.put(np.ones((1, 3), "float32")), library.put(w), padding=1)
    np.testing.assert_array_equal(library.get(y), [[np.nan, np.inf, np.inf]] * filters)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("padding", ["same", "valid"])
def test_padding_by_name(torch, padding):
    x, w = torch.arange(126.0).reshape(2, 7, 9), torch.arange(36.0).reshape(3, 2, 2, 3)
    options = {"padding": padding, "dilation": (3, 2)}
    assert torch.equal(truevec.conv(x, w, **options), torch.conv2d(x, w, **options))


def test_a_transposed_convolution(torch):
    x, w, bias = (torch.arange(float(np.prod(s))).reshape(s) for s in ((2, 4, 5), (4, 3, 2), (6,)))
    expected = torch.conv_transpose1d(x, w, bias, 2, 1, 2, 2, 3)
    out = torch.empty_like(expected)
    _core.conv_input_gradient(x, w, bias, 2, 1, 3, 2, out)
    assert torch.equal(out, expected)


@pytest.mark.parametrize(
    ("w", "options", "error", "words"),
    [
        ((2, 3, 3), {}, ValueError, r"\(1, 4, 5\) and w has shape \(2, 3, 3\).*channels"),
        ((3, 2, 3), {"groups": 2}, ValueError, "2 group.*divide"),
        ((2, 4, 3), {"groups": 0}, ValueError, "0 group"),
        ((2, 4), {}, ValueError, "1 to 3 spatial axes"),
        ((2, 4, 3, 3, 3), {}, ValueError, "differ in spatial axes"),
        ((2, 4, 3), {"dilation": 3}, ValueError, "larger than the input"),
        ((2, 4, 3), {"stride": 0}, ValueError, r"stride is \(0,\)"),
        ((2, 4, 3), {"stride": (1, 1)}, ValueError, r"stride is \(1, 1\), but w has 1"),
        ((2, 4, 3), {"stride": 1.5}, TypeError, "stride is 1.5"),
        ((2, 4, 3), {"padding": -1}, ValueError, r"padding is \(-1,\)"),
        ((2, 4, 3), {"padding": "full"}, ValueError, "padding is 'full'"),
        ((2, 4, 3), {"padding": "same", "stride": 2}, ValueError, "stride of 1"),
        ((2, 4, 3), {"bias": np.ones(3)}, ValueError, r"bias has shape \(3,\)"),
        ((2, 4, 3), {"bias": np.ones(2, "float32")}, ValueError, "bias is f32"),
        ((2, 4, 2), {}, ValueError, r"out has shape \(1, 2, 3\), but must have \(1, 2, 4\)"),
    ],
)
def test_bad_arguments_are_shown_and_nothing_is_written(w, options, error, words):
    out = np.full((1, 2, 3), 7.0)
    with pytest.raises(error, match=words):
        truevec.conv(np.ones((1, 4, 5)), np.ones(w), out=out, **options)
    assert (out == 7).all()
