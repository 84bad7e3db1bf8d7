"""torch.optim. Its single, foreach and fused forms order their arithmetic differently, and the
device chooses one. Here all of Adam's are one kernel, and any other's are its foreach form."""

import decimal
import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import is_non_overlapping_and_dense_or_false as is_dense

from truevec import _core
from truevec.torch._mode.table import keeps, patches, real, replaces, require, while_on

# GradScaler's operations multiply once, and compare.
keeps("_amp_foreach_non_finite_check_and_unscale _amp_update_scale")


def module_of(name: str) -> Any:
    """torch.optim deletes its attributes for these."""
    return importlib.import_module(f"torch.optim.{name}")


def reroute(module: Any, name: str, function: Callable[..., None]) -> None:
    original = getattr(module, name)
    patches(module, name)(function)

    @while_on
    def keep_scriptable() -> Iterator[None]:
        """Importing torch.distributed.optim has TorchScript read these functions' source."""
        getattr(module, name).__prepare_scriptable__ = lambda: original
        yield


@functools.lru_cache(64)
def power(base: float, exponent: float) -> float:
    """The platform's `pow` has its own last bit."""
    digits = decimal.Context(prec=40, traps=[])
    return (
        float(digits.power(decimal.Decimal(base), decimal.Decimal(exponent))) if exponent else 1.0
    )


class Setting(float):
    """A number whose powers, and those of what is computed from it, are the same everywhere."""


def _define(name: str, function: Callable[[float, float], float]) -> None:
    def result(a: float, b: Any) -> Any:
        return Setting(function(a, b)) if isinstance(b, (float, int)) else NotImplemented

    setattr(Setting, f"__{name}__", result)


_define("pow", lambda a, b: power(float(a), float(b)))
_define("rpow", lambda a, b: power(float(b), float(a)))
for _name in "add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv":
    _define(_name, getattr(float, f"__{_name}__"))


def unscale(grads: list[Tensor], scale: Tensor | None) -> None:
    """As GradScaler does for an optimiser that is not fused."""
    if scale is None:
        return
    reciprocal = scale.double().reciprocal().float()
    for grad in grads:
        inverse = reciprocal.to(grad.device)
        torch._amp_foreach_non_finite_check_and_unscale_([grad], torch.zeros_like(inverse), inverse)


def setting(value: Any, beside: Tensor) -> Any:
    """What is on the GPU stays there, so that nothing waits."""
    if isinstance(value, Tensor) and value.is_cuda:
        return value.detach().to(beside.device, torch.float32)
    return float(value)


def fused_adam(
    decoupled: bool,
    params: list[Tensor],
    grads: list[Tensor],
    means: list[Tensor],
    squares: list[Tensor],
    greatest: list[Tensor],
    steps: list[Tensor],
    *,
    lr: Any,
    beta1: float,
    beta2: float,
    weight_decay: float,
    eps: float,
    amsgrad: bool,
    maximize: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
) -> None:
    rows = list(zip(params, grads, means, squares, *[greatest] * amsgrad, strict=True))
    require(len(steps) == len(rows))
    for row in rows:
        kind = real(row[0]).shape, row[0].dtype, row[0].device
        require(
            all((x.shape, x.dtype, x.device) == kind for x in row),
            "a weight, its gradient and its state must have one shape, dtype and device",
        )
    unscale(grads, grad_scale)
    for row, step in zip(rows, steps, strict=True):
        param = row[0]
        arrays = given = [x.detach() if x.requires_grad else x for x in row]
        if not all(map(Tensor.is_contiguous, given)):
            if is_dense(param) and all(x.stride() == param.stride() for x in row):
                arrays = given = [x.as_strided([x.numel()], [1]) for x in given]
            else:
                arrays = [x.contiguous() for x in given]
        skip = 0.0 if found_inf is None else setting(found_inf, param)
        settings = setting(step, param), setting(lr, param), skip, beta1, beta2, eps, weight_decay
        _core.adam(*[*arrays, None][:5], *settings, decoupled, maximize)  # type: ignore[call-arg]
        if arrays is not given:
            for i, (array, x) in enumerate(zip(arrays, given, strict=True)):
                if array is not x and i != 1:
                    x.copy_(array)


replaces("_fused_adam_")(functools.partial(fused_adam, False))
replaces("_fused_adamw_")(functools.partial(fused_adam, True))


def adam_by_kernel(original: Callable[..., None], *lists: list[Tensor], **options: Any) -> None:
    if options["differentiable"]:
        return original(*lists, **options)
    if options["has_complex"]:
        lists = tuple([torch.view_as_real(x) if x.is_complex() else x for x in xs] for xs in lists)
    module_of("adam")._fused_adam(*lists, **options)
    torch.autograd.graph.increment_version(lists[0])


for _form in "_single_tensor_adam", "_multi_tensor_adam":
    reroute(module_of("adam"), _form, adam_by_kernel)


def with_settings(original: Callable[..., None], *lists: Any, **options: Any) -> None:
    for key, value in options.items():
        on_host = key == "lr" and not options.get("capturable")
        if isinstance(value, float) or (on_host and isinstance(value, Tensor)):
            options[key] = Setting(value)
    original(*lists, **options)


def one_at_a_time(
    module: Any, name: str, original: Callable[..., None], *lists: Any, **options: Any
) -> None:
    """The foreach form, in as little memory as the single one."""
    if options.get("differentiable") or options.get("has_sparse_grad"):
        return original(*lists, **options)
    for i in range(len(lists[0])):
        getattr(module, f"_multi_tensor_{name}")(*(xs[i : i + 1] for xs in lists), **options)


for _file in "adadelta _adafactor adagrad adamax asgd nadam radam rmsprop rprop".split():  # noqa: SIM905
    _module, _name = module_of(_file), _file.lstrip("_")
    reroute(_module, f"_multi_tensor_{_name}", with_settings)
    reroute(_module, f"_single_tensor_{_name}", functools.partial(one_at_a_time, _module, _name))


def unfused(
    name: str, _: Any, *lists: Any, grad_scale: Any, found_inf: Any, **options: Any
) -> None:
    if found_inf is None or not found_inf.item():
        unscale(lists[1], grad_scale)
        # SGD's two forms agree, but with Nesterov's momentum its foreach form changes `.grad`.
        form = "single" if options.get("nesterov") else "multi"
        step = getattr(module_of(name), f"_{form}_tensor_{name}")
        step(*lists, grad_scale=None, found_inf=None, **options)


for _name in "sgd", "adagrad":
    reroute(module_of(_name), f"_fused_{_name}", functools.partial(unfused, _name))

# AveragedModel has another formula for these devices.
patches(module_of("swa_utils"), "_get_foreach_kernels_supported_devices")(lambda _: [])
