#!/usr/bin/env bash
# same_solution.sh SOLVER BACKEND MPIEXEC...
# The conjugate-gradient example must print on BACKEND, for any number of ranks, and with cpu ranks
# among them, the line that it prints on one cpu rank. MPIEXEC ends with the flag for that number.

set -euo pipefail
solver=$1 backend=$2 mpiexec=("${@:3}")

solve() { "${mpiexec[@]}" "$1" "$solver" "${@:2}"; }

expected=$(solve 1 cpu)
[[ $expected =~ iterations\ [1-9].*hash\ [0-9a-f]{16} ]]

compare() {
  local line
  if ! line=$(solve "$@" 2>&1); then
    echo "$line"
    [[ $line == *"has no device"* && ${TRUEVEC_REQUIRE_GPU:-} != 1 ]] && exit 77
    exit 1
  fi
  echo "$1 ranks on ${*:2}: $line"
  [[ $line == *"$expected"* ]] || { echo "but one cpu rank gives: $expected" && exit 1; }
}

for ranks in 1 2 3 7; do compare $ranks "$backend"; done
[[ $backend == cpu ]] || compare 3 "$backend" cpu
