"""Runs PyTorch's own samples of its operations in the exact mode.

    python tests/python/opinfos.py [--jobs N] [--device cuda] [--dtype float32] [NAME ...]

An operation is covered if the mode takes every sample. Whatever it takes must be close to PyTorch's
result, with its strides, and keep its bits in another layout, in place, with `out=` and in
inference mode. So must the gradients. PyTorch's samples of errors must stay errors. With
`--device`, that device must instead give the CPU's bits and strides in each of those ways.
"""

import argparse
import collections
import concurrent.futures
import functools
import math
import multiprocessing
import random
import re
import sys
import unittest.mock
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, SampleInput, UnaryUfuncInfo
from torch.utils._pytree import tree_leaves, tree_map_only

import truevec.torch as tt
from truevec.torch._mode import dispatch

Tensor = torch.Tensor
LEAST_COVERED = 470
OPERATIONS = {op.full_name: op for op in op_db if op.supports_dtype(torch.float32, "cpu")}

UNINITIALISED = {"empty", "empty_like", "empty_permuted", "empty_strided"}
UNINITIALISED |= {"new_empty", "new_empty_strided"}
# Their meaning depends on the input's strides, or on memory beside it.
BY_STRIDES = {"as_strided", "as_strided_copy", "as_strided_scatter", "resize_", "resize_as_"}
# Along one axis, PyTorch never writes to their `out`.
IGNORES_OUT = {"fft.ihfft2", "fft.ihfftn"}
# PyTorch leaves open which of equal values they name.
WITH_TIES = {"sort", "argsort", "topk", "kthvalue", "median", "nanmedian", "mode"}
# For a NaN or a huge value, PyTorch's result depends on the device, and the mode settles it.
SETTLED = {"copysign", "signbit", "fmod", "remainder", "__rmod__"}
SETTLED |= {"byte", "char", "short", "int", "long"}
# Their numbers are not PyTorch's.
RANDOM = re.compile(
    "rand|dropout|bernoulli|multinomial|normal$|uniform|rrelu|fractional|attention|lowrank"
    "|^(cauchy|exponential|geometric)$"
)
SPECIAL = [0.0, -0.0, 1, -1, math.nan, 0.99999, math.inf, -math.inf, -math.nan, 0.5, -2.5, 3, 1e-40]
SPECIAL += [-3e9, 1e30, 100]

Report = collections.namedtuple("Report", "name refusal gradient_refusal faults")


def tensors_in(values):
    return [x for x in tree_leaves(values) if isinstance(x, Tensor)]


def results_in(values):
    """Numbers count too."""
    leaves = (x for x in tree_leaves(values) if isinstance(x, Tensor | int | float))
    return [torch.as_tensor(x).detach() for x in leaves]


def copied(x, device="cpu"):
    """With its strides, and all the memory that it is a view of."""
    if x.layout is not torch.strided:
        return x.detach().to(device, copy=True)
    memory = x.new_empty(0).set_(x.untyped_storage()).to(device, copy=True)
    twin = memory.as_strided(x.shape, x.stride(), x.storage_offset())
    return twin.conj() if x.is_conj() else twin


def reversed_layout(x, device="cpu"):
    """With gaps, and the first dimension the fastest."""
    if x.layout is not torch.strided or x.dim() == 0:
        return copied(x, device)
    room = x.new_zeros(*reversed(x.shape), 2, device=device)[..., 0]
    return room.permute(*reversed(range(x.dim()))).copy_(x.detach())


def widened(x):
    return copied(x).double() if x.dtype is torch.float32 else copied(x)


def distance(found, expected, **options):
    """In words, or None if they are close."""
    try:
        return torch.testing.assert_close(found, expected, equal_nan=True, **options)
    except (AssertionError, TypeError) as error:
        return " ".join(str(error).split())


