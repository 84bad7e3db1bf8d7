"""Random operations in the exact mode."""

import hashlib
import math

import numpy as np
import pytest

from libraries import need, need_gpu

torch = need("torch")
tt = need("truevec.torch")
stats = need("scipy.stats")
F, init = torch.nn.functional, torch.nn.init


@pytest.fixture(autouse=True)
def mode():
    with tt.exact():
        torch.manual_seed(0)
        yield


# Each takes a tensor of values from 0 to 1, which it may overwrite.
DRAWS = {
    "rand_like": torch.rand_like,
    "randn_like": torch.randn_like,
    "randint_like": lambda x: torch.randint_like(x, -9, 100),
    "rand": lambda x: torch.rand(x.shape, device=x.device),
    "randint": lambda x: torch.randint(2**62 + 5, x.shape, device=x.device),
    "randperm": lambda x: torch.randperm(x.numel(), device=x.device),
    "complex": lambda x: torch.view_as_real(torch.randn(9, dtype=torch.cfloat, device=x.device)),
    "uniform_": lambda x: x.uniform_(-0.3, 7),
    "normal_": lambda x: x.normal_(0.3, 7),
    "normal": lambda x: torch.normal(x, x),
    "normal of a size": lambda x: torch.normal(1.0, 0.3, x.shape, device=x.device),
    "random_": lambda x: x.random_(),
    "exponential_": lambda x: x.exponential_(0.3),
    "cauchy_": lambda x: x.cauchy_(1, 0.3),
    "geometric_": lambda x: x.geometric_(0.3),
    "log_normal_": lambda x: x.float().log_normal_(0.1, 0.3),
    "bernoulli": torch.bernoulli,
    "bernoulli_": lambda x: x.bernoulli_(0.3),
    "bernoulli_ of a row": lambda x: x.bernoulli_(x[0].clone()),
    "multinomial": lambda x: torch.multinomial(x[0, 0], 1),
    "multinomial of many": lambda x: torch.multinomial(x[0, 0], 9, True),
    "multinomial of distinct": lambda x: torch.multinomial(x[0, 0], 4),
    "poisson": lambda x: torch.poisson(x * 30),
    "binomial": lambda x: torch.binomial(x * 30, x),
    "gamma": lambda x: torch._standard_gamma(x * 2),
    "dirichlet": torch._sample_dirichlet,
    "kaiming_uniform_": init.kaiming_uniform_,
    "xavier_normal_": init.xavier_normal_,
    "trunc_normal_": lambda x: init.trunc_normal_(x.float(), std=0.7),
    "dropout": lambda x: F.dropout(x, 0.3),
    "dropout in place": lambda x: F.dropout(x, 0.3, inplace=True),
    "dropout2d": lambda x: F.dropout2d(x, 0.3),
    "alpha_dropout": lambda x: F.alpha_dropout(x, 0.3, True),
    "feature_alpha_dropout": lambda x: F.feature_alpha_dropout(x, 0.3, True),
    "rrelu": lambda x: F.rrelu(x - 0.5, training=True),
}


def drawn(name, dtype=torch.float32, device="cpu", layout=torch.contiguous_format, seed=0):
    x = torch.from_numpy(np.arange(1, 361).reshape(3, 4, 5, 6) / 361).to(dtype)
    torch.manual_seed(seed)
    return DRAWS[name](x.to(device, memory_format=layout)).cpu()


@pytest.mark.parametrize("name", DRAWS)
def test_the_numbers_depend_on_the_seed_alone(device, name):
    for dtype in torch.float32, torch.bfloat16, torch.float16, torch.float64:
        expected = drawn(name, dtype)
        assert torch.equal(drawn(name, dtype, device, torch.channels_last), expected), dtype
    assert not torch.equal(drawn(name, dtype, seed=1), expected)


def test_dropout_keeps_the_order_of_the_strides(device):
    x = torch.ones(3, 4, 5, 2, device=device)[..., 0].permute(1, 2, 0)
    assert F.dropout(x, 0.5).stride() == (5, 1, 20)


def digest(_):
    dtypes = torch.float32, torch.bfloat16, torch.float64
    # PyTorch makes this one of other operations, which differ between its releases.
    names = [name for name in DRAWS if name != "trunc_normal_"]
    results = [drawn(name, dtype).double().flatten() for name in names for dtype in dtypes]
    return hashlib.sha256(torch.cat(results).numpy()).hexdigest()[:16]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", [None, "fork", "spawn"])
