"""Calls of layers. Each has the shapes of its real inputs, and a function of those."""

import math

import torch
from torch import nn
from torch.nn import functional as F

IMAGES = (3, 4, 7, 6)
HEADS = (2, 4, 5, 8)


def numbers(like, *values):
    return torch.tensor(values, device=like.device)


def channels_last(x):
    return x.contiguous(memory_format=torch.channels_last)


def with_ties(x):
    """Whole numbers, zeros of both signs, and a channel of -inf."""
    rounded = x + (x.round() - x).detach()
    return (rounded * x.detach().sign()).index_fill(1, numbers(x, 1), -math.inf)


def finite(x):
    return x.nan_to_num(0, 0, 0)


def batch_norm(x, weight, bias, training):
    mean, variance = torch.zeros_like(bias) + 0.25, torch.ones_like(bias) + 0.5
    y = F.batch_norm(x, mean, variance, weight, bias, training, 0.25)
    return torch.cat([y.flatten(), mean, variance])


def attention(*args, **options):
    return F.scaled_dot_product_attention(*args, **options)


def bags(mode, **options):
    def call(weight, *factors):
        indices, offsets = numbers(weight, 1, 2, 4, 5, 4, 3, 2, 4), numbers(weight, 0, 3, 3, 7)
        extra = {"per_sample_weights": factors[0]} if factors else {}
        return F.embedding_bag(indices, weight, offsets, mode=mode, **extra, **options)

    return call


def module(make, *shapes, call=lambda run, *inputs: run(*inputs)):
    """Its parameters are inputs too."""
    layer = make()
    names, parameters = zip(*layer.named_parameters(), strict=True)

    def function(*inputs):
        given = {name: x * 0.5 for name, x in zip(names, inputs[len(shapes) :], strict=True)}

        def run(*args, **options):
            return torch.func.functional_call(layer, given, args, options)

        found = torch.utils._pytree.tree_leaves(call(run, *inputs[: len(shapes)]))
        return torch.cat([x.flatten() for x in found if x is not None and x.is_floating_point()])

    return [*shapes, *(x.shape for x in parameters)], function


def packed(run, x):
    out, state = run(nn.utils.rnn.pack_padded_sequence(x, [2, 5, 3], enforce_sorted=False))
    return nn.utils.rnn.pad_packed_sequence(out)[0], state


def experts(a, b):
    if a.dtype is torch.float64:
        return torch.cat([a[:4] @ b[0], a[4:] @ b[2]])
    return torch._grouped_mm(a, b, numbers(a, 4, 4, 16).int())


def solve(**options):
    def call(a, b):
        # PyTorch has none for 16 bits.
        dtype = torch.promote_types(a.dtype, torch.float32)
        factor = a.to(dtype) + 4 * torch.eye(4, device=a.device)
        return torch.linalg.solve_triangular(factor, b.to(dtype), **options).to(a.dtype)

    return [(2, 1, 4, 4), (3, 4, 4)], call


def resize(mode, **options):
    return [IMAGES], lambda x: F.interpolate(x, mode=mode, **options)


def grid_sample(mode, padding, aligns):
    # In sixteenths, a point is on the same side of each edge in every dtype.
    def call(x, grid):
        grid = grid + ((grid * 8).floor() / 8 + 1 / 16 - grid).detach()
        return F.grid_sample(x, grid, mode, padding, aligns)

    return [IMAGES, (3, 2, 5, 2)], call


# These need a function that truevec has only for float32 and narrower types.
WITH_EXP = {
    "softmax": ([IMAGES], lambda x: x.softmax(1) + x.log_softmax(-1)),
    "silu": ([IMAGES], lambda x: F.silu(channels_last(x * 4))),
    "gelu": ([IMAGES], lambda x: F.gelu(x.mT[:, 1:] * 2)),
    "gelu by tanh": ([IMAGES], lambda x: F.gelu(x * 2, approximate="tanh")),
    "attention": ([HEADS] * 3, lambda *x: attention(*x, is_causal=True, scale=0.3)),
    "attention, a learnt mask": ([HEADS, HEADS, (2, 4, 5, 3), (4, 1, 5)], attention),
    "attention, grouped": (
        [HEADS, (2, 2, 7, 8), (2, 2, 7, 8)],
        lambda *x: attention(*x, enable_gqa=True),
    ),
    "attention, broadcast": ([HEADS, (4, 6, 8), (1, 1, 6, 8)], attention),
    "MultiheadAttention": module(
        lambda: nn.MultiheadAttention(8, 2), (5, 3, 8), call=lambda run, x: run(x, x, x)
    ),
    "LSTM": module(lambda: nn.LSTM(4, 6, 2, proj_size=3, bidirectional=True), (5, 3, 4)),
    "LSTM, packed": module(lambda: nn.LSTM(4, 3, 2, bidirectional=True), (5, 3, 4), call=packed),
    "GRU, packed": module(lambda: nn.GRU(4, 3, bidirectional=True), (5, 3, 4), call=packed),
    "RNN": module(lambda: nn.RNN(4, 3, 2, bias=False, batch_first=True), (5, 3, 4)),
    "LSTMCell": module(lambda: nn.LSTMCell(4, 3), (5, 4)),
    "GRUCell": module(lambda: nn.GRUCell(4, 3), (4,)),
}