def bits(x):
    x = (x if x.layout is torch.strided else x.to_dense()).cpu().resolve_conj().resolve_neg()
    x = torch.view_as_real(x) if x.is_complex() else x
    x = x.masked_fill(x != x, torch.nan) if x.is_floating_point() else x
    flat = torch.empty(x.shape, dtype=x.dtype).copy_(x).view(-1)
    return x.dtype, x.shape, flat.view(torch.uint8).numpy().tobytes()


def strides(x):
    if x.layout is not torch.strided or x.numel() == 0:
        return x.layout
    return [stride for stride, n in zip(x.stride(), x.shape, strict=True) if n > 1]


class Trial:
    """One sample."""

    def __init__(self, op, sample, faults, is_special=False):
        self.op, self.faults, self.is_special = op, faults, is_special
        self.arguments = (sample.input, *sample.args), sample.kwargs
        self.fits = not sample.broadcasts_input
        self.label = re.sub(
            r'device="cpu", |dtype=torch.|size=|SampleInput|broadcasts_input.*',
            "",
            sample.summary(),
        )[:300]
        self.is_random = RANDOM.search(op.name) is not None

    def run(self, prepare=copied, function=None, gradients=False, **extra):
        args, kwargs = tree_map_only(Tensor, prepare, self.arguments)
        if "device" in kwargs:
            kwargs = kwargs | {"device": prepare(torch.zeros(())).device}
        inputs = []
        if gradients:
            pairs = zip(tensors_in((args, kwargs)), tensors_in(self.arguments), strict=True)
            inputs = [x.requires_grad_() for x, given in pairs if given.requires_grad]
        torch.default_generator.manual_seed(0)
        result = (function or self.op.op)(*args, **kwargs, **extra)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()  # Some samples copy without blocking.
        if not gradients:
            return results_in(result)
        outputs = [y for y in tensors_in(result) if y.requires_grad and y.layout is torch.strided]
        if not outputs:
            return []
        weights = [(torch.arange(y.numel()) % 7 - 2.5).view(y.shape).to(y) for y in outputs]
        return results_in(torch.autograd.grad(outputs, inputs, weights, allow_unused=True))

    def exactly(self, *args, **kwargs):
        with tt.exact():
            return self.run(*args, **kwargs)

    def fault(self, kind, detail=""):
        self.faults.setdefault(
            kind + " of special values" * self.is_special, f"{self.label} {detail}"[:700]
        )

    def compare(self, kind, found, expected, **options):
        if self.op.name in WITH_TIES and any(x.dtype is torch.int64 for x in found):
            values = tensors_in(self.arguments)[0]
            if values.unique().numel() < values.numel():
                found, expected = found[:-1], expected[:-1]
        slack = {"rtol": 1e-4, "atol": 1e-4} if kind == "gradient" else {"rtol": 2e-5, "atol": 5e-5}
        if self.is_random or any(
            x.element_size() == 2 for x in tensors_in((self.arguments, found))
        ):
            found, expected = ([(x.dtype, x.shape) for x in side] for side in (found, expected))
            return found == expected or self.fault(kind, f"{found} for {expected}")
        # The error may be PyTorch's, as in the gradient of one number's layer norm.
        if (error := distance(found, expected, **slack)) and (
            [x.dtype for x in found] != [x.dtype for x in expected]
            or distance(found, self.plainly(widened, **options), check_dtype=False, **slack)
        ):
            self.fault(kind, error)

    def same(self, kind, expected, *args, **kwargs):
        try:
            found = self.exactly(*args, **kwargs)
        except Exception as error:
            return self.plainly(*args, **kwargs) and self.fault(kind, repr(error))
        if list(map(bits, found)) != list(map(bits, expected)):
            self.fault(kind, "other bits")
        return found

    def plainly(self, *args, **kwargs):
        """None where PyTorch itself fails."""
        try:
            return self.run(*args, **kwargs)
        except (AssertionError, RuntimeError, TypeError, ValueError, IndexError):
            return None

    def check_strides(self, found, theirs, detail=""):
        if list(map(strides, found)) != list(map(strides, theirs)):
            self.fault(
                "strides", f"{list(map(strides, found))} for {list(map(strides, theirs))} {detail}"
            )

    def check_values(self, device):
        op, ours = self.op, self.exactly()
        if op.name in UNINITIALISED:
            return self.check_strides(ours, self.run())
        there = functools.partial(copied, device=device)
        if device == "cpu":
            self.check_strides(ours, theirs := self.run())
            # Elsewhere PyTorch does not say what a NaN or an infinity gives.
            is_defined = isinstance(op, UnaryUfuncInfo | BinaryUfuncInfo) and op.name not in SETTLED
            if is_defined or not self.is_special:
                self.compare("wrong", ours, theirs)
        else:
            self.same("device", ours, there)
        with torch.inference_mode():
            self.same("inference mode", ours, there)
        if op.name not in BY_STRIDES and (turned := self.plainly(reversed_layout)) is not None:
            turn = functools.partial(reversed_layout, device=device)
            found = self.same("layout", ours, turn) or turned
            # A few of PyTorch's own kernels choose other strides on a GPU.
            if list(map(strides, found)) != list(map(strides, turned)):
                self.check_strides(found, self.plainly(turn) or turned, "turned")
        if op.supports_out and op.name not in IGNORES_OUT:
            self.check_out(ours, device)
        in_place = self.fits and op.inplace_variant and self.plainly(function=op.inplace_variant)
        if in_place and not self.is_random and bits(in_place[0])[:2] == bits(ours[0])[:2]:
            self.same("in place", ours, there, function=op.inplace_variant)

    def check_out(self, ours, device):
        def outs(device):
            made = [torch.ones(x.shape, dtype=x.dtype, device=device) for x in ours]
            return made[0] if len(made) == 1 else tuple(made)

        if all(x.layout is torch.strided for x in ours) and self.plainly(out=outs("cpu")):
            self.same("out", ours, functools.partial(copied, device=device), out=outs(device))

    def check_gradients(self, device):
        theirs = self.plainly(gradients=True)
        if not theirs or self.op.name in UNINITIALISED:
            return
        ours, there = self.exactly(gradients=True), functools.partial(copied, device=device)
        if device != "cpu":
            self.same("gradient's device", ours, there, gradients=True)
        elif self.op.name not in WITH_TIES:
            self.compare("gradient", ours, theirs, gradients=True)
        if self.op.name not in BY_STRIDES:
            turned = functools.partial(reversed_layout, device=device)
            self.same("gradient's layout", ours, turned, gradients=True)


