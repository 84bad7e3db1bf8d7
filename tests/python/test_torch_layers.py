"""Layers in the exact mode. opinfos.py runs PyTorch's own samples of them."""

import math

import pytest

from libraries import need, need_gpu

torch = need("torch")
tt = need("truevec.torch")
cases = need("layer_cases")
F = torch.nn.functional
attention = F.scaled_dot_product_attention

TOLERANCES = {torch.float64: 1e-13, torch.float32: 2e-6, torch.float16: 4e-3, torch.bfloat16: 3e-2}


def made(*shapes, device="cpu", dtype=torch.float32):
    """Every dtype holds these values."""
    generator = torch.Generator().manual_seed(len(shapes))
    values = (torch.randint(-127, 128, shape, generator=generator) / 64 for shape in shapes)
    with tt.exact():
        return [x.to(device, dtype).requires_grad_() for x in values]


def with_gradients(function, inputs, **options):
    result = function(*inputs)
    weights = torch.arange(result.numel(), device=result.device) % 7 - 2.5
    return result, *torch.autograd.grad(
        result, inputs, weights.view_as(result).to(result), **options
    )


def assert_near(ours, theirs, tolerance):
    for found, expected in zip(ours, theirs, strict=True):
        assert found.shape == expected.shape
        assert (found.double() - expected).norm() <= tolerance * expected.norm()


def bits(tensors):
    return [x.detach().cpu().contiguous().view(torch.uint8).tolist() for x in tensors]


every_case = pytest.mark.parametrize(
    ("name", "dtype"),
    [
        pytest.param(name, dtype, id=f"{name}-{dtype}")
        for name in cases.CASES
        for dtype in TOLERANCES
        if dtype is not torch.float64 or name not in {*cases.WITH_EXP, "experts"}
    ],
)


@every_case
def test_values_and_gradients_are_near_those_of_pytorch(name, dtype):
    shapes, function = cases.CASES[name]
    inputs, doubles = (made(*shapes, dtype=each) for each in (dtype, torch.float64))
    with tt.exact():
        ours = with_gradients(function, inputs)
        with torch.inference_mode():
            assert bits([function(*inputs)]) == bits(ours[:1])
    assert {x.dtype for x in ours} == {dtype}
    assert_near(ours, with_gradients(function, doubles), TOLERANCES[dtype])


@every_case
def test_a_gpu_gives_the_same_bits(name, dtype):
    need_gpu()
    shapes, function = cases.CASES[name]
    inputs = [made(*shapes, device=device, dtype=dtype) for device in ("cpu", "cuda")]
    with tt.exact():
        assert bits(with_gradients(function, inputs[0])) == bits(
            with_gradients(function, inputs[1])
        )


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("antialias", [False, True])
def test_bytes_are_resized_as_floats_and_rounded(mode, antialias, device):
    x = (torch.arange(3 * 9 * 11, device=device) ** 2 % 256).view(1, 3, 9, 11)
    with tt.exact():
        found, floats = (
            F.interpolate(y, (5, 17), mode=mode, antialias=antialias) for y in (x.byte(), x.float())
        )
    assert torch.equal(found, floats.clamp(0, 255).round().byte())


FUSED = ["attention", "attention, a learnt mask", "attention, grouped", "rms_norm"]


@pytest.mark.parametrize("name", [*FUSED, "softmax", "layer_norm", "batch_norm", "conv2d"])
def test_second_derivatives(name):
    shapes, function = cases.CASES[name]

    def second(inputs):
        first = with_gradients(function, inputs, create_graph=True)
        return torch.autograd.grad(sum(x.square().sum() for x in first), inputs)

    inputs, doubles = made(*shapes), made(*shapes, dtype=torch.float64)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        theirs = second(doubles)
    with tt.exact():
        assert_near(second(inputs), theirs, 1e-5)


@pytest.mark.parametrize("name", FUSED)
def test_transforms_of_functions(name):
    shapes, function = cases.CASES[name]
    inputs = made(*shapes)
    with tt.exact():
        result, *gradients = with_gradients(function, inputs)
        assert_near(torch.vmap(function)(*(x[None] for x in inputs)), [result], 1e-6)
        weights = (torch.arange(result.numel()) % 7 - 2.5).view_as(result)
        assert_near(torch.func.vjp(function, *inputs)[1](weights), gradients, 1e-5)


@pytest.mark.parametrize("name", [*FUSED, "LSTM", "group_norm"])
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_changes_no_gradient(name, reentrant, device):
    shapes, function = cases.CASES[name]
    inputs = made(*shapes, device=device)
    with tt.exact():
        expected = torch.autograd.grad(function(*inputs).square().sum(), inputs)
        result = torch.utils.checkpoint.checkpoint(function, *inputs, use_reentrant=reentrant)
        result.square().sum().backward()
    assert bits(x.grad for x in inputs) == bits(expected)


