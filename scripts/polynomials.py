#!/usr/bin/env python3
"""Prints core/ops/functions/polynomials.hpp. It needs mpmath.

After a change, run `check_functions`: other coefficients have other hard cases.
"""

import textwrap
from collections.abc import Callable
from typing import Any

from mpmath import mp

mp.prec = 300
Function = Callable[[Any], Any]

HEAD = """\
#pragma once

// Written by scripts/polynomials.py. Each polynomial interpolates its function at Chebyshev nodes,
// but for the pairs that make a quotient. The errors are relative, and sampled before the
// coefficients are rounded.

#include "core/ops/functions/tools.hpp"

// clang-format off
namespace truevec::detail::functions {
"""
FOOT = """\
}  // namespace truevec::detail::functions
// clang-format on"""


def emit(name: str, comment: str, coefficients: list[Any]) -> None:
    numbers = ", ".join(float(c).hex() for c in coefficients)
    print(textwrap.fill(comment, 100, initial_indent="/// ", subsequent_indent="/// "))
    print(f"TRUEVEC_PORTABLE double {name}(double z) {{")
    print(
        textwrap.fill(
            f"return polynomial(z, {numbers});",
            100,
            initial_indent="  ",
            subsequent_indent="      ",
            break_on_hyphens=False,
        )
    )
    print("}\n")


def power_of_two(error: Any) -> str:
    return f"2^{int(mp.ceil(mp.log(error, 2)))}"


def fit(name: str, formula: str, f: Function, low: Any, high: Any, terms: int) -> None:
    falling = mp.chebyfit(f, [low, high], terms)
    points = (low + (high - low) * (i + mp.mpf(0.5)) / 200 for i in range(200))
    error = max(abs(mp.polyval(falling, z) / f(z) - 1) for z in points)
    where = f"for z from {float(low):.4g} to {float(high):.4g}"
    emit(name, f"{formula}, {where}, to {power_of_two(error)}.", falling[::-1])


def odd_rest(f: Function) -> Function:
    """The g in f(r) = r + r^3 g(r^2)."""
    return lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def erf_ratio(z: Any) -> Any:
    x = mp.sqrt(8 * (z + 1))
    return mp.erf(x) / x


def erfinv_ratio(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def tangent() -> None:
    """A Pade approximant."""
    series = [mp.bernoulli(2 * n) * (-4) ** n * (1 - 4**n) / mp.fac(2 * n) for n in range(1, 10)]
    above, below = mp.pade(series, 4, 4)
    formula = "tan(r) = r (1 + z tan_above(z)) / (1 + z tan_below(z)), with z = r^2"
    r = mp.pi / 4
    error = abs(r * mp.polyval(above[::-1], r * r) / mp.polyval(below[::-1], r * r) - 1)
    emit("tan_above", f"{formula}, to {power_of_two(error)} at pi / 4.", above[1:])
    emit("tan_below", "See tan_above.", below[1:])


def erfinv_quotient(degree: int, least: Any) -> None:
    """Interpolates at Zolotarev's nodes, which crowd towards the singularity. One is at x = 0."""

    def point(share: Any) -> tuple[Any, Any]:
        z = mp.ellipfun("dn", share * mp.ellipk(1 - least), m=1 - least) ** 2
        return z, erfinv_ratio(-2 * mp.log(z)) if share else mp.sqrt(mp.pi) / 2

    nodes = [point(i / mp.mpf(2 * degree + 0.5)) for i in range(2 * degree + 1)]
    powers = range(degree + 1)
    rows = [[z**k for k in powers] + [-f * z**k for k in powers[1:]] for z, f in nodes]
    solution = list(mp.lu_solve(mp.matrix(rows), [f for _, f in nodes]))
    above, below = solution[: degree + 1], [1, *solution[degree + 1 :]]
    error = max(
        abs(mp.polyval(above[::-1], z) / mp.polyval(below[::-1], z) / f - 1)
        for z, f in map(point, mp.linspace(0, 1, 100))
    )
    formula = "erfinv(x) / x = erfinv_above(z) / erfinv_below(z), with z = sqrt(1 - x^2)"
    emit("erfinv_above", f"{formula} from {float(least):.4g}, to {power_of_two(error)}.", above)
    emit("erfinv_below", "See erfinv_above.", below)


def inverse_turn() -> None:
    bits = int(mp.ldexp(1 / (2 * mp.pi), 256))
    words = [f"0x{bits >> shift & (2**64 - 1):016x}" for shift in (192, 128, 64, 0)]
    print("/// The first 256 bits after the point of 1 / (2 pi).")
    for name, (high, low) in (("high", words[:2]), ("low", words[2:])):
        print(f"constexpr __uint128_t inverse_turn_{name} = __uint128_t{{{high}}} << 64 | {low};")
    print()


def main() -> None:
    print(HEAD)
    half = mp.log(2) / 2
    fit("exp_rest", "(exp(z) - 1 - z) / z^2", lambda z: (mp.expm1(z) - z) / z**2, -half, half, 10)
    rest = "({}(r) - r) / r^3, with z = r^2"
    atanh = odd_rest(mp.atanh)
    fit("log_rest", "2 " + rest.format("atanh"), lambda z: 2 * atanh(z), 0, 0.02944, 7)
    fit("sin_rest", rest.format("sin"), odd_rest(mp.sin), 0, (mp.pi / 2) ** 2, 8)
    tangent()
    fit("atan_rest", rest.format("atan"), odd_rest(mp.atan), 0, 0.1716, 11)
    fit("erf_ratio", "erf(x) / x, with z = x^2 / 8 - 1", erf_ratio, -1, 1, 28)
    ratio = "erfinv(x) / x, with w = -log(1 - x^2) and z = "
    fit("erfinv_middle", ratio + "w - 3", lambda z: erfinv_ratio(z + 3), -3, 3, 23)
    tail = ratio + "sqrt(w) - 3.25"
    fit("erfinv_tail", tail, lambda z: erfinv_ratio((z + 3.25) ** 2), -0.81, 0.75, 22)
    erfinv_quotient(9, mp.mpf(2) ** -6)
    inverse_turn()
    print(FOOT)


if __name__ == "__main__":
    main()