CASES = WITH_EXP | {
    "RNNCell": module(lambda: nn.RNNCell(4, 3, nonlinearity="relu"), (5, 4)),
    "layer_norm": ([IMAGES, (7, 6), (7, 6)], lambda x, *y: F.layer_norm(x, (7, 6), *y)),
    "rms_norm": ([IMAGES, (7,)], lambda x, w: F.rms_norm(x.mT, (7,), w, 1e-5)),
    "batch_norm": ([IMAGES, (4,), (4,)], lambda *x: batch_norm(*x, True)),
    "batch_norm, evaluating": ([(5, 4), (4,), (4,)], lambda *x: batch_norm(*x, False)),
    "instance_norm": ([IMAGES], lambda x: F.instance_norm(channels_last(x))),
    "group_norm": ([IMAGES, (4,), (4,)], lambda x, *y: F.group_norm(channels_last(x), 2, *y)),
    "group_norm of vectors": ([(3, 8)], lambda x: F.group_norm(x, 2)),
    "weight_norm": ([IMAGES, (3, 1, 1, 1)], lambda v, g: torch._weight_norm(v, g, 0)),
    "conv1d": ([(4, 9), (4, 1, 3)], lambda *x: F.conv1d(*x, padding="same", groups=4)),
    "conv2d": ([IMAGES, (6, 2, 3, 2), (6,)], lambda *x: F.conv2d(*x, (2, 1), 1, (1, 2), 2)),
    "conv3d": ([(2, *IMAGES), (2, 3, 2, 3, 1)], F.conv3d),
    "conv_transpose2d": (
        [IMAGES, (4, 3, 3, 2), (6,)],
        lambda *x: F.conv_transpose2d(*x, (2, 1), 1, (1, 2), 2, (1, 3)),
    ),
    "max_pool1d": ([(3, 4, 9)], lambda x: finite(F.max_pool1d(with_ties(x), 3, 1))),
    "max_pool2d": ([IMAGES], lambda x: finite(F.max_pool2d(channels_last(with_ties(x)), 3, 1, 1))),
    "max_pool3d": ([(2, *IMAGES)], lambda x: finite(F.max_pool3d(with_ties(x), 2, 1, 1, 2))),
    "adaptive_max_pool2d": ([IMAGES], lambda x: finite(F.adaptive_max_pool2d(with_ties(x), 4))),
    "max_unpool2d": ([IMAGES], lambda x: F.max_unpool2d(*F.max_pool2d_with_indices(x, 2), 2)),
    "avg_pool2d": ([IMAGES], lambda x: F.avg_pool2d(x, 3, 2, 1, True, False)),
    "avg_pool3d": ([IMAGES], lambda x: F.avg_pool3d(x, (2, 3, 2), 2, (0, 1, 1), True)),
    "adaptive_avg_pool2d": ([IMAGES], lambda x: F.adaptive_avg_pool2d(x, (3, 4))),
    "adaptive_avg_pool2d, evenly": ([IMAGES], lambda x: F.adaptive_avg_pool2d(x, (7, 2))),
    "nearest": resize("nearest", scale_factor=1.7),
    "nearest-exact": resize("nearest-exact", size=(4, 11)),
    "bilinear": resize("bilinear", scale_factor=(0.6, 2)),
    "bicubic": resize("bicubic", size=(9, 4), align_corners=True),
    "antialiased": resize("bicubic", size=(3, 8), antialias=True),
    "reflection": ([IMAGES], lambda x: F.pad(x, (2, -1, 3, 4), "reflect")),
    "replication": ([IMAGES], lambda x: F.pad(x, (-2, 1, 3, 9), "replicate")),
    "fold": ([IMAGES], lambda x: F.fold(F.unfold(x, 3, 1, 1), (7, 6), 3, 1, 1)),
    "pixel_shuffle": ([IMAGES], lambda x: F.pixel_unshuffle(F.pixel_shuffle(x, 2).mT, 2)),
    "grid_sample": grid_sample("bilinear", "zeros", False),
    "grid_sample, reflected": grid_sample("bilinear", "reflection", True),
    "grid_sample, bicubic": grid_sample("bicubic", "border", False),
    "bags' sums": ([(6, 3), (8,)], bags("sum", padding_idx=2)),
    "bags' means": ([(6, 3)], bags("mean", padding_idx=-1)),
    "bags' maxima": ([(6, 3)], bags("max")),
    "solve_triangular": solve(upper=False, unitriangular=True),
    "solve_triangular, from the right": solve(upper=False, left=False),
    "experts": ([(16, 8), (3, 8, 8)], experts),
}
