"""The steps that docs/layers.md gives for each layer, written again in NumPy and fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

import oracle
import truevec

f32, f64 = np.float32, np.float64


def rounded_to(x, dtype):
    """In one rounding: NumPy's bfloat16 would go through float32."""
    values = [oracle.rounded(Fraction(value), dtype) or value * 0 for value in x.ravel().tolist()]
    return np.array(values).reshape(x.shape).astype(dtype)


def total(terms, dtype="float64"):
    """Exact along the last axis, which stays."""
    return oracle.of_groups("sum", terms.astype(f64), dtype=dtype)[..., None]


def short_total(terms):
    fraction, exponent = np.frexp(total(terms))
    return np.ldexp(np.trunc(fraction * 2**32 + np.copysign(0.5, fraction)), exponent - 32)


@np.vectorize
def fma(a, b, c):
    return float(Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c)))


def softmax(x, log):
    shifted = x.astype(f32) - x.astype(f32).max(-1, keepdims=True)
    powers = truevec.exp(shifted)
    sums = total(powers, "float32")
    return rounded_to(shifted - truevec.log(sums) if log else powers * (1 / sums), x.dtype.name)


def softmax_gradient(gradient, y, log):
    g, p = gradient.astype(f64), y.astype(f32)
    slope = fma(-truevec.exp(p), short_total(g), g) if log else (g - short_total(g * p)) * p
    return rounded_to(slope, y.dtype.name)


def standardised(x, eps, centred):
    wide, count = x.astype(f64), x.shape[-1]
    mean = total(wide) / count if centred else 0.0
    factor = 1 / np.sqrt(short_total((wide - mean) ** 2) / count + eps)
    return (wide - mean) * factor, factor


def norm(x, weight, bias, eps, centred):
    return rounded_to(fma(standardised(x, eps, centred)[0], weight, bias), x.dtype.name)


def norm_gradients(gradient, x, weight, eps, centred):
    standard, factor = standardised(x, eps, centred)
    inner, count = gradient.astype(f64) * weight.astype(f64), x.shape[-1]
    mean = short_total(inner) / count if centred else 0.0
    of_x = fma(-standard, short_total(inner * standard) / count, inner - mean) * factor
    terms = (gradient.astype(f64) * standard).astype(f32)
    of_weight, of_bias = (total(each.T, x.dtype.name)[:, 0] for each in (terms, gradient))
    return rounded_to(of_x, x.dtype.name), of_weight, of_bias


def over_unit(rows):
    wide = rows.astype(f64)
    unit = np.sqrt(fma(5 * rows.shape[-1], short_total(wide * wide), 2.0**-400))
    return (wide * (1 / unit)).astype(f32), unit


def product(a, b, dtype):
    """Of the rows of a with the rows of b."""
    return total(a.astype(f64)[:, None] * b.astype(f64), dtype)[..., 0]


def attention(q, k, v, mask, gradient):
    """Of one head with an added mask: the output, and the gradients of q, k, v and the mask."""
    dtype, scale = q.dtype.name, 1 / math.sqrt(q.shape[-1])
    visible = mask > ml_dtypes.finfo(mask.dtype).min
    small, unit = over_unit(q)
    scores = fma(product(small, k, "float32"), unit * scale, np.where(visible, mask, 0))
    scores *= 1 / math.log(2)
    whole = np.rint(scores)
    drops = whole - np.where(visible, whole, -np.inf).max(-1, keepdims=True)
    fractions = truevec.exp(((scores - whole) * math.log(2)).astype(f32))
    powers = (fractions * np.exp2(np.where(visible, drops, -np.inf))).astype(f32)
    sums = total(powers, "float32")
    out = rounded_to(product(powers, v.T, "float64") * (1 / sums.astype(f64)), dtype)

    shares = powers / sums
    small_gradient, gradient_unit = over_unit(gradient)
    mean = total(small_gradient.astype(f64) * out.astype(f64), "float32")
    slopes = (shares * (product(small_gradient, v, "float32") - mean)).astype(f64)
    of_mask = (slopes * gradient_unit).astype(f32) + f32(0)
    for_keys = (slopes * (gradient_unit * (unit * scale))).astype(f32)
    sums = (
        product(of_mask, k.T, "float64") * scale,
        product(for_keys.T, small.T, "float64"),
        product(shares.T, gradient.T, "float64"),
        of_mask,
    )
    return out, *(rounded_to(each, dtype) for each in sums)
