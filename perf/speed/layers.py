"""Softmax, the norms, attention and convolution, beside PyTorch's own choice of kernel."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from speed.contenders import Contender, Entrants
from speed.work import Layer
from truevec import _core

EPS = 1e-5


def conv_options(case: Layer) -> tuple[int, int, int, int]:
    return case.stride, case.filters[-1] // 2, 1, case.shape[1] // case.filters[1]


def theirs(case: Layer, inputs: Sequence[Tensor], gradient: Tensor | None) -> list[Tensor]:
    """The output, and with its gradient those of the inputs."""
    x, *others = inputs
    if case.op == "conv":
        out = torch.conv2d(x, others[0], None, *conv_options(case))
    elif case.op == "attention":
        out = functional.scaled_dot_product_attention(x, others[0], others[1], is_causal=True)
    elif case.op.endswith("norm"):
        out = getattr(functional, case.op)(x, x.shape[-1:], *others, eps=EPS)
    else:
        out = getattr(x, case.op)(-1)
    return [out] if gradient is None else [out, *torch.autograd.grad(out, inputs, gradient)]


def ours(case: Layer, inputs: Sequence[Tensor], gradient: Tensor | None) -> list[Tensor]:
    x, *others = inputs
    results = [] if gradient is None else [torch.empty_like(each) for each in inputs]

    def kept(*shape: int) -> Tensor | None:
        return None if gradient is None else x.new_empty(shape, dtype=torch.float64)

    if case.op == "conv":
        out = _core.conv(x, others[0], None, *conv_options(case), None, None)
        if results:
            _core.conv_input_gradient(gradient, others[0], None, *conv_options(case), results[0])
            _core.conv_weight_gradient(gradient, x, *conv_options(case), results[1])
    elif case.op == "attention":
        (k, v), stats = others, kept(*x.shape[:-1], 2)
        out = _core.attention(x, k, v, None, True, None, None, stats, None)
        if results:
            of_q, of_k, of_v = results
            _core.attention_gradients(
                gradient, x, k, v, None, True, None, out, stats, of_q, of_k, of_v, None
            )
    elif case.op.endswith("norm"):
        centred, mean, factor = case.op == "layer_norm", kept(len(x)), kept(len(x))
        bias = others[1] if centred else None
        out = _core.norm(x, others[0], bias, EPS, centred, None, mean, factor, None)
        if results:
            of_bias = results[2] if centred else None
            _core.norm_gradients(
                gradient, x, others[0], mean, factor, centred, results[0], results[1], of_bias
            )
    else:
        out = _core.softmax(x, -1, case.op == "log_softmax", None, None)
        if results:
            _core.softmax_gradient(gradient, out, -1, case.op == "log_softmax", results[0])
    return [out, *results]


def last_bits_differ(case: Layer, inputs: Sequence[Tensor], out: Tensor) -> bool:
    """Whether the end of the output differs from the composition on the CPU."""
    if case.op == "attention":
        q, k, v = (each[-1, -1].cpu() for each in inputs)
        mask = torch.ones(8, len(k), dtype=torch.bool).tril(len(k) - 8)
        right = _core.attention(q[-8:], k, v, mask, False, None, None, None, None)
        return not out[-1, -1, -8:].cpu().equal(right)
    small = [inputs[0][-1:].cpu(), *(each.cpu() for each in inputs[1:])]
    return not out[-1:].cpu().equal(ours(case, small, None)[0])


def entrants(case: Layer) -> Entrants:
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    row = case.shape[-1:]
    others = {"conv": [case.filters], "attention": [case.shape] * 2, "layer_norm": [row] * 2}
    shapes = [case.shape, *(others | {"rms_norm": [row]}).get(case.op, [])]
    dtype = getattr(torch, case.dtype)
    inputs = [torch.randn(shape, dtype=dtype, device=case.device) for shape in shapes]
    leaves = [each.detach().requires_grad_(case.backward) for each in inputs]
    gradient = torch.randn_like(ours(case, inputs, None)[0]) if case.backward else None

    def check() -> str:
        results = ours(case, inputs, gradient)
        tolerance = 1e-3 if case.dtype == "float32" else 0.05
        for result, near in zip(results, theirs(case, leaves, gradient), strict=True):
            if not (result - near).abs().max() <= tolerance * near.abs().max():
                return "a result is far from PyTorch's"
        return "the bits are not the CPU's" if last_bits_differ(case, inputs, results[0]) else ""

    own = Contender(partial(ours, case, inputs, gradient), check)
    peer = Contender(partial(theirs, case, leaves, gradient))
    return lambda name: own if name == "ours" else peer
