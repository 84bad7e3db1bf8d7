"""What is timed, as plain data."""

from dataclasses import dataclass, replace

Shape = tuple[int, ...]


def size_text(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size >= 2**16 and size.bit_count() == 1 else str(size)


@dataclass(frozen=True, kw_only=True)
class Case:
    dtype: str = "float32"
    device: str = "cuda"

    @property
    def type_name(self) -> str:
        return self.dtype.replace("float", "f")

    def halved(self) -> "Case":
        return self


@dataclass(frozen=True)
class Work(Case):
    """One call on arrays. The words that the fields take are those of inputs.py."""

    op: str
    shape: Shape
    axis: int | None = None
    data: str = "normal"
    skip_nan: bool = False
    # How the first input lies in memory, and the second.
    view: str = ""
    other: str = ""
    # How rows fall into `groups`, if they do.
    keys: str = ""
    segments: str = ""
    groups: int = 0

    def __str__(self) -> str:
        words = [
            self.op,
            self.type_name,
            "x".join(map(size_text, self.shape)),
            "" if self.axis is None else f"axis {self.axis}",
            self.view,
            self.other and f"with {self.other}",
            self.keys and f"by {size_text(self.groups)} {self.keys} keys",
            self.segments and f"in {size_text(self.groups)} {self.segments} segments",
            "" if self.data == "normal" else self.data,
            "skip_nan" if self.skip_nan else "",
        ]
        return " ".join(filter(None, words))

    def halved(self) -> "Work":
        """With half the longest extent, unless that is short, and half the groups."""
        longest = max(self.shape)
        if longest < 16:
            return self
        shape = list(self.shape)
        shape[shape.index(longest)] //= 2
        return replace(self, shape=tuple(shape), groups=(self.groups + 1) // 2)


@dataclass(frozen=True)
class Product(Case):
    """Of m x k and k x n, where 0 stands for a vector. A `sparse` matrix has m rows."""

    m: int
    k: int
    n: int
    data: str = "normal"
    sparse: str = ""
    # Which factors are stored by columns: "a", "b" or "ab".
    turned: str = ""

    def __str__(self) -> str:
        name = "cdist" if self.is_distance else "matmul"
        words = [
            f"sparse {self.sparse}" if self.sparse else name,
            self.type_name,
            f"{self.m or 1}x{self.k}x{self.n or 1}",
            "" if self.data in ("normal", "points") else self.data,
            self.turned and f"{self.turned} turned",
        ]
        return " ".join(filter(None, words))

    @property
    def is_distance(self) -> bool:
        return self.data.endswith("points")


@dataclass(frozen=True)
class Elementary(Case):
    """A function of each element, or random numbers. `pow` takes an array, or else `exponent`."""

    op: str
    size: int = 2**26
    exponent: float | None = None

    def __str__(self) -> str:
        power = "" if self.exponent is None else f" to {self.exponent}"
        return f"{self.op} {self.type_name} {size_text(self.size)}{power}"

    def halved(self) -> "Elementary":
        return replace(self, size=self.size // 2)


@dataclass(frozen=True)
class Layer(Case):
    """Softmax or a norm of `shape`, causal attention on it, or its convolution with `filters`."""

    op: str
    shape: Shape
    filters: Shape = ()
    stride: int = 1
    # Whether the gradients are timed too.
    backward: bool = False

    def __str__(self) -> str:
        words = [
            str(Work(self.op, self.shape, dtype=self.dtype)),
            self.filters and f"with {'x'.join(map(str, self.filters))}",
            self.stride > 1 and f"stride {self.stride}",
            self.backward and "and gradients",
        ]
        return " ".join(word for word in words if isinstance(word, str))

    def halved(self) -> "Layer":
        return replace(self, shape=((self.shape[0] + 1) // 2, *self.shape[1:]))


@dataclass(frozen=True)
class WholeCall(Case):
    """A call as a program makes it, up to the number or the wait at its end."""

    op: str
    size: int

    def __str__(self) -> str:
        return f"{self.op} {self.type_name} {size_text(self.size)}"


@dataclass(frozen=True)
class SmallCalls(Case):
    """Many calls on a small tensor, in one visit to PyTorch's exact mode."""

    op: str
    # Enough to hide the half millisecond that entering the mode takes.
    count: int = 20_000

    def __str__(self) -> str:
        return f"{self.count} of {self.op}"


@dataclass(frozen=True)
class Command(Case):
    """The words after `truevec`, on the files of commands.py."""

    words: str
    rows: int

    def __str__(self) -> str:
        return f"{self.words}, {self.rows} rows"

    def halved(self) -> "Command":
        return replace(self, rows=max(self.rows // 2, 100))


@dataclass(frozen=True)
class Streamed(Case):
    """A reduction of a pageable host array on the GPU."""

    op: str
    shape: Shape
    axis: int | None = None

    def __str__(self) -> str:
        return f"pageable {Work(self.op, self.shape, self.axis, dtype=self.dtype)}"


@dataclass(frozen=True)
class Series(Case):
    """Of a vector: over windows, `cumsum` by keys, or a statistic with a second vector."""

    op: str
    rows: int
    window: int = 0
    groups: int = 0
    # "normal", or "cancelling", whose outputs all need the exact pass.
    data: str = "normal"

    def __str__(self) -> str:
        words = [
            f"{self.op} {self.dtype.replace('float', 'f')} {size_text(self.rows)}",
            f"window {self.window}" if self.window else "",
            f"by {self.groups} keys" if self.groups else "",
            "" if self.data == "normal" else self.data,
        ]
        return " ".join(filter(None, words))

    def halved(self) -> "Series":
        return replace(
            self, rows=self.rows // 2, window=(self.window + 1) // 2, groups=(self.groups + 1) // 2
        )


@dataclass(frozen=True)
class DaskMean(Case):
    axis: int

    def __str__(self) -> str:
        return f"mean {self.type_name} axis {self.axis}"


@dataclass(frozen=True)
class Table(Case):
    """Of a frame by keys, a series by windows, or with xarray a daily field by months."""

    library: str
    op: str
    rows: int
    groups: int = 0
    window: int = 0
    columns: int = 1
    text: bool = False

    def __str__(self) -> str:
        words = [
            f"{self.library} {self.op} {self.rows}x{self.columns}",
            f"by {self.groups} {'text ' * self.text}keys" if self.groups else "",
            f"window {self.window}" if self.window else "",
        ]
        return " ".join(filter(None, words))

    def halved(self) -> "Table":
        return replace(self, rows=max(self.rows // 2, self.window))


@dataclass(frozen=True)
class Step(Case):
    """A model in PyTorch's exact mode. Training is a forward and a backward pass."""

    model: str
    # Prompts and their tokens, or images and their side.
    batch: int = 0
    length: int = 0
    use: str = "training"

    def __str__(self) -> str:
        size = f" {self.batch}x{self.length}" if self.batch else ""
        return f"{self.model} {self.dtype.replace('float', 'f')} {self.use}{size}"


@dataclass(frozen=True)
class Training(Case):
    """`GradientSum.collect`, or a step of the optimiser of this name, on so many tensors."""

    work: str
    tensors: int
    size: int

    def __str__(self) -> str:
        return (
            f"{self.work} {self.dtype.replace('float', 'f')} {self.tensors}x{size_text(self.size)}"
        )

    def halved(self) -> "Training":
        return replace(self, size=(self.size + 1) // 2)


# The case, and for each peer the most that our time may be over its time. "a|b" is the faster of
# two. The peers are named where the case's entrants are.
Target = tuple[Case, dict[str, float]]
