#!/bin/sh
# Runs a command, usually mpiexec, with Open MPI set to keep to shared memory and loopback, to take
# more ranks than there are cores, and to work as root in a container.

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# The ranks are the parallelism.
export OMP_NUM_THREADS=1
# Open MPI does not free all that it allocates.
export LSAN_OPTIONS=detect_leaks=0

exec "$@"
