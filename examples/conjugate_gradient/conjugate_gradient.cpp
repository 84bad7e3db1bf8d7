// Solves Poisson's equation on a square grid by conjugate gradients, and prints a hash of the
// solution. Every exact backend and every number of ranks prints the same line.
//
//   mpirun -n 3 conjugate_gradient            each rank on the default backend
//   mpirun -n 3 conjugate_gradient cuda cpu   ranks take the named backends in turn

#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <truevec/mpi.hpp>
#include <vector>

namespace tv = truevec;

namespace {

constexpr int side = 40;

/// One rank's rows of the matrix, whose columns are the rank's own points and then its ghosts: the
/// last grid row of the previous rank, and the first of the next. So the order of a row's entries
/// depends on the partition, which an exact product cannot notice.
struct Rows {
  Rows(int first_row, int rows) {
    const int owned = rows * side;
    for (int point = 0; point < owned; ++point) {
      const int row = first_row + point / side;
      const int column = point % side;
      std::map<int, double> entries{{point, 4}};
      if (column > 0) entries[point - 1] = -1;
      if (column + 1 < side) entries[point + 1] = -1;
      if (row > 0) entries[point >= side ? point - side : owned + column] = -1;
      if (row + 1 < side) entries[point + side < owned ? point + side : owned + side + column] = -1;
      for (const auto& [index, value] : entries) {
        columns.push_back(index);
        values.push_back(value);
      }
      offsets.push_back(static_cast<int>(columns.size()));
    }
  }

  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
};

/// One rank's rows of the grid.
class Strip {
 public:
  Strip(const char* backend, int rank, int ranks)
      : ctx(backend),
        first_row(side * rank / ranks),
        rows(side * (rank + 1) / ranks - first_row),
        previous_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        next_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        matrix_(first_row, rows),
        offsets_(tv::upload(ctx, matrix_.offsets)),
        columns_(tv::upload(ctx, matrix_.columns)),
        values_(tv::upload(ctx, matrix_.values)),
        with_ghosts_(ctx, size() + 2 * side) {}

  [[nodiscard]] std::size_t size() const { return rows * side; }

  /// out = A x, where A takes four times each point, less its four neighbours.
  void apply(const tv::Buffer<double>& x, tv::Buffer<double>& out) {
    tv::copy(ctx, x, part(0, rows));
    pass_row(0, previous_, rows + 1, next_);
    pass_row(rows - 1, next_, rows, previous_);
    tv::matmul(ctx, tv::Csr{offsets_, columns_, values_, (rows + 2) * side}, with_ghosts_, out);
  }

  tv::Context ctx;
  const int first_row;
  const int rows;

 private:
  tv::View<double> part(int row, std::size_t count) {
    return {with_ghosts_.data() + row * side, count * side, 1, with_ghosts_.memory()};
  }

  /// Sends one grid row and receives another.
  void pass_row(int sent_row, int to, int received_row, int from) {
    std::array<double, side> sent{};
    std::array<double, side> received{};
    tv::copy(ctx, part(sent_row, 1), sent);
    MPI_Sendrecv(sent.data(), side, MPI_DOUBLE, to, 0, received.data(), side, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    tv::copy(ctx, received, part(received_row, 1));
  }

  int previous_;
  int next_;
  Rows matrix_;
  tv::Buffer<int> offsets_;
  tv::Buffer<int> columns_;
  tv::Buffer<double> values_;
  tv::Buffer<double> with_ghosts_;
};

/// Solves A x = b, and returns the number of iterations.
int solve(Strip& strip, const tv::Buffer<double>& b, tv::Buffer<double>& x) {
  tv::Context& ctx = strip.ctx;
  tv::Buffer<double> r = tv::upload(ctx, b);
  tv::Buffer<double> p = tv::upload(ctx, b);
  tv::Buffer<double> ap(ctx, b.size());
  tv::fill(ctx, 0, x);

  double rr = tv::mpi::dot(ctx, r, r, MPI_COMM_WORLD);
  const double goal = rr * 1e-24;
  int iterations = 0;
  for (; rr > goal && iterations < side * side; ++iterations) {
    strip.apply(p, ap);
    const double alpha = rr / tv::mpi::dot(ctx, p, ap, MPI_COMM_WORLD);
    tv::axpby(ctx, alpha, p, 1, x, x);
    tv::axpby(ctx, -alpha, ap, 1, r, r);
    const double next_rr = tv::mpi::dot(ctx, r, r, MPI_COMM_WORLD);
    tv::axpby(ctx, next_rr / rr, p, 1, r, p);
    rr = next_rr;
  }
  return iterations;
}

/// A rough surface, from which the right-hand side is made so that the answer is known.
std::vector<double> known_solution(const Strip& strip) {
  std::vector<double> values(strip.size());
  for (int row = 0; row < strip.rows; ++row) {
    for (int column = 1; column <= side; ++column) {
      const int point = (strip.first_row + row) * side + column;
      values[row * side + column - 1] = point * point % 1009 / 1009.0;
    }
  }
  return values;
}

/// FNV-1a over the bytes of the whole grid, on rank 0.
std::uint64_t hash(Strip& strip, const tv::Buffer<double>& x) {
  std::vector<double> grid(side * side);
  tv::copy(strip.ctx, x, tv::View<double>(&grid[strip.first_row * side], x.size()));
  // Each rank's grid is zero outside its own rows.
  std::vector<unsigned char> bytes(grid.size() * sizeof(double));
  MPI_Reduce(grid.data(), bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, MPI_BOR, 0,
             MPI_COMM_WORLD);
  std::uint64_t value = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) value = (value ^ byte) * 0x100000001b3;
  return value;
}

bool run(const char* backend, int rank, int ranks) {
  if (ranks > side) throw std::invalid_argument("there are more ranks than rows");
  Strip strip(backend, rank, ranks);
  const tv::Buffer<double> known = tv::upload(strip.ctx, known_solution(strip));
  tv::Buffer<double> b(strip.ctx, strip.size());
  tv::Buffer<double> x(strip.ctx, strip.size());
  strip.apply(known, b);

  const int iterations = solve(strip, b, x);
  const double error = tv::mpi::distance(strip.ctx, x, known, MPI_COMM_WORLD);
  const unsigned long long digest = hash(strip, x);
  if (rank == 0)
    std::printf("iterations %d, error %.3e, hash %016llx\n", iterations, error, digest);
  return error < 1e-8;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const bool solved = run(argc > 1 ? argv[1 + rank % (argc - 1)] : "", rank, ranks);
    MPI_Finalize();
    return solved ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "conjugate_gradient: %s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 2);
  }
}
