from typing import Any

version: str
dtypes: dict[str, bool]
"""NumPy's name for each element type, and whether it is real."""
maps: dict[str, int]
"""Each operation's name, and how many arrays it reads. So too the next three."""
sums: dict[str, int]
extremes: dict[str, int]
statistics: dict[str, int]
pair_statistics: dict[str, int]

def devices() -> list[tuple[str, str, str, bool, bool, str]]: ...
def map(name: str, alpha: Any, x: Any, beta: Any, y: Any, out: Any, backend: str | None) -> Any: ...
def draw(name: str, out: Any, seed: int, start: int, backend: str | None) -> Any: ...
def scalar_like(number: Any, like: Any, backend: str | None) -> Any: ...
def reduce(
    name: str,
    x: Any,
    y: Any,
    axis: Any,
    keepdims: bool,
    offsets: Any,
    by: Any,
    groups: Any,
    dtype: Any,
    correction: float,
    skip_nan: bool,
    out: Any,
    check: bool,
    backend: str | None,
    window: Any = None,
    ranks: Any = None,
) -> Any: ...
def cumsum(
    x: Any,
    axis: Any,
    offsets: Any,
    by: Any,
    dtype: Any,
    skip_nan: bool,
    out: Any,
    check: bool,
    backend: str | None,
    start: RawPartial | None = None,
) -> Any: ...
def index_add(totals: Any, keys: Any, values: Any, check: bool, backend: str | None) -> None: ...
def product(
    name: str,
    a: Any,
    structure: tuple[Any, Any, int] | None,
    b: Any,
    bias: Any,
    dtype: Any,
    out: Any,
    check: bool,
    backend: str | None,
) -> Any: ...
def softmax(x: Any, axis: int, log: bool, out: Any, backend: str | None) -> Any: ...
def step(name: str, out: Any, x: Any, /, *others: Any) -> Any: ...
def softmax_gradient(gradient: Any, y: Any, axis: int, log: bool, out: Any) -> Any: ...
def norm(
    x: Any,
    weight: Any,
    bias: Any,
    eps: float,
    centred: bool,
    out: Any,
    mean: Any,
    factor: Any,
    backend: str | None,
) -> Any: ...
def norm_gradients(
    gradient: Any,
    x: Any,
    weight: Any,
    mean: Any,
    factor: Any,
    centred: bool,
    of_x: Any,
    of_weight: Any,
    of_bias: Any,
) -> None: ...
def attention(
    q: Any,
    k: Any,
    v: Any,
    mask: Any,
    causal: bool,
    scale: float | None,
    out: Any,
    stats: Any,
    backend: str | None,
) -> Any: ...
def attention_gradients(
    gradient: Any,
    q: Any,
    k: Any,
    v: Any,
    mask: Any,
    causal: bool,
    scale: float | None,
    out: Any,
    stats: Any,
    of_q: Any,
    of_k: Any,
    of_v: Any,
    of_mask: Any,
) -> None: ...
def conv(
    x: Any,
    w: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    out: Any,
    backend: str | None,
) -> Any: ...
def conv_input_gradient(
    gradient: Any,
    w: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    of_x: Any,
) -> None: ...
def conv_weight_gradient(
    gradient: Any, x: Any, stride: Any, padding: Any, dilation: Any, groups: int, of_w: Any
) -> None: ...
def collect(gradient: Any, words: Any, refused: Any, /) -> None: ...
def adam(
    param: Any,
    grad: Any,
    exp_avg: Any,
    exp_avg_sq: Any,
    max_exp_avg_sq: Any,
    step: Any,
    lr: Any,
    skip: Any,
    beta1: float,
    beta2: float,
    eps: float,
    decay: float,
    decoupled: bool,
    maximize: bool,
) -> None: ...
def new_state(dtype: str, /) -> bytearray: ...
def accumulate(
    dtype: str, state: bytearray, name: str, x: Any, y: Any, backend: str | None
) -> None: ...
def merge(dtype: str, state: bytearray, other: bytearray, /) -> None: ...
def negate(dtype: str, state: bytearray, /) -> None: ...
def finish(dtype: str, state: bytearray, root: bool, result_dtype: Any, /) -> float: ...
def write_state(dtype: str, state: bytearray, /) -> bytes: ...
def read_state(data: bytes, /) -> tuple[str, bytearray]: ...

class RawPartial:
    @property
    def name(self) -> str: ...
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> list[int]: ...
    def __add__(self, other: RawPartial, /) -> RawPartial: ...
    def finish(self, name: str, dtype: Any, correction: float) -> Any: ...
    def take(self, rows: Any, /) -> RawPartial: ...
    def true_integer(self, name: str) -> int: ...
    def counts(self) -> Any: ...
    def to_bytes(self) -> bytes: ...

def read_partial(data: bytes, /) -> RawPartial: ...
def partial(
    name: str,
    x: Any,
    y: Any,
    axis: Any,
    keepdims: bool,
    offsets: Any,
    by: Any,
    groups: Any,
    skip_nan: bool,
    first: int,
    backend: str | None,
    window: Any,
) -> RawPartial: ...
def add_arrays(ranks: Any, x: Any, out: Any, backend: str | None) -> Any: ...
def add_partials(ranks: Any, partial: RawPartial, /) -> RawPartial: ...
def add_states(ranks: Any, dtype: str, states: bytes, /) -> bytes: ...