def test_the_numbers_are_pinned_also_in_a_data_loaders_workers(start, monkeypatch):
    # A worker that is spawned also has another instruction set.
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "default")
    options = {"num_workers": 1, "multiprocessing_context": start} if start else {}
    assert list(torch.utils.data.DataLoader([0], collate_fn=digest, **options)) == [
        "ffb6c33abea2f97b"
    ]


def filled(x, value):
    return torch.full_like(x, value)


LAWS = {
    "uniform": (lambda x: x.uniform_(-1, 3), stats.uniform(-1, 4)),
    "normal": (lambda x: x.normal_(2, 3), stats.norm(2, 3)),
    "normal of tensors": (lambda x: torch.normal(2.0, filled(x, 3)), stats.norm(2, 3)),
    "complex": (lambda x: torch.randn_like(x.cdouble()).imag, stats.norm(0, 0.5**0.5)),
    "exponential": (lambda x: x.exponential_(4), stats.expon(0, 1 / 4)),
    "cauchy": (lambda x: x.cauchy_(1, 2), stats.cauchy(1, 2)),
    "log_normal": (lambda x: x.float().log_normal_(1, 0.5), stats.lognorm(0.5, 0, math.e)),
    "geometric": (lambda x: x.geometric_(0.2), stats.geom(0.2)),
    "bernoulli": (lambda x: x.bernoulli_(0.2), stats.bernoulli(0.2)),
    "dropout": (lambda x: F.dropout(filled(x, 0.75), 0.25), stats.bernoulli(0.75)),
    "randint": (lambda x: x.random_(-3, 8), stats.randint(-3, 8)),
    "most of int64": (
        lambda x: x.long().random_(-(2**62), 2**63 - 1) / 2**62,
        stats.uniform(-1, 3),
    ),
    "beta": (
        lambda x: torch._sample_dirichlet(x.new_tensor([0.3, 2]).expand(len(x), 2))[:, 0],
        stats.beta(0.3, 2),
    ),
    **{
        f"gamma {a}": (lambda x, a=a: torch._standard_gamma(filled(x, a)), stats.gamma(a))
        for a in (0.2, 1, 3.5, 1e6)
    },
    **{
        f"poisson {rate}": (lambda x, r=rate: torch.poisson(filled(x, r)), stats.poisson(rate))
        for rate in (0.4, 20, 1e4)
    },
    "binomial": (lambda x: torch.binomial(filled(x, 37), filled(x, 0.3)), stats.binom(37, 0.3)),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("name", LAWS)
def test_the_distribution(name, dtype):
    draw, law = LAWS[name]
    sample = np.sort(draw(torch.zeros(20_000, dtype=dtype)).double().numpy())
    below = np.searchsorted(sample, sample, "right") / len(sample)
    # Kolmogorov's distance, which a true sample of this size exceeds once in 5,000.
    assert np.abs(below - law.cdf(sample)).max() < 0.0152


def test_orthogonal_weights(device):
    def weights(device):
        torch.manual_seed(0)
        return init.orthogonal_(torch.empty(20, 33, device=device)).cpu()

    found = weights(device)
    assert torch.equal(found, weights("cpu"))
    torch.testing.assert_close(found @ found.T, torch.eye(20))


def test_choices_have_their_chances():
    weights = torch.tensor([0, 1, 0, 2, 5, 0.0])
    rows = weights.expand(8000, 6)
    pairs = torch.multinomial(rows, 2)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    for chosen in torch.multinomial(weights, 8000, True), torch.multinomial(rows, 1), pairs[:, 0]:
        counts = np.bincount(chosen.flatten(), minlength=6)
        assert not counts[[0, 2, 5]].any()
        assert stats.chisquare(counts[[1, 3, 4]], [1000, 2000, 5000]).pvalue > 1e-3
    orders = np.array([torch.randperm(3).tolist() for _ in range(600)])
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 1e-3


def test_values_stay_in_their_ranges(device):
    def ends(x):
        return min(values := x.tolist()), max(values)

    short = torch.empty(20_000, dtype=torch.bfloat16, device=device)
    assert ends(short.uniform_()) == (0, 1 - 2**-8)
    assert ends(short.uniform_(1, 2)) == (1, 2 - 2**-7)
    with pytest.warns(UserWarning, match="out of bounds"):
        assert ends(short.random_(257, 1000)) == (258, 996)
    assert ends(short.random_()) == (0, 256)
    assert ends(short.to(torch.int8).random_()) == (0, 127)
    assert ends(short.bool().random_()) == (False, True)
    low, high = ends(short.long().random_(-(2**63), None))
    assert low < -(2**62) < 2**62 < high
    assert ends(short.bernoulli_(0)) == (0, 0)
    assert ends(short.bernoulli_(1)) == (1, 1)
    assert sorted(torch.randperm(1000, device=device).tolist()) == list(range(1000))
    assert torch.poisson(short.new_tensor([0, math.inf])).tolist() == [0, math.inf]
    assert torch.binomial(*short.new_tensor([[5, 5, 0], [0, 1, 0.5]])).tolist() == [0, 5, 0]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: torch.empty(2).uniform_(1, 0),
        lambda: torch.empty(2).normal_(0, -1),
        lambda: torch.normal(0.0, -torch.ones(2)),
        lambda: torch.empty(2, dtype=torch.int64).normal_(),
        lambda: torch.empty(1).expand(2).uniform_(),
        lambda: torch.randint(5, 5, (2,)),
        lambda: torch.randint(300, (2,), dtype=torch.uint8),
        lambda: torch.randperm(-1),
        lambda: torch.randperm(3000, dtype=torch.float16),
        lambda: torch.empty(2).bernoulli_(2),
        lambda: torch.bernoulli(torch.tensor([2.0])),
        lambda: torch.multinomial(torch.zeros(2), 1),
        lambda: torch.multinomial(torch.tensor([1, math.nan]), 1),
        lambda: torch.multinomial(torch.ones(2), 3),
        lambda: torch.poisson(-torch.ones(2)),
    ],
)
def test_mistakes_get_an_ordinary_error(mistake):
    with pytest.raises(RuntimeError) as caught:
        mistake()
    assert not isinstance(caught.value, tt.NotExactError)


