// Times sums over ranks beside MPI_Allreduce of plain values.

#include <cmath>
#include <iostream>
#include <numeric>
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

/// Calls go back to back, as in a solver, which also hides the barrier's skew.
constexpr int calls_per_sample = 10;

/// The slowest rank's time for a sample, so that all ranks agree on it and repeat equally often.
double time_on_all_ranks(const Call& call) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < calls_per_sample; ++i) call();
  return over_ranks(MPI_Wtime() - start, MPI_DOUBLE, MPI_MAX);
}

/// Multiples of 2^-23 in [-1, 1), so that integers give their true sums.
std::vector<std::int64_t> draw_units(std::size_t size, int rank) {
  std::mt19937 random(rank);
  std::vector<std::int64_t> units(size);
  for (std::int64_t& count : units) count = static_cast<std::int64_t>(random() >> 8) - (1 << 23);
  return units;
}

template <class T>
std::vector<T> values_of(const std::vector<std::int64_t>& units) {
  std::vector<T> values(units.size());
  std::ranges::transform(units, values.begin(),
                         [](auto count) { return static_cast<T>(count) * 0x1p-23f; });
  return values;
}

template <class T>
void plain_all_reduce(const void* from, T* to, std::size_t size) {
  MPI_Datatype type = std::is_integral_v<T>      ? MPI_INT64_T
                      : std::is_same_v<T, float> ? MPI_FLOAT
                                                 : MPI_DOUBLE;
  MPI_Allreduce(from, to, static_cast<int>(size), type, MPI_SUM, MPI_COMM_WORLD);
}

template <class T>
std::vector<T> true_sums(std::vector<std::int64_t> units) {
  plain_all_reduce(MPI_IN_PLACE, units.data(), units.size());
  return values_of<T>(units);
}

/// Both calls leave their sums in `results`, after `finish`. Adds a row, and says whether they were
/// right.
template <class T>
bool compare(
    const char* work, std::size_t size, const Call& exact, const Call& plain,
    std::vector<T>& results, const std::vector<T>& expected, Table& table,
    const Call& finish = [] {}) {
  const auto contender = [&](const char* name, double tolerance, const Call& run) {
    const auto is_near = [=](T a, T b) { return std::abs(a - b) <= tolerance; };
    return Contender{name, run, [&] { std::ranges::fill(results, NAN); },
                     [&, is_near] {
                       finish();
                       return std::ranges::equal(results, expected, is_near) ? "" : "sum";
                     }};
  };
  const std::vector<Timing> timings = race(
      time_on_all_ranks,
      {contender("exact", 0, exact), contender("plain", 1e-3 * std::sqrt(size + 1), plain)}, 0);

  const int right_here = timings[0].wrong.empty() && timings[1].wrong.empty() ? 1 : 0;
  const bool right = over_ranks(right_here, MPI_INT, MPI_MIN) != 0;
  table.rows.push_back(
      {work, name(detail::type_of<T>), size, timings[0].microseconds() / calls_per_sample,
       timings[1].microseconds() / calls_per_sample, timings[0].seconds / timings[1].seconds,
       percent(std::max(timings[0].noise, timings[1].noise)), right ? "ok" : "WRONG"});
  return right;
}

template <class T>
bool measure_sum(Context& context, Context* cub, const std::vector<std::int64_t>& units,
                 Table& table) {
  const Buffer<T> x = upload(context, values_of<T>(units));
  context.synchronize();
  std::vector<T> result(1);
  const auto plain = [&] {
    const T local = cub != nullptr ? sum(*cub, x) : NativeLoop<T>::sum(x.data(), x.size());
    plain_all_reduce(&local, result.data(), 1);
  };
  return compare(
      "sum", x.size(), [&] { result[0] = mpi::sum(context, x, MPI_COMM_WORLD); }, plain, result,
      true_sums<T>({std::reduce(units.begin(), units.end())}), table);
}

template <class T>
bool measure_arrays(Context& context, const std::vector<std::int64_t>& units, Table& table) {
  const std::vector<T> x = values_of<T>(units);
  std::vector<T> sums(x.size());
  return compare(
      "all_reduce of an array", x.size(),
      [&] { mpi::all_reduce(context, x, sums, MPI_COMM_WORLD); },
      [&] { plain_all_reduce(x.data(), sums.data(), x.size()); }, sums, true_sums<T>(units), table);
}

constexpr std::size_t dots = 30;

/// The all-reduce alone, of sums that are ready. They are rounded only to be checked.
template <class T>
bool measure_exchange(int rank, Table& table) {
  const std::vector<std::int64_t> units = draw_units(dots, rank);
  const std::vector<T> x = values_of<T>(units);
  std::vector<Accumulator<T>> local(dots);
  for (std::size_t i = 0; i < dots; ++i) local[i] += x[i];
  std::vector<Accumulator<T>> sums;
  std::vector<T> results(dots);
  const auto round = [&] {
    std::ranges::transform(sums, results.begin(), [](const auto& total) { return total.value(); });
    sums.clear();
  };
  return compare(
      "all_reduce of 30 sums", 0, [&] { mpi::all_reduce(sums = local, MPI_COMM_WORLD); },
      [&] { plain_all_reduce(x.data(), results.data(), dots); }, results, true_sums<T>(units),
      table, round);
}

/// With the work on each rank, and the roundings.
template <class T>
bool measure_dots(Context& context, std::size_t size, int rank, Table& table) {
  const std::vector<std::int64_t> units = draw_units(dots * size, rank);
  const std::vector<T> x = values_of<T>(units);
  const std::vector<T> ones(size, 1);
  std::vector<std::int64_t> totals(dots);
  for (std::size_t i = 0; i < units.size(); ++i) totals[i / size] += units[i];

  std::vector<T> results(dots);
  const auto exact = [&] {
    std::vector<Accumulator<T>> sums(dots);
    for (std::size_t i = 0; i < dots; ++i)
      sums[i].add_products(context, View(x.data() + i * size, size), ones);
    mpi::all_reduce(sums, MPI_COMM_WORLD);
    for (std::size_t i = 0; i < dots; ++i) results[i] = sums[i].value();
  };
  const auto plain = [&] {
    for (std::size_t i = 0; i < dots; ++i)
      results[i] = NativeLoop<T>::dot(x.data() + i * size, ones.data(), size);
    plain_all_reduce(MPI_IN_PLACE, results.data(), dots);
  };
  return compare("30 dots", size, exact, plain, results, true_sums<T>(totals), table);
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

  Table table{
      "Sum over " + std::to_string(ranks) + " ranks on " + words[0],
      std::string("Medians of the wall clock, on warm caches. A plain sum is ") +
          (cub ? "CUB's" : "an OpenMP SIMD loop") + ", then MPI_Allreduce.",
      {"work", "type", "n per rank", "exact (us)", "plain (us)", "ratio", "noise (%)", "check"}};
  bool right = true;
  const auto measure = [&]<class T>(T) {
    if (!cub) right &= measure_exchange<T>(rank, table);
    for (const std::size_t size : parse_sizes({words.begin() + 1, words.end()})) {
      const std::vector<std::int64_t> units = draw_units(size, rank);
      right &= measure_sum<T>(context, peer, units, table);
      if (cub) continue;
      right &= measure_dots<T>(context, size / 30, rank, table);
      right &= measure_arrays<T>(context, units, table);
    }
  };
  measure(float{});
  measure(double{});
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