def special_samples(op, samples, dtype):
    """PyTorch's samples have no ties, zeros, NaNs or infinities, and few numbers as operands."""
    if not dtype.is_floating_point or RANDOM.search(op.name):
        return
    values = torch.tensor(SPECIAL).to(dtype)
    if isinstance(op, BinaryUfuncInfo) and samples:
        others = [values[:, None], values[5].float()]
        others += [0, -2.5, 0.99999] if op.supports_rhs_python_scalar else []
        yield from (SampleInput(values, args=(y,), kwargs=samples[0].kwargs) for y in others)
    for sample in samples[:: max(len(samples) // 3, 1)]:
        x = sample.input
        if isinstance(x, Tensor) and x.dtype is dtype and x.layout is torch.strided:
            shape = (99,) if isinstance(op, UnaryUfuncInfo) else x.shape
            few = (
                values
                if isinstance(op, UnaryUfuncInfo)
                else values[: random.Random(op.name + str(shape)).choice([4, 8])]
            )
            drawn = torch.randint(len(few), shape, generator=torch.Generator().manual_seed(0))
            args, kwargs = tree_map_only(Tensor, Tensor.detach, (sample.args, sample.kwargs))
            yield SampleInput(few[drawn], args=args, kwargs=kwargs, broadcasts_input=True)


def trials_of(op, samples, dtype, faults):
    yield from (Trial(op, sample, faults) for sample in samples)
    yield from (Trial(op, sample, faults, True) for sample in special_samples(op, samples, dtype))


def check_errors(op, faults):
    for bad in op.error_inputs("cpu") if op.error_inputs_func else ():
        sample = bad.sample_input
        call = functools.partial(op.op, sample.input, *sample.args, **sample.kwargs)
        try:
            call()
            continue  # PyTorch does not keep to this sample.
        except Exception as error:
            expected = error
        try:
            with tt.exact():
                call()
        except type(expected):
            continue
        except tt.NotExactError:
            continue
        except Exception as error:
            faults.setdefault("another error", f"{error!r} for {expected!r}"[:700])
        else:
            faults.setdefault("lost error", repr(expected)[:700])


def check(name, device="cpu", dtype=torch.float32, most=None):
    """With `most`, only that many of PyTorch's samples, chosen by the name."""
    op, faults, refusals = OPERATIONS[name], {}, {}
    # Going in and out so often, it is quicker to leave the kernels in place.
    with warnings.catch_warnings(), unittest.mock.patch.object(dispatch, "GRACE", math.inf):
        warnings.simplefilter("ignore")
        has_gradients = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        has_gradients &= dtype.is_floating_point
        samples = list(op.sample_inputs("cpu", dtype, requires_grad=has_gradients))
        if most is not None and len(samples) > most:
            samples = random.Random(name).sample(samples, most)
        has_run = False
        for trial in trials_of(op, samples, dtype, faults):
            if "check_values" in refusals and (trial.is_special or most is not None):
                break
            if trial.plainly() is None:
                continue
            has_run = True
            steps = [trial.check_values, trial.check_gradients]
            for step in steps[: 1 + (has_gradients and not trial.is_special)]:
                try:
                    step(device)
                except tt.NotExactError as refusal:
                    if not trial.is_special:
                        refusals.setdefault(step.__name__, str(refusal).split(". Use")[0])
                    break
                except Exception as error:
                    trial.fault(f"error in {step.__name__}", repr(error))
        if not has_run:
            refusals["check_values"] = "PyTorch runs none of its samples on a CPU"
        if dtype is torch.float32 and device == "cpu":
            check_errors(op, faults)
    return Report(name, refusals.get("check_values"), refusals.get("check_gradients"), faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(OPERATIONS))
    parser.add_argument("--device", default="cpu", help="to compare with the CPU")
    parser.add_argument("--dtype", default="float32", type=lambda name: getattr(torch, name))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--most", type=int, help="samples of each operation")
    options = parser.parse_args()
    names = [
        name for name in options.names if OPERATIONS[name].supports_dtype(options.dtype, "cpu")
    ]
    torch.set_num_threads(1)
    run = functools.partial(check, device=options.device, dtype=options.dtype, most=options.most)
    covered = faulty = 0
    with concurrent.futures.ProcessPoolExecutor(
        options.jobs, multiprocessing.get_context("spawn")
    ) as pool:
        for report in pool.map(run, names) if options.jobs > 1 else map(run, names):
            covered += report.refusal is None
            faulty += bool(report.faults)
            if report.refusal or report.gradient_refusal:
                kind = "refused" if report.refusal else "gradient refused"
                print(f"{kind} {report.name}: {report.refusal or report.gradient_refusal}")
            for kind, detail in report.faults.items():
                print(f"FAULT {report.name}, {kind}: {detail}", flush=True)
    print(f"{covered} of {len(names)} operations are covered, and {faulty} have a fault")
    is_all = len(names) == len(OPERATIONS) and options.dtype is torch.float32
    return faulty > 0 or (is_all and covered < LEAST_COVERED)


if __name__ == "__main__":
    sys.exit(main())
