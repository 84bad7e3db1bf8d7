/* Accumulators over MPI, for C99. It is all inline, so one install serves whichever MPI you have.
 */

#ifndef TRUEVEC_TRUEVEC_MPI_H
#define TRUEVEC_TRUEVEC_MPI_H

#include <mpi.h>

#include "truevec/truevec.h"

static inline int truevec_detail_combine(int64_t* words, int count, int greatest, void* comm) {
  return MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_INT64_T, greatest ? MPI_MAX : MPI_SUM,
                       *(MPI_Comm*)comm) != MPI_SUCCESS;
}

/* Each of `count` accumulators becomes the sum of that one on all ranks. If a rank's arguments are
 * bad, or the counts differ, every rank gets an error. */
static inline int truevec_accumulator_all_reduce(truevec_accumulator* sums, int64_t count,
                                                 MPI_Comm comm) {
  int started = 0;
  int finished = 0;
  int is_inter = 0;
  int rank = 0;
  int size = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (!started || finished)
    return truevec_detail_refuse("an all-reduce works only between MPI_Init and MPI_Finalize");
  if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter) {
    return truevec_detail_refuse("comm is MPI_COMM_NULL, invalid or an intercommunicator");
  }
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  return truevec_detail_all_reduce(sums, count, rank, size, truevec_detail_combine, &comm);
}

#endif
