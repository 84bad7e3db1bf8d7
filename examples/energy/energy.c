/* energy.cpp, in C. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <truevec/truevec_mpi.h>

enum { bodies = 2000 };

static double mass(int i) { return 1 + i % 7 / 3.0; }
static double position(int i) { return i * i / 1000.0; }
static double speed(int i) { return (i % 11 - 5) / 0.3; }

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  truevec_accumulator energy = TRUEVEC_ACCUMULATOR_ZERO;
#pragma omp parallel for schedule(dynamic) reduction(+ : energy)
  for (int i = rank; i < bodies; i += ranks) {
    truevec_accumulator_add_product(&energy, mass(i) / 2, speed(i) * speed(i));
    for (int j = 0; j < i; ++j) {
      truevec_accumulator_add(&energy, mass(i) * mass(j) / (position(j) - position(i)));
    }
  }
  if (truevec_accumulator_all_reduce(&energy, 1, MPI_COMM_WORLD) != TRUEVEC_OK) {
    fprintf(stderr, "%s\n", truevec_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  double total = 0;
  uint64_t bits = 0;
  truevec_accumulator_value_f64(&energy, &total);
  memcpy(&bits, &total, sizeof bits);
  if (rank == 0) printf("energy %.6f, bits %016" PRIX64 "\n", total, bits);
  MPI_Finalize();
}
