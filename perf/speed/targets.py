"""The one table of the speed targets that are measured from Python: cases, peers and limits."""

import importlib.util
import itertools
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from speed.commands import COMMANDS
from speed.work import (
    Command,
    DaskMean,
    Elementary,
    Layer,
    Product,
    Series,
    Shape,
    SmallCalls,
    Step,
    Streamed,
    Table,
    Target,
    Training,
    WholeCall,
    Work,
)

Targets = Iterator[Target]

SIZE = 2**27
WIDTHS = (4, 32, 128, 1024, 16384, 2**22)
MIDDLE: tuple[Shape, int] = ((512, 512, 512), 1)
WHOLE: tuple[Shape, None] = ((SIZE,), None)
# Between the named sizes, a greater ratio counts as a cliff.
CLIFF = 3.0
REDUCTIONS = ("sum", "mean", "norm", "min", "argmax")


def either_axis(widths: tuple[int, ...], size: int = SIZE) -> list[tuple[Shape, int]]:
    return [((size // width, width), axis) for width in widths for axis in (1, 0)]


def elementwise(dtype: str) -> Targets:
    for shape in ((2**24, 4), (8192, 8192), (4, 2**24)):
        for other in ("a row", "a column", "transposed"):
            yield Work("add", shape, other=other), {"torch": 1.0}
        yield Work("copy", shape, view="transposed"), {"torch": 1.0}


def functions(dtype: str) -> Targets:
    names = "exp log tanh erf sin cos tan atan exp2 expm1 log2 log10 log1p rsqrt sigmoid erfinv"
    for op in (*names.split(), "uniform", "normal"):
        yield Elementary(op), {"torch": 1.5}
    for exponent in (None, 2, -0.75):
        yield Elementary("pow", exponent=exponent), {"torch": 3}


def softmax_and_norms(dtype: str) -> Targets:
    shapes = [(2**25 // length, length) for length in (64, 768, 4096, 16384, 50257, 150000)]
    for op in ("softmax", "log_softmax", "layer_norm", "rms_norm"):
        for shape in shapes:
            yield Layer(op, shape), {"torch": 1.5}
        yield Layer(op, shapes[2], backward=True), {"torch": 1.5}


def attention(dtype: str) -> Targets:
    for depth in (64, 128):
        for tokens in (512, 2048, 16384):
            yield Layer("attention", (16384 // tokens, 8, tokens, depth)), {"torch": 3}
        yield Layer("attention", (4, 16, 1024, depth), backward=True), {"torch": 3}


def convolutions(dtype: str) -> Targets:
    """Of ResNet-50, and then the depthwise ones of MobileNet and ConvNeXt."""
    for channels, side, filters, stride in [
        (3, 224, (64, 3, 7, 7), 2),
        (64, 56, (64, 64, 3, 3), 1),
        (64, 56, (256, 64, 1, 1), 1),
        (128, 56, (128, 128, 3, 3), 2),
        (512, 28, (128, 512, 1, 1), 1),
        (256, 14, (256, 256, 3, 3), 1),
        (1024, 14, (2048, 1024, 1, 1), 2),
        (512, 7, (512, 512, 3, 3), 1),
        (144, 56, (144, 1, 3, 3), 1),
        (384, 14, (384, 1, 7, 7), 1),
    ]:
        for backward in (False, True):
            shape = (32, channels, side, side)
            yield Layer("conv", shape, filters, stride, backward), {"torch": 3}


def axes(dtype: str) -> Targets:
    for shape, axis in [*either_axis(WIDTHS), MIDDLE]:
        for op in REDUCTIONS:
            yield Work(op, shape, axis), {"torch": 1.05, "limit": 1.3}


def variance(dtype: str) -> Targets:
    for shape, axis in (WHOLE, *either_axis(WIDTHS), MIDDLE):
        for op in ("var", "std"):
            yield Work(op, shape, axis), {"torch": 1.05}


def data(dtype: str) -> Targets:
    for shape, axis in (WHOLE, *either_axis((4, 128, 16384))):
        for kind in ("constant", "whole numbers", "big mean", "10% NaN"):
            for op in ("mean", "var"):
                yield Work(op, shape, axis, kind, skip_nan="NaN" in kind), {"normal": 1.5}
    if dtype == "float32":
        yield Work("cumsum", (SIZE,), 0, "near a tie"), {"normal": 1.5}
    else:
        for kind in ("an early doubt", "a late doubt"):
            yield Work("cumsum", (SIZE,), 0, kind), {"normal": 2.0}


def small(dtype: str) -> Targets:
    for axis in (1, 0):
        for op in (*REDUCTIONS, "var", "std"):
            yield Work(op, (64, 768), axis), {"torch": 1.1}


def odd(dtype: str) -> Targets:
    for shape, axis in either_axis((3, 7, 33, 100, 769, 1000, 50257), 2**25):
        for op in ("sum", "var", "argmax"):
            yield Work(op, shape, axis), {"torch": 1.05}
    for view in ("misaligned", "sliced", "stepped"):
        for shape, axis in either_axis((32, 1024), 2**25):
            yield Work("sum", shape, axis, view=view), {"torch": 1.05}


def worst(dtype: str) -> Targets:
    size, limits = 2**24, {"normal": 20.0}
    for shape, axis in either_axis((32, 4096), size):
        yield Work("sum", shape, axis, "cancelling"), limits
        yield Work("var", shape, axis, "nearly constant"), {"normal": 5.0}
    for shape, axis in (((size,), 0), *either_axis((4096,), size)):
        yield Work("cumsum", shape, axis, "cancelling"), limits
    for groups in (2**4, 2**18):
        yield Work("sum", (size,), data="cancelling", segments="equal", groups=groups), limits
        yield Work("sum", (size,), data="cancelling", keys="paired", groups=groups), limits
    yield Work("index_add", (2**18, 64), data="cancelling", keys="paired", groups=2**14), limits


def segments(dtype: str) -> Targets:
    for length in WIDTHS:
        yield Work("sum", (SIZE,), segments="equal", groups=SIZE // length), {"cub": 1.05}
    for mix in ("random", "power-law", "one long"):
        for groups in (2**14, 2**23):
            yield Work("sum", (SIZE,), segments=mix, groups=groups), {"limit": 1.6}


def keys(dtype: str) -> Targets:
    limits = {"atomics|cub": 1.5 if dtype == "float32" else 2.5}
    for groups in (2**4, 2**10, 2**16, 2**20, 2**24):
        yield Work("sum", (2**26,), keys="uniform", groups=groups), limits
    yield Work("sum", (2**26,), keys="Zipf", groups=2**20), limits


def rows(dtype: str) -> Targets:
    for shape, groups, limit in (
        ((2**23, 16), 2**19, 1.0),
        ((2**22, 64), 2**18, 1.0),
        ((2**21, 128), 2**14, 1.0),
        ((2**16, 1024), 50_000, 1.0),
        ((10_556, 64), 2708, 1.5),
    ):
        for kind in ("uniform", "Zipf"):
            yield Work("index_add", shape, keys=kind, groups=groups), {"index_add_": limit}


def cumsum(dtype: str) -> Targets:
    for size in (2**20, 2**24, 2**28):
        yield Work("cumsum", (size,), 0), {"cub": 1.15, "torch": 1.0}
    for (height, width), axis in either_axis(WIDTHS):
        # PyTorch walks each column on one thread, and would take seconds over a longer one.
        shape = (height if axis == 1 else min(height, 2**15), width)
        yield Work("cumsum", shape, axis), {"torch": 1.0}


def between(dtype: str) -> Targets:
    """Widths, lengths and group counts between the named ones, where a cliff could hide."""
    size = 2**25
    for count in sorted({round(2.3**power) for power in range(1, 20)}):
        for shape, axis in either_axis((count,), size):
            for op in ("sum", "var", "argmax", "cumsum"):
                yield Work(op, shape, axis), {"limit": CLIFF}
        for mix in ("equal", "random"):
            work = Work("sum", (size // count * count,), segments=mix, groups=size // count)
            yield work, {"limit": CLIFF}
        for kind in ("uniform", "Zipf"):
            yield Work("sum", (size,), keys=kind, groups=count), {"atomics|cub": CLIFF}
            if count < 2**19:
                yield Work("index_add", (2**19, 48), keys=kind, groups=count), {"index_add_": CLIFF}


def cpu_elementwise(dtype: str) -> Targets:
    for width in (3, 64, 2048):
        for other in ("a row", "a column"):
            yield Work("add", (2**22 // width, width), other=other), {"numpy": 1.1}


def cpu_few_rows(dtype: str) -> Targets:
    for rows in (4, 32):
        for op in ("sum", "min"):
            yield Work(op, (rows, 2**22 // rows), 0), {"numpy": 3}


def cpu_axes(dtype: str) -> Targets:
    for shape, axis in either_axis(WIDTHS[:-1], 2**22):
        for op, limit in (("sum", 1.5), ("mean", 1.5), ("var", 0.7), ("cumsum", 1.5)):
            yield Work(op, shape, axis), {"numpy": limit}
        yield Work("mean", shape, axis, "10% NaN", skip_nan=True), {"numpy": 0.7}


def cpu_data(dtype: str) -> Targets:
    for shape, axis in [((2**22,), None), *either_axis((8, 1024), 2**22)]:
        yield Work("sum", shape, axis, "1% infinities"), {"normal": 2}
        if dtype == "float64":
            yield Work("var", shape, axis, "epoch seconds"), {"normal": 3}


def cpu_whole(dtype: str) -> Targets:
    for size in (10**3, 10**4, 10**5, 10**6, 10**7):
        for op, limit in (("sum", 1.5), ("norm", 3.0), ("dot", 3.0)):
            yield Work(op, (size,)), {"numpy": limit}
    yield Work("var", (10**6,)), {"numpy": 0.7}
    yield Work("mean", (10**6,), data="10% NaN", skip_nan=True), {"numpy": 0.7}
    yield Work("cumsum", (10**6,), 0), {"numpy": 1.5}
    if dtype == "float64":
        for kind, skip_nan in (("exp(-700u)", False), ("1% NaN", False), ("1% NaN", True)):
            yield Work("sum", (10**6,), data=kind, skip_nan=skip_nan), {"normal": 1.5}


def cpu_keys(dtype: str) -> Targets:
    for groups in (100, 10**6):
        for op in ("sum", "mean", "var"):
            yield Work(op, (10**7,), keys="uniform", groups=groups), {"pandas": 1.0}


def series(dtype: str) -> Targets:
    for window in (3, 100, 3000, 100_000):
        for op, limit in (("sum", 2.5), ("mean", 2.5), ("var", 4)):
            yield Series(op, SIZE, window), {"copy": limit}
    for op, limit in (("weighted mean", 1.15), ("cov", 1.5), ("corr", 1.5)):
        yield Series(op, SIZE), {"dot": limit}


def cpu_series(dtype: str) -> Targets:
    for window in (3, 100, 3000, 100_000):
        for op, limit in (("sum", 1.0), ("mean", 1.0), ("var", 1.5)):
            yield Series(op, 2 * 10**6, window), {"pandas": limit}
    for groups in (10, 1000, 10**6):
        yield Series("cumsum", 4 * 10**6, groups=groups), {"pandas": 1.5}


def growth(dtype: str, rows: int = 2 * 10**7) -> Targets:
    """Ten times the rows may take ten times as long, and half as much again for the caches."""
    limits = {"fewer rows": 15.0, "shorter window": 1.5}
    for op in ("mean", "max", "corr"):
        yield Series(op, rows, rows // 40), limits
    yield Series("sum", rows // 10, rows // 400, data="cancelling"), limits
    yield Series("cumsum", rows, groups=rows // 20), {"fewer rows": 15, "fewer groups": 3}


def cpu_growth(dtype: str) -> Targets:
    return growth(dtype, 4 * 10**6)


def by_type(dtype: str, limits: tuple[float, float, float]) -> float:
    """The limit for float32, bfloat16 or float64. float16 may take a sixth longer than bfloat16."""
    single, short, double = limits
    return {
        "float32": single,
        "bfloat16": short,
        "float16": round(short * 7 / 6, 1),
        "float64": double,
    }[dtype]


def products(dtype: str) -> Targets:
    for shape, limits in (
        ((8192, 8192, 8192), (0.6, 5.5, 1.25)),
        ((4096, 4096, 4096), (0.6, 5.5, 1.25)),
        ((2048, 2048, 2048), (0.75, 6.5, 1.6)),
        ((1024, 1024, 1024), (1.1, 6, 2.5)),
        ((8192, 768, 3072), (0.9, 7, 1.8)),
    ):
        if dtype != "float16" or shape[0] == 4096:
            yield Product(*shape), {"cuBLAS": by_type(dtype, limits)}
    if dtype == "float32":
        for turned in ("a", "b", "ab"):
            yield Product(4096, 4096, 4096, turned=turned), {"cuBLAS": 0.6}
        yield Product(4001, 3999, 4003), {"cuBLAS": 0.6}
        for shape in ((4096, 4096, 4096), (8192, 768, 8192)):
            yield Product(*shape, "points"), {"torch.cdist": 1.3}


def small_products(dtype: str) -> Targets:
    for side in (64, 128, 256, 512):
        yield Product(side, side, side), {"cuBLAS": by_type(dtype, (2, 3, 4))}


def narrow_products(dtype: str) -> Targets:
    for turned in ("", "b"):
        yield Product(0, 16384, 16384, turned=turned), {"cuBLAS": by_type(dtype, (1.1, 1.15, 1.1))}
        for m in (2, 8, 16, 32, 64, 128):
            limit = by_type(dtype, (1.1, 1.3, 3) if m <= 16 else (1.5, 6, 5))
            yield Product(m, 4096, 8192, turned=turned), {"cuBLAS": limit}


def hard_products(dtype: str, side: int = 2048, far_below: float = 20) -> Targets:
    single = dtype == "float32"
    kinds = dict.fromkeys(("Gaussian kernel", "softmax rows"), 3 if single else far_below)
    if single:
        kinds |= dict.fromkeys(("whole numbers", "one-hot rows", "half zeros"), 1.5)
        kinds |= {"orthogonal": 10, "far points": 3}
    else:
        kinds |= {"near 1e-120": 1.5, "a column of infinities": 3}
    for kind, limit in kinds.items():
        yield Product(side, side, side, kind), {"normal": limit}


def sparse(dtype: str) -> Targets:
    for kind in ("stencil", "graph"):
        yield Product(2**21, 2**21, 0, sparse=kind), {"cuSPARSE": 1.15}
        yield Product(2**18, 2**18, 64, sparse=kind), {"cuSPARSE": 1.3}


def products_between(dtype: str) -> Targets:
    sides = (3, 12, 50, 130, 700, 3001, 70_000)
    for m, k, n in itertools.product(sides, sides[1:-1], sides):
        if m >= n and 2**23 < m * k * n < 2**35 and m * n < 2**28:
            yield Product(m, k, n), {"cuBLAS": CLIFF if dtype == "float32" else 2 * CLIFF}
    for side in sides[1:4] if dtype == "float32" else ():
        yield Product(side, 20_000, side), {"cuBLAS": CLIFF}
    for kind, n in itertools.product(("stencil", "graph"), (2, 5, 12, 33, 200)):
        yield Product(2**17, 2**17, n, sparse=kind), {"cuSPARSE": CLIFF}


def cpu_products(dtype: str) -> Targets:
    if dtype == "float32":
        yield Product(1024, 1024, 1024), {"OpenBLAS": 3.5}
        for m, turned in itertools.product((1, 2, 4, 8), ("", "b")):
            yield Product(m, 4096, 4096, turned=turned), {"OpenBLAS": 4}
    else:
        yield Product(1000, 4, 1000), {"OpenBLAS": 10}
        yield Product(50, 20_000, 50, turned="a"), {"OpenBLAS": 8}
        yield Product(512, 512, 512), {"OpenBLAS": 6}
    for centres in (8, 20, 100):
        yield Product(20_000, 3, centres, "points"), {"SciPy cdist": 2}
    yield from hard_products(dtype, 512, 6)
    for kind in ("stencil", "graph"):
        yield Product(2**18, 2**18, 0, sparse=kind), {"SciPy": 2}
        yield Product(2**18, 2**18, 0, sparse=kind, turned="a"), {"SciPy": 6}
    yield WholeCall("vdot", 10**6), {"numpy": 6}


def streams(dtype: str) -> Targets:
    for size in (30_000_000, 800_000_000):
        for op in ("sum", "norm", "argmax", "mean", "var"):
            yield Streamed(op, (size,)), {"copy": 1.1}
        for op, width, axis in (
            ("sum", 1000, 1),
            ("sum", 1000, 0),
            ("var", 10, 0),
            ("max", 1000, 0),
        ):
            yield Streamed(op, (size // width, width), axis), {"copy": 1.1}


def calls(dtype: str) -> Targets:
    for size in (2**20, 2**24, 2**28):
        for op in ("sum", "dot", "norm"):
            yield (
                WholeCall(op, size),
                {"torch": 1.05} | ({"cupy": 1.05} if dtype == "float32" else {}),
            )
    for size in (2**24, 2**28):
        yield WholeCall("add", size), {"torch": 1.03}
    yield WholeCall("distance", 2**28), {"torch": 0.6}


def cpu_calls(dtype: str) -> Targets:
    yield WholeCall("sum", 1000), {"numpy": 1.5}
    yield (
        WholeCall("sum", 2**26),
        {"numpy": 0.3 if len(os.sched_getaffinity(0)) >= 16 else 1.0, "fsum": 0.03},
    )


def cpu_mode(dtype: str) -> Targets:
    for op, limit in {"view": 1.1, "add": 3, "linear": 5, "layer_norm": 5}.items():
        yield SmallCalls(op), {"torch": limit}


def cpu_commands(dtype: str) -> Targets:
    for rows, words in itertools.product((1000, 10**6), COMMANDS):
        yield Command(words, rows), {"script": 1.0}


def cpu_xsum(dtype: str) -> Targets:
    for power in range(3, 8):
        yield WholeCall("sum", 10**power), {"xsum": 0.5}


def cpu_dask(dtype: str) -> Targets:
    for axis in (0, 1):
        yield DaskMean(axis), {"dask": 1.3}


def cpu_rolling(dtype: str) -> Targets:
    for op, limit in (("sum", 1.0), ("mean", 1.0), ("var", 1.5)):
        for window in (3, 250, 10**5):
            yield Table("pandas", op, 10**6, window=window), {"pandas": limit}


def cpu_frames(dtype: str) -> Targets:
    for groups in (10, 1000, 50_000, 10**6):
        yield Table("pandas", "cumsum", 2 * 10**6, groups), {"pandas": 1.5}
    for library, limit in (("pandas", 1.2), ("polars", 2.0)):
        for op in ("sum", "mean"):
            for groups, text in itertools.product((100, 10**5), (False, True)):
                yield Table(library, op, 10**6, groups, columns=3, text=text), {library: limit}
            yield Table(library, op, 2000, 20, columns=3000), {library: limit}


def cpu_monthly(dtype: str) -> Targets:
    yield Table("xarray", "mean", 14610), {"xarray": 1.3, "tenth": 13}


def cpu_frame_growth(dtype: str) -> Targets:
    """Ten times the work also leaves the caches."""
    for case in (
        Table("pandas", "var", 4 * 10**6, window=10**5),
        Table("pandas", "cumsum", 4 * 10**6, 10**4),
        Table("pandas", "mean", 4 * 10**6, 10**4, columns=3),
        Table("polars", "sum", 4 * 10**6, 10**4, columns=3),
    ):
        yield case, {"tenth": 15}


def steps(dtype: str) -> Targets:
    def beside_eager(limit: float) -> dict[str, float]:
        return {"eager": limit, "eager memory": 1.5}

    if dtype == "bfloat16":
        for prompts in (1, 16):
            yield Step("Llama", prompts, 32, "generating"), beside_eager(2)
        yield Step("Llama", 1, 8192, "reading"), beside_eager(10)
        yield Step("Llama", 4, 1024), beside_eager(6)
        return
    yield Step("ResNet-50", 64, 224), beside_eager(3)
    yield Step("GPT-2", 8, 1024), beside_eager(1.25)
    yield Step("Llama", 4, 1024), beside_eager(1)
    if importlib.util.find_spec("torch_geometric"):
        yield Step("GCN"), {"deterministic": 1.0}


def training(dtype: str) -> Targets:
    # One large tensor, and about as many as GPT-2 has, of their mean size.
    for tensors, size in (1, SIZE), (148, 2**20):
        yield Training("collect", tensors, size), {"add": 4.0}
    yield Training("AdamW", 148, 2**20), {"eager": 1.0}
    if dtype == "float32":
        for name in "SGD", "RMSprop", "NAdam":
            yield Training(name, 148, 2**20), {"eager": CLIFF}


class Group(NamedTuple):
    targets: Callable[[str], Targets]
    # The word that names it with others, if any.
    family: str = ""
    dtypes: tuple[str, ...] = ("float32", "float64")
    # If not, the time is that of the work which a call queues on the GPU.
    by_wall_clock: bool = False
    all_threads: bool = False

    @property
    def name(self) -> str:
        return self.targets.__name__

    @property
    def on_cpu(self) -> bool:
        return self.name.startswith("cpu")


GROUPS = [
    *(
        Group(targets, "gpu")
        for targets in (
            elementwise,
            axes,
            variance,
            data,
            small,
            odd,
            worst,
            segments,
            keys,
            rows,
            cumsum,
            sparse,
            series,
        )
    ),
    Group(products, "gpu", ("float32", "bfloat16", "float16", "float64")),
    Group(small_products, "gpu", ("float32", "bfloat16", "float64")),
    Group(narrow_products, "gpu", ("float32", "bfloat16", "float64")),
    Group(hard_products, "gpu"),
    Group(functions, "gpu", ("float32",)),
    Group(softmax_and_norms, "gpu", ("float32", "bfloat16")),
    Group(attention, "gpu", ("float32",)),
    Group(convolutions, "gpu", ("float32",)),
    Group(growth, "gpu", ("float64",)),
    Group(streams, "gpu", ("float32",), by_wall_clock=True),
    Group(calls, "gpu", ("float32", "bfloat16"), by_wall_clock=True),
    Group(between, "cliffs"),
    Group(products_between, "cliffs"),
    Group(training, "", ("float32", "bfloat16"), by_wall_clock=True),
    Group(steps, "", ("bfloat16", "float32"), by_wall_clock=True),
    *(Group(each, "cpu") for each in (cpu_elementwise, cpu_axes, cpu_few_rows, cpu_data)),
    *(Group(each, "cpu") for each in (cpu_whole, cpu_keys, cpu_products)),
    *(Group(targets, "cpu", ("float64",)) for targets in (cpu_series, cpu_growth)),
    Group(cpu_calls, "cpu", ("float64",), all_threads=True),
    *(
        Group(targets, "tables", ("float64",))
        for targets in (cpu_rolling, cpu_frames, cpu_monthly, cpu_frame_growth)
    ),
    Group(cpu_dask, "", all_threads=True),
    Group(cpu_mode, "", ("float32",)),
    Group(cpu_commands, "", ("float32",), all_threads=True),
    Group(cpu_xsum, "", ("float64",)),
]
