# What the scripts share. Sourcing it moves to the repository root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034
build_dir=${TRUEVEC_BUILD_DIR:-build}

# The clock starts with the outermost script.
export TRUEVEC_STARTED=${TRUEVEC_STARTED:-$EPOCHSECONDS}
step() { printf '\n== %s (at %d s)\n' "$*" $((EPOCHSECONDS - TRUEVEC_STARTED)); }

# timed NAME COMMAND...: a step that says what it took.
timed() {
  step "$1"
  local TIMEFORMAT="== $1 took %0R s, and %0U + %0S s of CPU"
  time "${@:2}"
}

fail() {
  printf '%s\n' "$@" >&2
  exit 2
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Installs those of these Debian or Ubuntu packages that are missing, or stops and names them. A
# name that ends in '?' is left out on a release that has no such package.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs its own names for: ${*%\?}" >&2
    return
  fi
  local name missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for name; do
    # `apt-cache show` fails alike for an unknown name and before the first `apt-get update`.
    if is_installed "${name%\?}"; then continue; fi
    if [[ $name == *\? ]] && has_package_lists && ! is_offered "${name%\?}"; then continue; fi
    missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0

  local advice=("These packages are missing. Install them as root, then run this again:"
    "  apt-get update && apt-get install ${missing[*]%\?}")
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; } || fail "${advice[@]}"
    apt=(sudo "${apt[@]}")
  fi

  step "Installing ${missing[*]%\?}"
  # One broken source fails the update, yet the others may have all that is needed.
  "${apt[@]}" update || true
  local wanted=()
  for name in "${missing[@]}"; do
    if [[ $name != *\? ]] || is_offered "${name%\?}"; then wanted+=("${name%\?}"); fi
  done
  "${apt[@]}" install -y --no-install-recommends "${wanted[@]}" >/dev/null || fail "${advice[@]}"
}

is_offered() { [[ -n $(apt-cache madison "$1") ]]; }
has_package_lists() { compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null; }

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev)
# shellcheck disable=SC2034
test_packages=(gfortran pkg-config libgtest-dev libboost-dev libopenmpi-dev openmpi-bin 'libtrilinos-kokkos-dev?'
  libmpfr-dev python3-dev python3-venv git dpkg-dev file iproute2)
# Unlike older versions, clang-tidy 22 skips system headers, which makes it three times as fast.
# shellcheck disable=SC2034
lint_packages=(git clang-format clang-tidy-22 shellcheck python3-venv)

# configure FOLDER [CMake options]. A folder that exists keeps its generator.
configure() {
  [[ -f $1/CMakeCache.txt ]] || set -- "$@" -G Ninja
  cmake -S . -B "$@" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
}

build() { cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }
