/* truevec for C99: exactly rounded sums, with the bits of the C++ functions of the same names.
 *
 * A function that returns `int` gives TRUEVEC_OK, or an error code and leaves its results as they
 * were. Element i of an array is x[i * x_stride]; a stride may be negative, or zero for an input.
 * All the arrays of a call are in `memory`, and a `result` is always on the host. */

#ifndef TRUEVEC_TRUEVEC_H
#define TRUEVEC_TRUEVEC_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum truevec_status {
  TRUEVEC_OK,
  TRUEVEC_INVALID_ARGUMENT,
  TRUEVEC_BACKEND_NOT_BUILT,
  TRUEVEC_NO_DEVICE,
  TRUEVEC_OUT_OF_MEMORY,
  TRUEVEC_BACKEND_FAILURE
};

typedef int truevec_memory;
enum { TRUEVEC_HOST, TRUEVEC_DEVICE };

/* The message of this thread's last failure, until its next one. It is empty before the first. */
const char* truevec_last_error(void);

/* A backend on one device. One thread uses a context at a time. */
typedef struct truevec_context truevec_context;

/* `backend` is "cpu", "cuda", "cuda:1" and so on. NULL or "" chooses the default. */
int truevec_context_create(const char* backend, truevec_context** context);
/* Its work is queued on this `cudaStream_t`, which must outlive it. */
int truevec_context_create_on_stream(const char* backend, void* stream, truevec_context** context);
/* Waits for queued work. */
int truevec_context_synchronize(truevec_context* context);
/* Waits for queued work too. NULL is ignored. */
void truevec_context_destroy(truevec_context* context);

/* out[i] = x[i] + y[i]. In device memory this and axpby are only queued. */
int truevec_add_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    const float* y, int64_t y_stride, float* out, int64_t out_stride,
                    truevec_memory memory);
int truevec_add_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    const double* y, int64_t y_stride, double* out, int64_t out_stride,
                    truevec_memory memory);

/* out[i] = fma(alpha, x[i], beta * y[i]) */
int truevec_axpby_f32(truevec_context* context, int64_t n, float alpha, const float* x,
                      int64_t x_stride, float beta, const float* y, int64_t y_stride, float* out,
                      int64_t out_stride, truevec_memory memory);
int truevec_axpby_f64(truevec_context* context, int64_t n, double alpha, const double* x,
                      int64_t x_stride, double beta, const double* y, int64_t y_stride, double* out,
                      int64_t out_stride, truevec_memory memory);

/* The sum of x[i]. */
int truevec_sum_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    truevec_memory memory, float* result);
int truevec_sum_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    truevec_memory memory, double* result);

/* The sum of x[i] * y[i]. */
int truevec_dot_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    const float* y, int64_t y_stride, truevec_memory memory, float* result);
int truevec_dot_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    const double* y, int64_t y_stride, truevec_memory memory, double* result);

/* The square root of the sum of x[i]^2. */
int truevec_norm_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                     truevec_memory memory, float* result);
int truevec_norm_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                     truevec_memory memory, double* result);

/* The sum of (x[i] - y[i])^2. */
int truevec_squared_distance_f32(truevec_context* context, int64_t n, const float* x,
                                 int64_t x_stride, const float* y, int64_t y_stride,
                                 truevec_memory memory, float* result);
int truevec_squared_distance_f64(truevec_context* context, int64_t n, const double* x,
                                 int64_t x_stride, const double* y, int64_t y_stride,
                                 truevec_memory memory, double* result);

/* Its square root. */
int truevec_distance_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                         const float* y, int64_t y_stride, truevec_memory memory, float* result);
int truevec_distance_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                         const double* y, int64_t y_stride, truevec_memory memory, double* result);

/* The sum of x[i], over n. */
int truevec_mean_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                     truevec_memory memory, float* result);
int truevec_mean_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                     truevec_memory memory, double* result);

/* The sum of (x[i] - mean)^2, over n - correction. */
int truevec_var_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    truevec_memory memory, double correction, float* result);
int truevec_var_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    truevec_memory memory, double correction, double* result);

/* Its square root. */
int truevec_stddev_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                       truevec_memory memory, double correction, float* result);
int truevec_stddev_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                       truevec_memory memory, double correction, double* result);

/* The least element. NaN wins, -0 is below +0, and n = 0 is an error. */
int truevec_min_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    truevec_memory memory, float* result);
int truevec_min_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    truevec_memory memory, double* result);

/* The greatest. */
int truevec_max_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                    truevec_memory memory, float* result);
int truevec_max_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                    truevec_memory memory, double* result);

/* The lowest index of the least element, from 0. */
int truevec_argmin_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                       truevec_memory memory, int64_t* result);
int truevec_argmin_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                       truevec_memory memory, int64_t* result);

/* Of the greatest. */
int truevec_argmax_f32(truevec_context* context, int64_t n, const float* x, int64_t x_stride,
                       truevec_memory memory, int64_t* result);
int truevec_argmax_f64(truevec_context* context, int64_t n, const double* x, int64_t x_stride,
                       truevec_memory memory, int64_t* result);

/* c = a b, for a of m by k and b of k by n. If `add` is not 0, what c holds is one more term of
 * each exact sum. Element (i, j) of a is a[i * a_row_stride + j * a_column_stride], so either order
 * in memory, or a transpose, is a choice of strides. In device memory the call is only queued. */
int truevec_matmul_f32(truevec_context* context, int64_t m, int64_t n, int64_t k, const float* a,
                       int64_t a_row_stride, int64_t a_column_stride, const float* b,
                       int64_t b_row_stride, int64_t b_column_stride, float* c,
                       int64_t c_row_stride, int64_t c_column_stride, int add,
                       truevec_memory memory);
int truevec_matmul_f64(truevec_context* context, int64_t m, int64_t n, int64_t k, const double* a,
                       int64_t a_row_stride, int64_t a_column_stride, const double* b,
                       int64_t b_row_stride, int64_t b_column_stride, double* c,
                       int64_t c_row_stride, int64_t c_column_stride, int add,
                       truevec_memory memory);

/* The same for a sparse a in compressed rows, which count from 0. Row i has the entries from
 * offsets[i] up to offsets[i + 1]; its columns may be unsorted and repeated. A bad index in device
 * memory is reported by the next call that waits, and c is then not to be used. */
int truevec_csr_matmul_f32(truevec_context* context, int64_t m, int64_t n, int64_t k,
                           int64_t entries, const int32_t* offsets, const int32_t* columns,
                           const float* values, const float* b, int64_t b_row_stride,
                           int64_t b_column_stride, float* c, int64_t c_row_stride,
                           int64_t c_column_stride, int add, truevec_memory memory);
int truevec_csr_matmul_f64(truevec_context* context, int64_t m, int64_t n, int64_t k,
                           int64_t entries, const int32_t* offsets, const int32_t* columns,
                           const double* values, const double* b, int64_t b_row_stride,
                           int64_t b_column_stride, double* c, int64_t c_row_stride,
                           int64_t c_column_stride, int add, truevec_memory memory);
int truevec_csr64_matmul_f32(truevec_context* context, int64_t m, int64_t n, int64_t k,
                             int64_t entries, const int64_t* offsets, const int64_t* columns,
                             const float* values, const float* b, int64_t b_row_stride,
                             int64_t b_column_stride, float* c, int64_t c_row_stride,
                             int64_t c_column_stride, int add, truevec_memory memory);
int truevec_csr64_matmul_f64(truevec_context* context, int64_t m, int64_t n, int64_t k,
                             int64_t entries, const int64_t* offsets, const int64_t* columns,
                             const double* values, const double* b, int64_t b_row_stride,
                             int64_t b_column_stride, double* c, int64_t c_row_stride,
                             int64_t c_column_stride, int add, truevec_memory memory);

/* A sum of floats, doubles and their products that is kept without rounding. It starts as
 * TRUEVEC_ACCUMULATOR_ZERO, which is all zero bytes, and may be copied. It can be an OpenMP
 * `reduction(+ : ...)` variable. */
typedef struct truevec_accumulator {
  int64_t state[138];
} truevec_accumulator;

/* clang-format off */
#define TRUEVEC_ACCUMULATOR_ZERO {{0}}
/* clang-format on */

int truevec_accumulator_add(truevec_accumulator* sum, double term);
/* Adds a * b, which is not rounded either. */
int truevec_accumulator_add_product(truevec_accumulator* sum, double a, double b);
/* Adds everything that `other` holds. */
int truevec_accumulator_merge(truevec_accumulator* sum, const truevec_accumulator* other);

/* Adds each x[i]. */
int truevec_accumulator_add_array_f32(truevec_accumulator* sum, truevec_context* context, int64_t n,
                                      const float* x, int64_t x_stride, truevec_memory memory);
int truevec_accumulator_add_array_f64(truevec_accumulator* sum, truevec_context* context, int64_t n,
                                      const double* x, int64_t x_stride, truevec_memory memory);

/* Adds each x[i] * y[i]. */
int truevec_accumulator_add_products_f32(truevec_accumulator* sum, truevec_context* context,
                                         int64_t n, const float* x, int64_t x_stride,
                                         const float* y, int64_t y_stride, truevec_memory memory);
int truevec_accumulator_add_products_f64(truevec_accumulator* sum, truevec_context* context,
                                         int64_t n, const double* x, int64_t x_stride,
                                         const double* y, int64_t y_stride, truevec_memory memory);

/* The sum, rounded once. */
int truevec_accumulator_value_f32(const truevec_accumulator* sum, float* result);
int truevec_accumulator_value_f64(const truevec_accumulator* sum, double* result);

/* Its square root, rounded once. */
int truevec_accumulator_root_f32(const truevec_accumulator* sum, float* result);
int truevec_accumulator_root_f64(const truevec_accumulator* sum, double* result);

/* For truevec_mpi.h alone. `combine` replaces words by their sum or maximum over the ranks, and
 * `exchange` is MPI_Alltoallv of bytes, with the counts and starts to send and then to receive. */
typedef struct truevec_detail_ranks {
  int rank;
  int size;
  int (*combine)(int64_t* words, int count, int greatest, void* comm);
  int (*exchange)(const void* from, void* to, const int* counts, int size, void* comm);
  void* comm;
} truevec_detail_ranks;

int truevec_detail_all_reduce_sums(truevec_accumulator* sums, int64_t count,
                                   const truevec_detail_ranks* ranks);
int truevec_detail_all_reduce_array(truevec_context* context, int64_t n, int is_double,
                                    const void* x, int64_t x_stride, void* out, int64_t out_stride,
                                    truevec_memory memory, const truevec_detail_ranks* ranks);
int truevec_detail_refuse(const char* message);

#ifdef __cplusplus
}
#endif

#ifdef _OPENMP
/* clang-format off */
#pragma omp declare reduction(+ : truevec_accumulator : truevec_accumulator_merge(&omp_out, &omp_in))
/* clang-format on */
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
