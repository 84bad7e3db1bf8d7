#pragma once

// Every rank runs every test. A test uses EXPECT and never ASSERT, so that a rank that fails still
// makes the calls that the others wait in.

#include <mpi.h>

#include "tests/support/fixture.hpp"
#include "truevec/mpi.hpp"

namespace test {

int rank(MPI_Comm comm = MPI_COMM_WORLD);
int ranks(MPI_Comm comm = MPI_COMM_WORLD);

/// How often this rank has called MPI_Allreduce.
int all_reduce_calls();

/// The parameter is the backend of ranks 0, 2, 3, 5 and 6. Ranks 1 and 4 are on cpu.
class MixedRanks : public BackendTest {
 protected:
  static tv::Context& context();
};

/// The Error that `call` throws. The test fails if there is none.
tv::Error error_from(const auto& call) {
  try {
    call();
  } catch (const tv::Error& error) {
    return error;
  }
  ADD_FAILURE() << "rank " << rank() << " did not throw";
  return {tv::ErrorCode::backend_not_built, ""};
}

}  // namespace test