def test_a_generator_gives_the_same_numbers_on_either_device(device):
    def numbers(generator):
        options = {"generator": generator, "device": generator.device if generator else "cpu"}
        return torch.cat([torch.randn(5, **options), torch.randperm(5, **options)]).tolist()

    torch.manual_seed(7)
    expected = [numbers(None) for _ in range(3)]
    default = torch.get_rng_state()
    generator = torch.Generator(device).manual_seed(7)
    assert numbers(generator) == expected[0]
    saved = generator.get_state()
    assert [numbers(generator), numbers(generator)] == expected[1:]
    assert numbers(torch.Generator(device).set_state(saved)) == expected[1]
    assert torch.equal(torch.get_rng_state(), default)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_draws_the_same_masks_again(device, reentrant):
    def gradient(call, device):
        torch.manual_seed(0)
        block = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.RReLU(), torch.nn.Dropout())
        x = torch.randn(4, 8, device=device, requires_grad=True)
        call(block.to(device), call(block, x)).sum().backward()
        return x.grad.tolist(), torch.rand(()).item()

    def checkpointed(block, x):
        return torch.utils.checkpoint.checkpoint(block, x, use_reentrant=reentrant)

    assert gradient(checkpointed, device) == gradient(lambda block, x: block(x), "cpu")


def test_a_data_loader_shuffles_by_the_seed():
    def epochs():
        torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(range(9), 2, shuffle=True)
        return [torch.cat(list(loader)).tolist() for _ in range(2)]

    first, second = epochs()
    assert epochs() == [first, second]
    assert first != second
    assert sorted(first) == sorted(second) == list(range(9))


def test_a_graph_does_not_replay_the_same_numbers():
    need_gpu()
    x = torch.ones(1000, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x + 1
        with pytest.raises(tt.NotExactError, match="replay"):
            F.dropout(x)
    with tt.exact(strict=False), pytest.warns(RuntimeWarning, match="replay"):  # noqa: SIM117
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            y = F.dropout(x)
    graph.replay()
    first = y.clone()
    graph.replay()
    assert not torch.equal(y, first)
