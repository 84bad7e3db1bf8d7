#pragma once

// Written by scripts/polynomials.py. Each polynomial interpolates its function at Chebyshev nodes,
// but for the pairs that make a quotient. The errors are relative, and sampled before the
// coefficients are rounded.

#include "core/ops/functions/tools.hpp"

// clang-format off
namespace truevec::detail::functions {

/// (exp(z) - 1 - z) / z^2, for z from -0.3466 to 0.3466, to 2^-52.
TRUEVEC_PORTABLE double exp_rest(double z) {
  return polynomial(z, 0x1.0000000000001p-1, 0x1.5555555555556p-3, 0x1.5555555553d68p-5,
      0x1.11111111109b5p-7, 0x1.6c16c17889ef1p-10, 0x1.a01a01a7c2efep-13, 0x1.a019b9149a41cp-16,
      0x1.71de0db2f6b19p-19, 0x1.28917c89a43a7p-22, 0x1.af389ecfc4b9cp-26);
}

/// 2 (atanh(r) - r) / r^3, with z = r^2, for z from 0 to 0.02944, to 2^-50.
TRUEVEC_PORTABLE double log_rest(double z) {
  return polynomial(z, 0x1.5555555555558p-1, 0x1.99999999952d8p-2, 0x1.2492492df26cep-2,
      0x1.c71c62e40b94ep-3, 0x1.7462b5152e8a6p-3, 0x1.39fe52a20dc69p-3, 0x1.2b58f4c8d5f63p-3);
}

/// (sin(r) - r) / r^3, with z = r^2, for z from 0 to 2.467, to 2^-58.
TRUEVEC_PORTABLE double sin_rest(double z) {
  return polynomial(z, -0x1.5555555555555p-3, 0x1.1111111111107p-7, -0x1.a01a01a018aadp-13,
      0x1.71de3a5456716p-19, -0x1.ae6455a1d7087p-26, 0x1.6124015b5ee3ap-33, -0x1.ae5138c1216b3p-41,
      0x1.89a4866f527ebp-49);
}

/// tan(r) = r (1 + z tan_above(z)) / (1 + z tan_below(z)), with z = r^2, to 2^-59 at pi / 4.
TRUEVEC_PORTABLE double tan_above(double z) {
  return polynomial(z, -0x1.1919191919192p-3, 0x1.0101010101010p-8, -0x1.e20001e20001ep-16,
      0x1.f28db670be53bp-26);
}

/// See tan_above.
TRUEVEC_PORTABLE double tan_below(double z) {
  return polynomial(z, -0x1.e1e1e1e1e1e1ep-2, 0x1.c1c1c1c1c1c1cp-6, -0x1.a5c001a5c001ap-12,
      0x1.5e8ba44745d2dp-20);
}

/// (atan(r) - r) / r^3, with z = r^2, for z from 0 to 0.1716, to 2^-53.
TRUEVEC_PORTABLE double atan_rest(double z) {
  return polynomial(z, -0x1.5555555555555p-2, 0x1.9999999999349p-3, -0x1.2492492436016p-3,
      0x1.c71c71852a359p-4, -0x1.745d0b25982f3p-4, 0x1.3b1262bf324fdp-4, -0x1.10fa73c8057afp-4,
      0x1.dfe60585956a5p-5, -0x1.a09838b71a7cfp-5, 0x1.415ebcba15fd3p-5, -0x1.3a27dd63af0a7p-6);
}

/// erf(x) / x, with z = x^2 / 8 - 1, for z from -1 to 1, to 2^-55.
TRUEVEC_PORTABLE double erf_ratio(double z) {
  return polynomial(z, 0x1.6a040781a499cp-2, -0x1.69a0ccda3df49p-3, 0x1.0dabaf0613e8dp-3,
      -0x1.b92e95c193640p-4, 0x1.717efc78425c5p-4, -0x1.3215d8b744da7p-4, 0x1.ea97f14be2bbdp-5,
      -0x1.76e8649c14dcap-5, 0x1.0ed52bfb795c8p-5, -0x1.7034f9aff117fp-6, 0x1.d6352a39bf7dbp-7,
      -0x1.1a023df9bc5e5p-7, 0x1.3e1509a1ccc3cp-8, -0x1.51ee66ded0babp-9, 0x1.52da2658a8f46p-10,
      -0x1.4160b99ff5de9p-11, 0x1.20e993e054bc3p-12, -0x1.ed84c28ce1f10p-14, 0x1.918e9e414c51cp-15,
      -0x1.3751a9ad85883p-16, 0x1.ca56c5fd74ca6p-18, -0x1.45b15e2e22ccfp-19, 0x1.cf7763b981e02p-21,
      -0x1.2c32d97528c12p-22, 0x1.206657bbcb353p-24, -0x1.6abfd6b1d956cp-26, 0x1.b7528039e647ep-27,
      -0x1.de87416b3ec30p-29);
}

/// erfinv(x) / x, with w = -log(1 - x^2) and z = w - 3, for z from -3 to 3, to 2^-52.
TRUEVEC_PORTABLE double erfinv_middle(double z) {
  return polynomial(z, 0x1.9fa072ed72dbbp+0, 0x1.eedbebdce7402p-3, -0x1.780def1d3f2b1p-8,
      -0x1.b6666b153c232p-11, 0x1.9912c04a44aa2p-13, -0x1.aab13d101a0b7p-17, -0x1.d539ca0d860a2p-20,
      0x1.e32b0b48ce341p-22, -0x1.96f820dc6abc1p-26, -0x1.77b3427c85008p-28, 0x1.31557d4873330p-30,
      -0x1.148171edad02ap-35, -0x1.30da3b93e2311p-36, 0x1.7c3bc40153c73p-39, 0x1.c2d26fa78e6acp-48,
      -0x1.e1781fe288b3dp-45, 0x1.c82559f00d0cdp-48, 0x1.86e5c40b6ee25p-52, -0x1.752776fc20823p-53,
      0x1.204539a550f81p-57, 0x1.2848b7ef1d7a5p-59, -0x1.8a373ce180b56p-63, -0x1.683fe6b0ecc9bp-67);
}

/// erfinv(x) / x, with w = -log(1 - x^2) and z = sqrt(w) - 3.25, for z from -0.81 to 0.75, to
/// 2^-59.
TRUEVEC_PORTABLE double erfinv_tail(double z) {
  return polynomial(z, 0x1.8abcc380d5a48p+1, 0x1.0158a6d641d54p+0, 0x1.5ffcfe5b6cf4ap-8,
      -0x1.ebadabb9feed7p-9, 0x1.468eeca935cbap-9, -0x1.ba9240d9931bdp-10, 0x1.f3cc5462d7620p-11,
      -0x1.7448bc7c54e72p-12, 0x1.932e886eff198p-16, 0x1.1e6ab0804c054p-14, -0x1.8cf44b591449ap-15,
      0x1.a243d3d77b7dcp-17, 0x1.8994bb06980aep-19, -0x1.0b88c3943d025p-18, 0x1.8dd3546088815p-20,
      -0x1.b85a7c38ca686p-26, -0x1.0842b3f5efdc7p-22, 0x1.1490430913576p-23, -0x1.5ebd9c293b8bfp-26,
      -0x1.c1b07edfbb1dbp-27, 0x1.01f8f40af1400p-27, -0x1.9e493f9d78b59p-31);
}

/// erfinv(x) / x = erfinv_above(z) / erfinv_below(z), with z = sqrt(1 - x^2) from 0.01562, to
/// 2^-37.
TRUEVEC_PORTABLE double erfinv_above(double z) {
  return polynomial(z, 0x1.f1ece6d52318bp+1, 0x1.72fdbbddeba16p+11, 0x1.a5018c7ce42b5p+18,
      0x1.279f8143db6d6p+24, 0x1.313a6b6742357p+28, 0x1.ea3149b592fd7p+30, 0x1.2af5fc04c414fp+32,
      0x1.e6f515cdbb27bp+31, 0x1.6f5dbea073717p+29, 0x1.0a8d2985efb7cp+22);
}

/// See erfinv_above.
TRUEVEC_PORTABLE double erfinv_below(double z) {
  return polynomial(z, 0x1.0000000000000p+0, 0x1.c636d36888fd2p+9, 0x1.27b4a67c53472p+17,
      0x1.dd270aebe2e7ep+22, 0x1.2137f35d6e15bp+27, 0x1.1de397bb1b750p+30, 0x1.d893eaa59eeeap+31,
      0x1.410497ba40147p+32, 0x1.4a36442099459p+31, 0x1.5ed87bf4e2adap+28);
}

/// The first 256 bits after the point of 1 / (2 pi).
constexpr __uint128_t inverse_turn_high = __uint128_t{0x28be60db9391054a} << 64 | 0x7f09d5f47d4d3770;
constexpr __uint128_t inverse_turn_low = __uint128_t{0x36d8a5664f10e410} << 64 | 0x7f9458eaf7aef158;

}  // namespace truevec::detail::functions
// clang-format on