@pytest.mark.parametrize("name", ["attention", "conv2d", "LSTM", "LSTMCell", "group_norm"])
def test_autocast_gives_the_same_bits_on_a_gpu(name):
    need_gpu()
    shapes, function = cases.CASES[name]
    inputs = {device: made(*shapes, device=device) for device in ("cpu", "cuda")}
    with tt.exact():
        found = [
            bits(with_gradients(torch.autocast(device, torch.bfloat16)(function), inputs[device]))
            for device in inputs
        ]
    assert found[0] == found[1]


def test_a_convolution_is_an_exact_sum(device):
    x = torch.tensor([[[2.0**25, 1, -(2.0**25)]]], device=device)
    with tt.exact():
        assert F.conv1d(x, torch.ones_like(x)).item() == 1
        assert F.conv1d(x.expand(9, 1, 3), torch.ones_like(x)).eq(1).all()
        assert F.conv_transpose1d(x, torch.ones_like(x))[0, 0, 2] == 1
        assert F.avg_pool1d(x * 3, 3).item() == 1


def test_an_infinite_weight_over_the_padding_gives_nan(device):
    x, w = torch.ones(1, 1, 3, device=device), torch.tensor([[[math.inf, 1, 1]]], device=device)
    with tt.exact():
        y = F.conv1d(x, w, padding=1).flatten().tolist()
    assert math.isnan(y[0])
    assert y[1:] == [math.inf] * 2


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
def test_the_norms_of_a_large_constant_are_zero(dtype, device):
    x = torch.full((21, 1, 1), 7.7e8, dtype=dtype, device=device)
    with tt.exact():
        assert not F.batch_norm(x, None, None, training=True).any()
        assert not F.group_norm(x.view(1, 3, 7), 1).any()
        assert not F.layer_norm(x, x.shape).any()


def test_batch_norm_far_from_zero_loses_nothing_more_than_its_mean(device):
    (x,) = made((64, 3), device=device)
    with tt.exact():
        x = torch.cat([x, -x]).detach().requires_grad_()
        near, far = (
            with_gradients(lambda y, n=n: F.batch_norm(y + n, None, None, training=True), [x])
            for n in (0, 2.0**16)
        )
    assert_near(far, near, 2e-7)


@pytest.mark.parametrize("name", ["batch_norm", "group_norm"])
def test_a_variance_beyond_float32_does_not_overflow(name, device):
    def norm(x, eps):
        if name == "group_norm":
            return F.group_norm(x, 2, eps=eps)
        return F.batch_norm(x, None, None, training=True, eps=eps)

    inputs = made(cases.IMAGES, device=device)
    with tt.exact():
        expected = with_gradients(lambda x: norm(x, 2.0**-20), inputs)
        found = with_gradients(lambda x: norm(x * 2.0**100, 2.0**180), inputs)
    assert bits(found) == bits(expected)


def test_a_batch_norm_may_run_twice_before_its_gradient(device):
    def run():
        norm = torch.nn.BatchNorm2d(4, momentum=None, device=device)
        return *with_gradients(lambda x: norm(norm(x).square()), inputs), norm.running_var

    inputs = made(cases.IMAGES, device=device)
    theirs = run()
    with tt.exact():
        assert_near(run(), theirs, 2e-6)


def test_means_of_large_halves_do_not_overflow(device):
    x = torch.full((1, 1, 6, 6), 60000, dtype=torch.float16, device=device)
    with tt.exact():
        for y in F.avg_pool2d(x, 3), F.adaptive_avg_pool2d(x, 3), F.adaptive_avg_pool2d(x, 4):
            assert y.eq(60000).all()


@pytest.mark.parametrize("dropout", [0, 0.3])
@pytest.mark.parametrize("hide", [False, -math.inf, torch.finfo(torch.float32).min])
def test_a_query_that_sees_no_key_gives_zeros(hide, dropout, device):
    inputs = made(*[cases.HEADS] * 3, device=device)
    mask = torch.full((5, 5), True if hide is False else 0.0, device=device)
    mask[2] = hide
    with tt.exact():
        out, *gradients = with_gradients(lambda *x: attention(*x, mask, dropout), inputs)
    assert out.any()
    assert not out[:, :, 2].any()
    assert all(x.isfinite().all() for x in gradients)


