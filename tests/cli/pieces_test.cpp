// Jobs in pieces of a few elements give what one call of the library gives on the whole array.
// They run in this process, since the program's pieces take files of many megabytes.

#include <cmath>
#include <numeric>
#include <random>

#include "cli/job.hpp"
#include "io/error.hpp"
#include "io/shape.hpp"
#include "tests/cli/on_backend.hpp"
#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::tests {
namespace {

using detail::PerAxis;
using io::Order;
using io::Type;

/// The bytes of an array, in C order.
struct Array {
  Type type;
  io::Shape shape;
  std::string bytes;

  [[nodiscard]] std::string file(Order order) const {
    std::string lengths;
    for (const std::size_t length : shape) {
      lengths += io::concat(lengths.empty() ? "" : ", ", length, shape.size() == 1 ? "," : "");
    }
    std::string file =
        npy_start(io::concat('<', detail::facts(type).npy_code), lengths, order == Order::fortran);
    const std::size_t size = io::size_of(type);
    for (std::size_t at = 0; at < io::count(shape); ++at) {
      file.append(bytes, io::position_of(io::indices_of(at, shape, order), shape, Order::c) * size,
                  size);
    }
    return file;
  }
};

cli::Command command_named(std::string_view name) {
  return *std::ranges::find(cli::commands(), name, &cli::Command::name);
}

class Pieces : public OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (!GetParam().exact) GTEST_SKIP() << "its results depend on how an array is cut";
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// Few distinct values, for ties, and far apart, so that a rounded total would show.
  Array random_array(Type type, const io::Shape& shape) {
    const std::size_t oddities = below(3) == 0 ? 12 : 0;
    return io::with_type(type, [&]<class T>(T) {
      std::vector<T> values(io::count(shape));
      for (T& value : values) {
        const int small = static_cast<int>(below(7)) - 3;
        if constexpr (std::is_integral_v<T>) {
          value = below(4) == 0 ? std::numeric_limits<T>::max() / 3 * small : small;
        } else {
          const int top = std::numeric_limits<T>::max_exponent - 2;
          const int exponent = std::array{0, 0, 0, -top, top / 4, top}[below(6)];
          const std::size_t odd = below(400);
          value = static_cast<T>(odd >= oddities ? std::ldexp(small, exponent)
                                 : odd > 1       ? NAN
                                                 : std::copysign(INFINITY, small));
        }
      }
      return Array{type, shape, bytes_of(values)};
    });
  }

