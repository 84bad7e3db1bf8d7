"""Puts the table's rows, and refusals of everything else, into PyTorch's dispatcher.

They go at the key BackendSelect. Every call of every thread has that key, and it comes after
autograd, autocast and tensor subclasses, just before the kernel of any device or layout. Most
operations have nothing there, so ours displace nothing.

Registering takes about 20 ms, so the kernels stay when the mode turns off, and pass their calls on.
They remove themselves after GRACE such calls, which have then cost a few milliseconds, as soon as
that is safe.
"""

import atexit
import functools
import os
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet, _is_any_autocast_enabled
from torch._C._dynamo import eval_frame
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves, tree_map_only

from truevec.torch._mode import forms
from truevec.torch._mode.state import (
    NotExactError,
    entered,
    others_may_compute,
    plain,
    refuse,
    thread,
)
from truevec.torch._mode.table import REALS, ROWS, UNCHANGED, Row, Uncovered

Kernel = Callable[..., Any]
Arguments = tuple[Any, ...]
Options = dict[str, Any]

GRACE = 1000
BELOW = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)
ON_CPU = DispatchKeySet(DispatchKey.CPU)
NUMBERS = frozenset((bool, int, float, complex))
AUTOGRAD = (DispatchKey.AutogradCPU, DispatchKey.AutogradCUDA)
BARE = functools.reduce(
    DispatchKeySet.add,
    (DispatchKey.CUDA, DispatchKey.BackendSelect, DispatchKey.ADInplaceOrView, *AUTOGRAD),
    ON_CPU,
)
COMMONEST = {f"aten::{name}.Tensor" for name in ("add", "add_", "sub", "mul", "mul_")}
IMPLICIT = DispatchKey.CompositeImplicitAutograd
EXPLICIT = DispatchKey.CompositeExplicitAutograd
has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
get_kernel = torch._C._dispatch_get_computed_kernel_for_dispatch_key

EXTRAS: list[Callable[[], Iterable[tuple[str, DispatchKey, Kernel]]]] = []
"""Sources of kernels for other keys, which take the key set first."""


class Route(NamedTuple):
    """Where a call goes after our key."""

    keys: DispatchKeySet
    name: str
    is_dense: bool
    is_meta: bool
    is_bare: bool
    """Whether nothing but autograd looks at the call."""


class Routes(dict[int, Route]):
    def __missing__(self, bits: int) -> Route:
        keys = DispatchKeySet.from_raw_repr(bits) & BELOW
        name = keys.remove(DispatchKey.PythonDispatcher).highestPriorityTypeId().name
        is_dense, is_bare = name in ("CPU", "CUDA"), not bits & ~BARE.raw_repr()
        self[bits] = Route(keys, name, is_dense, name.endswith("Meta"), is_bare)
        return self[bits]


routes = Routes()


def is_on() -> bool:
    return bool(entered) and not thread.is_plain


