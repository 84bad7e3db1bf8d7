#!/usr/bin/env bash
# on_two_hosts.sh MPIEXEC PROGRAM...
# Runs three ranks on two hosts, which are network namespaces that this makes and joins by a virtual
# cable. They reach nothing else.

set -euo pipefail

case ${1-} in
  --agent) # In place of ssh: --agent HOST COMMAND...
    exec nsenter --target "$SECOND_HOST" --net --uts sh -c "${*:3}" ;;
  --inside) shift ;;
  *)
    private=(unshare --user --map-root-user --net --uts)
    if ! why=$("${private[@]}" ip link add first type veth peer name second 2>&1); then
      echo "Skipped: this machine does not let a test make and join network namespaces: $why"
      exit 77
    fi
    exec "${private[@]}" "$0" --inside "$@" ;;
esac

unshare --net --uts sh -c 'hostname second && exec sleep 300' &
export SECOND_HOST=$!
trap 'kill $SECOND_HOST' EXIT
on_second() { nsenter --target "$SECOND_HOST" --net --uts "$@"; }
until [[ $(on_second hostname) == second ]]; do sleep 0.1; done

hostname first
ip link add first type veth peer name second netns "$SECOND_HOST"
# shellcheck disable=SC2016 # The shell on each host expands it.
connect='ip address add "$1"/24 dev "$0" && ip link set "$0" up && ip link set lo up'
sh -c "$connect" first 192.0.2.1
on_second sh -c "$connect" second 192.0.2.2

"$(dirname "$0")/on_this_machine.sh" env OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1 \
  OMPI_MCA_oob_tcp_if_include=192.0.2.0/24 OMPI_MCA_btl_tcp_if_include=192.0.2.0/24 \
  "$1" --mca plm_rsh_agent "$0 --agent" --host 192.0.2.1:1,192.0.2.2:2 -n 3 "${@:2}"