  cli::Job random_job(const cli::Command& command, std::size_t rank) {
    cli::Job job;
    job.command = command;
    job.backend = GetParam().backend;
    job.piece_bytes = std::size_t{32} << below(7);
    job.options = {command.has_ddof() ? static_cast<double>(below(2)) : 0, below(3) == 0};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (below(2) == 0) job.axes.push_back(static_cast<std::int64_t>(axis - below(2) * rank));
    }
    std::ranges::shuffle(job.axes, random_);
    if (command.running && job.axes.size() > 1) job.axes.resize(1);
    return job;
  }

  static Array in_one_call(Context& context, const cli::Job& job, std::vector<Array> inputs) {
    Array& x = inputs.front();
    Array out{job.command.operation.result_type(x.type), {}, {}};
    const auto rank = std::ssize(x.shape);
    for (std::int64_t axis = 0; axis < rank && !job.axes.empty(); ++axis) {
      const auto named = [&](std::int64_t given) { return given == axis || given + rank == axis; };
      if (job.command.running || std::ranges::none_of(job.axes, named)) {
        out.shape.push_back(x.shape[axis]);
      }
    }
    if (out.shape.empty()) out.shape = {job.command.running ? io::count(x.shape) : 1};
    out.bytes.resize(io::count(out.shape) * io::size_of(out.type));

    const PerAxis shape(x.shape), strides = shape.c_order();
    const PerAxis out_shape(out.shape), out_strides = out_shape.c_order();
    const detail::RawArray first{x.bytes.data(), shape.numbers(), strides.numbers()};
    const detail::RawArray last{inputs.back().bytes.data(), shape.numbers(), strides.numbers()};
    const detail::RawArray result{out.bytes.data(), out_shape.numbers(), out_strides.numbers()};
    if (!job.command.running) {
      const auto by = job.axes.empty() ? detail::By::everything : detail::By::axes;
      run(context, detail::ReduceCall{job.command.operation.op,
                                      x.type,
                                      out.type,
                                      first,
                                      last,
                                      result,
                                      {by, job.axes},
                                      job.options});
      return out;
    }
    if (job.options.skip_nan) {
      io::with_type(x.type, [&]<class T>(T) {
        for (T& value : std::span(static_cast<T*>(first.data), io::count(x.shape))) {
          if (std::isnan(static_cast<double>(value))) value = T{};
        }
      });
    }
    const auto axis = job.axes.empty() ? std::nullopt : std::optional(job.axes[0]);
    run(context, detail::ScanCall{x.type, out.type, first, result, axis});
    return out;
  }

  void check_random_jobs(const cli::Command& command, int trials) {
    Context context(GetParam().backend);
    for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
      io::Shape shape(below(5));
      for (std::size_t& length : shape)
        length = 1 + below(std::array{0, 90, 20, 7, 4}[shape.size()]);
      if (!shape.empty() && !command.operation.is_extreme() && below(20) == 0) shape[0] = 0;
      Type type = std::array{Type::f32, Type::f64, Type::f16, Type::i32, Type::i64}[below(5)];
      if (!command.operation.takes(type)) type = Type::f64;

      cli::Job job = random_job(command, shape.size());
      job.output = "out.npy";
      std::vector<Array> inputs;
      for (int i = 0; i < command.operation.inputs; ++i) {
        inputs.push_back(random_array(type, shape));
        job.inputs.push_back(io::concat(i, ".npy"));
        save(job.inputs.back(), inputs.back().file(below(2) == 0 ? Order::c : Order::fortran));
      }
      Array expected;
      try {
        expected = in_one_call(context, job, inputs);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::overflow);
        EXPECT_EQ(error_of([&] { cli::run(job); }), error.what());
        continue;
      }
      cli::run(job);
      const std::string written = load("out.npy");
      EXPECT_TRUE(written == expected.file(Order::c) || written == expected.file(Order::fortran))
          << command.name << ", trial " << trial << ": " << io::describe(shape) << ' '
          << io::name(type) << ", axes " << testing::PrintToString(job.axes) << ", pieces of "
          << job.piece_bytes;
    }
  }

  /// The text of the prefix sums of a column, taken in pieces of 32 bytes.
  static std::string cumsum(const std::string& column, Type type) {
    save("x.csv", column);
    cli::Job job;
    job.command = command_named("cumsum");
    job.inputs = {"x.csv"};
    job.output = "out.csv";
    job.type = type;
    job.backend = GetParam().backend;
    job.piece_bytes = 32;
    cli::run(job);
    return load("out.csv");
  }

 private:
  std::mt19937_64 random_{1};
};

INSTANTIATE_TEST_SUITE_P(Cli, Pieces, testing::ValuesIn(backends()), backend_name);

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_P(Pieces, OfAReductionMergeExactly) {
  for (const cli::Command& command : cli::commands()) {
    if (command.has_axes() && !command.running) check_random_jobs(command, GetParam().gpu ? 4 : 30);
  }
}

TEST_P(Pieces, OfPrefixSumsContinueExactly) {
  check_random_jobs(command_named("cumsum"), GetParam().gpu ? 30 : 200);
}

TEST_P(Pieces, CarryEveryBitOfATotal) {
  EXPECT_EQ(cumsum("1e300\n1e100\n1\n5e-324\n-1e300\n-1e100\n-1\n", Type::f64),
            "1e+300\n1e+300\n1e+300\n1e+300\n1e+100\n1\n5e-324\n");
}

TEST_P(Pieces, CarryATotalBeyondTheTypesRange) {
  const std::string greatest = "3.4028235e+38\n";
  EXPECT_EQ(cumsum(repeated(greatest, 200) + repeated('-' + greatest, 200), Type::f32),
            greatest + repeated("inf\n", 397) + greatest + "0\n");
  EXPECT_EQ(cumsum("inf\n" + repeated(greatest, 80), Type::f32), repeated("inf\n", 81));
}

TEST_P(Pieces, OutOfSequenceAreWrittenAndCheckedRowByRow) {
  save("x.npy", Array{Type::i32, {9, 7}, bytes_of(std::vector(63, 1))}.file(Order::fortran));
  std::string rows;
  for (int row = 1; row <= 9; ++row)
    rows += repeated(io::concat(row, ' '), 6) + io::concat(row, '\n');
  save("e.txt", rows);
  cli::Job job;
  job.command = command_named("cumsum");
  job.inputs = {"x.npy"};
  job.output = "out.txt";
  job.expected = "e.txt";
  job.axes = {0};
  job.backend = GetParam().backend;
  job.piece_bytes = 128;
  testing::internal::CaptureStdout();
  EXPECT_TRUE(cli::run(job));
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "Largest difference: 0\nThe solution is correct\n");
  EXPECT_EQ(load("out.txt"), rows);
}

}  // namespace
}  // namespace truevec::tests