def find(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    base, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")


def not_compiled(kernel: Kernel) -> Kernel:
    """Dynamo would otherwise trace a kernel that runs between a compiled function's graphs."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(kernel.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return kernel


def as_tensor(number: Any, args: Arguments) -> Tensor:
    """A tensor that promotes as the number does."""
    given = torch.tensor(
        number, dtype=torch.float64 if type(number) is float else None, device="cpu"
    )
    other = next((x for x in args if isinstance(x, Tensor)), None)
    if other is None or (other.dim() > 0 and other.is_floating_point()):
        return given
    return given.to(torch.result_type(other, number))


def is_composite(name: str) -> bool:
    """Whether autograd sees through it, which shows that it is only made of other operations."""
    return has_kernel(name, IMPLICIT) and not (has_kernel(name, "CPU") or has_kernel(name, "CUDA"))


def original(op: Any, factory: Any, route: Route) -> Kernel:
    """PyTorch's kernel for that route."""
    if factory is not None:
        return functools.partial(factory.call_boxed, route.keys)
    if is_composite(op.name()):
        return functools.partial(op._op_dk, IMPLICIT)
    # A number that C++ has wrapped as a tensor reaches us as a number. Arithmetic takes it back.
    is_arithmetic = op.namespace == "aten" and torch._C._should_allow_numbers_as_tensors(op._opname)
    if is_arithmetic and route.is_dense:
        for key in getattr(DispatchKey, route.name), EXPLICIT:
            if has_kernel(op.name(), key):
                return functools.partial(op._op_dk, key)
    redispatch = functools.partial(op._handle.redispatch_boxed, route.keys)
    places = [i for i, each in enumerate(op._schema.arguments) if str(each.type) == "Tensor"]

    def run(*args: Any, **kwargs: Any) -> Any:
        for i in places:
            if i < len(args) and type(args[i]) in NUMBERS:
                args = (*args[:i], as_tensor(args[i], args), *args[i + 1 :])
        return redispatch(*args, **kwargs)

    return run


def has_reals(values: Any) -> bool:
    return any(
        isinstance(x, Tensor) and (x.is_floating_point() or x.is_complex() or x.is_quantized)
        for x in tree_leaves(values)
    )


def uncovered(op: Any, own: Kernel, args: Arguments, kwargs: Options, why: str) -> Any:
    """Integers are the same everywhere, unless they are random. The operation is tried first, on
    copies if it writes, so that a mistake in its arguments gets its ordinary error."""
    is_random = torch.Tag.nondeterministic_seeded in op.tags
    with plain():
        is_judged = is_random or has_reals((args, kwargs))
        if is_judged and (op._schema.is_mutable or op.namespace != "aten"):
            try:
                refuse(str(op), why)
            except NotExactError:
                if op.namespace == "aten":
                    args, kwargs = tree_map_only(Tensor, torch.clone, (args, kwargs))
                    own(*args, **kwargs)
                raise
        result = own(*args, **kwargs)
    if is_judged or has_reals(result):
        refuse(str(op), why)
    return result


def is_meta(kwargs: Options) -> bool:
    return (device := kwargs.get("device")) is not None and device.type == "meta"


def always(*args: Any, **kwargs: Any) -> bool:
    return True


def replacing(op: Any, row: Row, function: Kernel, factory: Any) -> Kernel:
    unless, is_copy = row.unless, op._opname == "copy_"
    outs = {argument.name for argument in op._schema.arguments if argument.is_out}
    if unless is not None and outs:
        test = unless

        def unless(*args: Any, **kwargs: Any) -> bool:
            return test(*args, **{key: kwargs[key] for key in kwargs if key not in outs})

    @functools.cache
    def way(bits: int) -> tuple[Kernel, Callable[..., bool] | None]:
        """PyTorch's kernel, and the test of whether that will do."""
        route = routes[bits]
        will_do = always if route.is_meta else unless if route.is_dense else None
        return original(op, factory, route), will_do

    @not_compiled
    def kernel(keys: DispatchKeySet, /, *args: Any, **kwargs: Any) -> Any:
        own, will_do = way(keys.raw_repr())
        if not entered:
            if not is_copy:
                registry.count_idle_call()
        elif not (
            (will_do is not None and will_do(*args, **kwargs))
            or thread.is_plain
            or (factory is not None and is_meta(kwargs))
        ):
            try:
                if _is_any_autocast_enabled() and not row.above_autograd:
                    with torch._C._DisableAutocast():
                        result = function(*args, **kwargs)
                else:
                    result = function(*args, **kwargs)
                if result is not NotImplemented:
                    return result
                why = None
            except (Uncovered, TypeError, ValueError) as gap:
                why = str(gap)
            if why is not None:
                return uncovered(op, own, args, kwargs, why)
        return own(*args, **kwargs)

    if op.name() in COMMONEST:
        return passing_alike(kernel, op.name())
    return kernel if row.shortcut is None else shortened(kernel, row.shortcut)


def passing_alike(usual: Kernel, name: str) -> Kernel:
    """Sends two tensors of one real dtype straight on, in a fifth less time than `usual` would."""
    redispatch = find(name)._handle.redispatch_boxed

    @not_compiled
    def kernel(keys: DispatchKeySet, a: Any, b: Any, /, **options: Any) -> Any:
        if entered and not options and type(a) is type(b) is Tensor and a.dtype is b.dtype in REALS:
            route = routes[keys.raw_repr()]
            if route.is_dense:
                return redispatch(route.keys, a, b)
        return usual(keys, a, b, **options)

    return kernel


def is_recorded(args: Arguments) -> bool:
    return bool(
        forward_ad._current_level >= 0
        or (torch.is_grad_enabled() and torch._C._any_requires_grad(*args))
    )


def shortened(usual: Kernel, shortcut: Kernel) -> Kernel:
    @not_compiled
    def kernel(keys: DispatchKeySet, /, *args: Any) -> Any:
        if routes[keys.raw_repr()].is_bare and is_on() and not is_recorded(args):
            try:
                with torch._C._AutoDispatchBelowADInplaceOrView():
                    return shortcut(*args)
            except (Uncovered, TypeError, ValueError):
                pass
        return usual(keys, *args)

    return kernel


def one_by_one(op: Any) -> Kernel:
    """The CPU's kernel of a `_foreach_` operation calls the single one on each tensor."""

    @not_compiled
    def kernel(keys: DispatchKeySet, /, *args: Any, **kwargs: Any) -> Any:
        below = ON_CPU if is_on() else routes[keys.raw_repr()].keys
        return op._handle.redispatch_boxed(below, *args, **kwargs)

    return kernel


def refusing(name: str, factory: Any) -> Kernel:
    """A library may not yet have given its operation a kernel, so each call looks at that."""

    @not_compiled
    def kernel(keys: DispatchKeySet, /, *args: Any, **kwargs: Any) -> Any:
        op, route = find(name), routes[keys.raw_repr()]
        own = original(op, factory, route)
        if not is_on() or route.is_meta or is_meta(kwargs) or is_composite(name):
            return own(*args, **kwargs)
        return uncovered(op, own, args, kwargs, "truevec does not replace it")

    return kernel


def kernels_for(name: str) -> list[tuple[DispatchKey, Kernel]]:
    short = name.removeprefix("aten::")
    base = short.partition(".")[0]
    bare = base if base.endswith("__") else base.removesuffix("_")
    literal = ROWS.get(short if short != base else f"{base}.default")
    literal = literal or (ROWS.get(base) if base != bare else None)
    row = literal or ROWS.get(bare)
    is_implicit = is_composite(name)
    if row is None and (bare in UNCHANGED or name.partition("::")[0] + "::" in UNCHANGED):
        return []
    if is_implicit and not (row and row.above_autograd):
        return []
    factory = get_kernel(name, DispatchKey.BackendSelect) if is_factory(name) else None
    if row is None and short == name:
        return [(DispatchKey.BackendSelect, refusing(name, factory))]
    op = find(name)
    if literal is None and (torch.Tag.generated in op.tags or op.is_view):
        return []  # A generated form calls the one that was written by hand.
    if row is None and (torch.Tag.view_copy in op.tags or torch.Tag.inplace_view in op.tags):
        return []
    function = row and forms.form(op, row, literal is not None)
    if row is None or function is None:
        is_foreach = short.startswith("_foreach_")
        return [
            (DispatchKey.BackendSelect, one_by_one(op) if is_foreach else refusing(name, factory))
        ]
    kernel = replacing(op, row, function, factory)
    return [(key, kernel) for key in (DispatchKey.BackendSelect, *AUTOGRAD[: 2 * is_implicit])]


def is_factory(name: str) -> bool:
    return bool(has_kernel(name, DispatchKey.BackendSelect))


class Registry:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.libraries: dict[str, Any] = {}
        self.covered: set[str] = set()
        self.idle_calls = self.idle_thread = 0
        self.of_aten = functools.cache(kernels_for)
        # A thread may be waiting for the GIL inside a kernel when it is removed, so each is held
        # until its successor is removed.
        self.held: list[Any] = []
        self.retired: list[Any] = []

    def register(self, name: str, key: DispatchKey, kernel: Kernel) -> None:
        namespace, _, rest = name.partition("::")
        if namespace not in self.libraries:
            self.libraries[namespace] = torch._C._dispatch_library("IMPL", namespace, "")
        self.libraries[namespace].impl(rest, key, kernel, True)
        self.held.append(get_kernel(name, key))

    def cover(self, names: list[str]) -> None:
        with self.lock:
            for name in names:
                if name not in self.covered:
                    self.covered.add(name)
                    source = self.of_aten if name.startswith("aten::") else kernels_for
                    for key, kernel in source(name):
                        self.register(name, key, kernel)

    def install(self) -> None:
        self.idle_calls = 0
        if not self.covered:
            with self.lock, warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                self.cover(torch._C._dispatch_get_all_op_names())
                for entry in [entry for extra in EXTRAS for entry in extra()]:
                    self.register(*entry)
                torch._ops._get_packet = get_packet

    def remove(self) -> None:
        with self.lock:
            if self.covered:
                torch._ops._get_packet = pytorch_get_packet
                for library in self.libraries.values():
                    library.reset()
                self.retired, self.held, self.libraries, self.covered = self.held, [], {}, set()

    def count_idle_call(self) -> None:
        """A call that began before its kernel was removed fails when it comes to our key. So no
        other thread may have been computing lately or be able to now, and this call must not be
        made by another on its way there, as those of a hook for saved tensors are. Copies are not
        counted for the same reason: autograd and lazy conjugation make them."""
        me = threading.get_ident()
        self.idle_calls = self.idle_calls + 1 if me == self.idle_thread else 1
        self.idle_thread = me
        if self.idle_calls > GRACE and not torch._C._autograd._top_saved_tensors_default_hooks(
            True
        ):
            self.idle_calls = 0
            with self.lock:
                if not (entered or others_may_compute()):
                    self.remove()


def get_packet(name: str, module: str) -> Any:
    """Python's first use of an operation, which a library may have defined since `install`."""
    packet, overloads = pytorch_get_packet(name, module)
    if packet is not None and not name.startswith("aten::"):
        names = [f"{name}.{overload}" if overload else name for overload in overloads]
        registry.cover(list(filter(torch._C._dispatch_has_kernel, names)))
    return packet, overloads


pytorch_get_packet = torch._ops._get_packet
registry = Registry()
# Threads of PyTorch's own must not call Python once it has begun to shut down.
atexit.register(registry.remove)
os.register_at_fork(
    before=registry.lock.acquire,
    after_in_parent=registry.lock.release,
    after_in_child=registry.lock._at_fork_reinit,  # type: ignore[attr-defined]
)
