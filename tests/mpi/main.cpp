#include <iostream>
#include <vector>

#include "tests/mpi/world.hpp"

namespace {

int calls = 0;

/// Outside MPI_Init and MPI_Finalize, MPI itself would abort.
bool is_refused_without_mpi() {
  try {
    tv::Context cpu("cpu");
    tv::mpi::sum(cpu, std::vector<float>{1}, MPI_COMM_WORLD);
  } catch (const tv::Error& error) {
    return error.code() == tv::ErrorCode::invalid_argument;
  }
  std::cerr << "a call without MPI was not refused\n";
  return false;
}

}  // namespace

// MPI's profiling interface lets a program stand in front of any call.
int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++calls;
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

namespace test {

int all_reduce_calls() { return calls; }

int rank(MPI_Comm comm) {
  int value = 0;
  MPI_Comm_rank(comm, &value);
  return value;
}

int ranks(MPI_Comm comm) {
  int value = 0;
  MPI_Comm_size(comm, &value);
  return value;
}

tv::Context& MixedRanks::context() {
  static tv::Context cpu("cpu");
  return rank() % 3 == 1 ? cpu : BackendTest::context();
}

}  // namespace test

int main(int argc, char** argv) {
  const bool refused_before = is_refused_without_mpi();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return refused_before && is_refused_without_mpi() ? status : 1;
}
