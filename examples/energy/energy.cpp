// The total energy of bodies on a line. energy.c and energy.f90 print the same bits, and so does
// any number of threads and ranks.

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <truevec/mpi.hpp>

constexpr int bodies = 2000;

double mass(int i) { return 1 + i % 7 / 3.0; }
double position(int i) { return i * i / 1000.0; }
double speed(int i) { return (i % 11 - 5) / 0.3; }

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  truevec::Accumulator<double> energy;
#pragma omp parallel for schedule(dynamic) reduction(+ : energy)
  for (int i = rank; i < bodies; i += ranks) {
    energy.add_product(mass(i) / 2, speed(i) * speed(i));
    for (int j = 0; j < i; ++j) energy += mass(i) * mass(j) / (position(j) - position(i));
  }
  truevec::mpi::all_reduce(energy, MPI_COMM_WORLD);

  const double total = energy.value();
  if (rank == 0)
    std::printf("energy %.6f, bits %016" PRIX64 "\n", total, std::bit_cast<std::uint64_t>(total));
  MPI_Finalize();
}
