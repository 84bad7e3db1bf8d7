// Times tv::mpi::sum beside a plain local sum and an MPI_Allreduce of one value.

#include <cmath>
#include <iostream>
#include <optional>
#include <random>

#include "perf/arguments.hpp"
#include "perf/harness/race.hpp"
#include "perf/output/table.hpp"
#include "perf/peers/native_loop.hpp"
#include "truevec/mpi.hpp"

namespace truevec::perf {
namespace {

constexpr const char* usage =
    "Usage: mpirun -n RANKS truevec-perf-mpi BACKEND SIZE...\n"
    "Each SIZE is the elements of one rank, such as 96000 or 2^20.\n";

template <class T>
T over_ranks(T value, MPI_Datatype type, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, op, MPI_COMM_WORLD);
  return value;
}

/// The slowest rank's time, so that all ranks agree on it and repeat equally often. Calls go back
/// to back, as in a solver, which also hides the barrier's skew.
double time_on_all_ranks(const Call& call) {
  constexpr int calls = 10;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < calls; ++i) call();
  return over_ranks((MPI_Wtime() - start) / calls, MPI_DOUBLE, MPI_MAX);
}

/// Adds a row, and says whether both results were right.
template <class T>
bool measure(Context& context, Context* cub, std::size_t size, int rank, Table& table) {
  // Multiples of 2^-23 in [-1, 1), so that integers give the true sum.
  std::mt19937 random(rank);
  std::vector<T> values(size);
  std::int64_t units = 0;
  for (T& value : values) {
    const auto count = static_cast<std::int64_t>(random() >> 8) - (1 << 23);
    value = static_cast<T>(count) * 0x1p-23f;
    units += count;
  }
  const T expected = static_cast<T>(over_ranks(units, MPI_INT64_T, MPI_SUM)) * 0x1p-23f;
  const Buffer<T> x = upload(context, values);
  context.synchronize();

  T result = 0;
  const auto contender = [&](const char* name, double tolerance, const Call& run) {
    return Contender{
        name, run, [&] { result = NAN; },
        [&, tolerance] { return std::abs(result - expected) <= tolerance ? "" : "sum"; }};
  };
  const auto exact = [&] { result = mpi::sum(context, x, MPI_COMM_WORLD); };
  const auto plain = [&] {
    const T local = cub != nullptr ? sum(*cub, x) : NativeLoop<T>::sum(x.data(), size);
    result = over_ranks(local, std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM);
  };
  const std::vector<Timing> timings =
      race(time_on_all_ranks,
           {contender("exact", 0, exact), contender("plain", 1e-3 * std::sqrt(size), plain)}, 0);

  const int right_here = timings[0].wrong.empty() && timings[1].wrong.empty() ? 1 : 0;
  const bool right = over_ranks(right_here, MPI_INT, MPI_MIN) != 0;
  table.rows.push_back({name(detail::type_of<T>), size, timings[0].microseconds(),
                        timings[1].microseconds(), timings[0].seconds / timings[1].seconds,
                        percent(std::max(timings[0].noise, timings[1].noise)),
                        right ? "ok" : "WRONG"});
  return right;
}

int run(const std::vector<std::string>& words) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (words.size() < 2) {
    if (rank == 0) std::cerr << usage;
    return 2;
  }

  Context context(words[0]);
  std::optional<Context> cub;
  if (context.memory() == Memory::device) cub.emplace("cub");
  Context* const peer = cub ? &*cub : nullptr;

  Table table{"Sum over " + std::to_string(ranks) + " ranks on " + words[0],
              std::string("Medians of the wall clock, on warm caches. The plain sum is ") +
                  (cub ? "CUB's" : "an OpenMP SIMD loop") + ", then MPI_Allreduce of one value.",
              {"type", "n per rank", "exact (us)", "plain (us)", "ratio", "noise (%)", "check"}};
  bool right = true;
  for (const std::size_t size : parse_sizes({words.begin() + 1, words.end()})) {
    right &= measure<float>(context, peer, size, rank, table);
    right &= measure<double>(context, peer, size, rank, table);
  }
  if (rank == 0) std::cout << to_markdown(table);
  return right ? 0 : 1;
}

}  // namespace
}  // namespace truevec::perf

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    const int status = truevec::perf::run({argv + 1, argv + argc});
    MPI_Finalize();
    return status;
  } catch (const std::exception& error) {
    std::cerr << "truevec-perf-mpi: " << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 2);
  }
}