def test_hidden_keys_and_later_queries_change_no_bit(device):
    q, k, v = made(*[cases.HEADS] * 3, device=device)
    with tt.exact():
        whole = attention(q, k, v, is_causal=True)
        assert torch.equal(attention(q[:, :, 2:3], k[:, :, :3], v[:, :, :3]), whole[:, :, 2:3])
        least = torch.full((5, 5), torch.finfo(torch.float32).min, device=device).triu(1)
        assert torch.equal(attention(q, k, v, least), whole)


def test_attention_drops_its_share_of_the_weights(device):
    q = torch.zeros(1, 1, 64, 4, device=device)
    with tt.exact():
        torch.manual_seed(0)
        weights = attention(q, q, torch.eye(64, device=device)[None, None], dropout_p=0.5)
    assert weights.unique().tolist() == [0, 1 / 32]
    assert 0.45 < weights.count_nonzero() / 64**2 < 0.55


def test_an_encoder_evaluates_as_it_trains(device):
    with tt.exact(), torch.device(device):
        layer = torch.nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True)
        model, x = torch.nn.TransformerEncoder(layer, 2), torch.randn(3, 5, 8)
        padding = torch.arange(5) >= torch.tensor([[5], [2], [4]])
        trained = model(x, src_key_padding_mask=padding)
        with torch.no_grad():
            assert torch.equal(model.eval()(x, src_key_padding_mask=padding), trained)
            assert torch.equal(model(x[1:2, :2]), trained[1:2, :2])
    assert torch.backends.mha.get_fastpath_enabled()
    assert torch.backends.cuda.flash_sdp_enabled()


def test_the_parts_of_sync_batch_norm_give_batch_norm(device):
    x, weight, bias = made((5, 4, 3), (4,), (4,), device=device)
    with tt.exact():
        y, *expected = with_gradients(
            lambda x, *y: F.batch_norm(x, None, None, *y, True), [x, weight, bias]
        )
    grads = (torch.arange(60, device=device) % 7 - 2.5).view_as(x).split([2, 3])
    parts, counts = x.split([2, 3]), torch.tensor([6, 9], device=device)
    running = torch.zeros(4, device=device), torch.zeros(4, device=device)
    with tt.exact(), torch.no_grad():
        own = map(torch.stack, zip(*(torch.batch_norm_stats(p, 1e-5) for p in parts), strict=True))
        stats = torch.batch_norm_gather_stats_with_counts(
            x, *own, *running, 1, 1e-5, counts.float()
        )
        pairs = list(zip(grads, parts, strict=True))
        sums = [torch.batch_norm_backward_reduce(*p, *stats, weight, *[True] * 3) for p in pairs]
        *totals, of_weight, of_bias = map(torch.add, *sums)
        of_x = [torch.batch_norm_backward_elemt(*p, *stats, weight, *totals, counts) for p in pairs]
        out = torch.batch_norm_elemt(x, weight, bias, *stats, 1e-5)
        assert_near([out, torch.cat(of_x), of_weight, of_bias], [y, *expected], 1e-6)
        assert_near(running, [x.mean((0, 2)), x.var((0, 2))], 1e-6)


def test_sparse_bags_and_a_limit_on_norms(device):
    def run():
        bag = torch.nn.EmbeddingBag(
            6, 3, max_norm=1.5, sparse=True, _weight=weight.detach().clone()
        )
        out = bag(torch.tensor([[1, 4, 1], [0, 4, 5]], device=device))
        out.square().sum().backward()
        return out, bag.weight, bag.weight.grad.to_dense()

    (weight,) = made((6, 3), device=device)
    theirs = run()
    with tt.exact():
        assert_near(run(), theirs, 1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.conv2d(x, x.new_ones(2, 3, 1, 1)), "expected input.* to have 3 channels"),
        (lambda x: F.conv_transpose2d(x, x.new_ones(4, 1, 1, 1), output_padding=1), "output pad"),
        (lambda x: F.batch_norm(x, x.new_ones(3), x.new_ones(3)), "should contain 4 elements"),
        (lambda x: F.group_norm(x, 3), "divisible by num_groups"),
        (lambda x: F.avg_pool2d(x, 2, padding=2), "at most half"),
        (lambda x: F.rms_norm(x, (5,)), "normalized_shape"),
        (lambda x: attention(x, x.half(), x), "same dtype"),
        (lambda x: attention(x, x, x[:, :, :3]), "size"),
        (lambda x: F.embedding_bag(torch.tensor([0, 1]), x[0, 0], torch.tensor([1])), "offsets"),
    ],
)
def test_mistakes_get_ordinary_errors(call, message):
    with tt.exact(), pytest.raises(RuntimeError, match=message) as caught:
        call(torch.ones(cases.IMAGES))
    assert caught.type is not tt.NotExactError
