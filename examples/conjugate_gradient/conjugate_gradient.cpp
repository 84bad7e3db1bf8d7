// Solves Poisson's equation on a square grid by conjugate gradients, and prints a hash of the
// solution. Every exact backend and every number of ranks prints the same line.
//
//   mpirun -n 3 conjugate_gradient            each rank on the default backend
//   mpirun -n 3 conjugate_gradient cuda cpu   ranks take the named backends in turn

#include <array>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <truevec/mpi.hpp>
#include <vector>

namespace tv = truevec;

namespace {

constexpr int side = 40;
/// Each row has a zero at both ends, which is the boundary.
constexpr int width = side + 2;

/// One rank's rows of the grid.
class Strip {
 public:
  Strip(const char* backend, int rank, int ranks)
      : ctx(backend),
        first_row(side * rank / ranks),
        rows(side * (rank + 1) / ranks - first_row),
        previous_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        next_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        padded_(ctx, size() + 2 * width) {}

  [[nodiscard]] std::size_t size() const { return rows * width; }

  /// out = A x, where A takes four times each point, less its four neighbours.
  void apply(const tv::Buffer<double>& x, tv::Buffer<double>& out) {
    tv::copy(ctx, x, part(padded_, width, size()));
    pass_row(1, previous_, rows + 1, next_);
    pass_row(rows, next_, 0, previous_);

    tv::scale(ctx, 4, x, out);
    for (const int offset : {-width, -1, 1, width}) {
      tv::subtract(ctx, out, part(padded_, width + offset, size()), out);
    }
    for (const int column : {0, width - 1}) tv::fill(ctx, 0, part(out, column, rows, width));
  }

  tv::Context ctx;
  const int first_row;
  const int rows;

 private:
  static tv::View<double> part(tv::Buffer<double>& whole, int first, std::size_t count,
                               int stride = 1) {
    return {whole.data() + first, count, stride, whole.memory()};
  }

  /// Sends one row and receives another. From beyond the grid come zeros.
  void pass_row(int sent_row, int to, int received_row, int from) {
    std::array<double, width> sent{};
    std::array<double, width> received{};
    tv::copy(ctx, part(padded_, sent_row * width, width), sent);
    MPI_Sendrecv(sent.data(), width, MPI_DOUBLE, to, 0, received.data(), width, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    tv::copy(ctx, received, part(padded_, received_row * width, width));
  }

  int previous_;
  int next_;
  /// These rows, between the last row of the previous rank and the first of the next.
  tv::Buffer<double> padded_;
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
      values[row * width + column] = point * point % 1009 / 1009.0;
    }
  }
  return values;
}

/// FNV-1a over the bytes of the whole grid, on rank 0.
std::uint64_t hash(Strip& strip, const tv::Buffer<double>& x) {
  std::vector<double> grid(side * width);
  tv::copy(strip.ctx, x, tv::View<double>(&grid[strip.first_row * width], x.size()));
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
