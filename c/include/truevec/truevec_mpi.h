/* Sums over MPI, for C99. It is all inline, so one install serves whichever MPI you have.
 *
 * If a rank's arguments are bad, or the ranks' counts differ, every rank gets an error. */

#ifndef TRUEVEC_TRUEVEC_MPI_H
#define TRUEVEC_TRUEVEC_MPI_H

#include <mpi.h>

#include "truevec/truevec.h"

static inline int truevec_detail_combine(int64_t* words, int count, int greatest, void* comm) {
  return MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_INT64_T, greatest ? MPI_MAX : MPI_SUM,
                       *(MPI_Comm*)comm) != MPI_SUCCESS;
}

static inline int truevec_detail_exchange(const void* from, void* to, const int* counts, int size,
                                          void* comm) {
  const int* received = counts + size + size;
  return MPI_Alltoallv(from, counts, counts + size, MPI_BYTE, to, received, received + size,
                       MPI_BYTE, *(MPI_Comm*)comm) != MPI_SUCCESS;
}

static inline int truevec_detail_ranks_of(MPI_Comm* comm, truevec_detail_ranks* ranks) {
  int started = 0;
  int finished = 0;
  int is_inter = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (!started || finished)
    return truevec_detail_refuse("an all-reduce works only between MPI_Init and MPI_Finalize");
  if (*comm == MPI_COMM_NULL || MPI_Comm_test_inter(*comm, &is_inter) != MPI_SUCCESS || is_inter) {
    return truevec_detail_refuse("comm is MPI_COMM_NULL, invalid or an intercommunicator");
  }
  MPI_Comm_rank(*comm, &ranks->rank);
  MPI_Comm_size(*comm, &ranks->size);
  ranks->combine = truevec_detail_combine;
  ranks->exchange = truevec_detail_exchange;
  ranks->comm = comm;
  return TRUEVEC_OK;
}

/* Each of `count` accumulators becomes the sum of that one on all ranks. */
static inline int truevec_accumulator_all_reduce(truevec_accumulator* sums, int64_t count,
                                                 MPI_Comm comm) {
  truevec_detail_ranks ranks;
  const int status = truevec_detail_ranks_of(&comm, &ranks);
  return status ? status : truevec_detail_all_reduce_sums(sums, count, &ranks);
}

/* out[i] becomes the sum over the ranks of x[i], rounded once. `out` may be `x`. */
static inline int truevec_all_reduce_f32(truevec_context* context, int64_t n, const float* x,
                                         int64_t x_stride, float* out, int64_t out_stride,
                                         truevec_memory memory, MPI_Comm comm) {
  truevec_detail_ranks ranks;
  const int status = truevec_detail_ranks_of(&comm, &ranks);
  return status ? status
                : truevec_detail_all_reduce_array(context, n, 0, x, x_stride, out, out_stride,
                                                  memory, &ranks);
}

static inline int truevec_all_reduce_f64(truevec_context* context, int64_t n, const double* x,
                                         int64_t x_stride, double* out, int64_t out_stride,
                                         truevec_memory memory, MPI_Comm comm) {
  truevec_detail_ranks ranks;
  const int status = truevec_detail_ranks_of(&comm, &ranks);
  return status ? status
                : truevec_detail_all_reduce_array(context, n, 1, x, x_stride, out, out_stride,
                                                  memory, &ranks);
}

#endif
