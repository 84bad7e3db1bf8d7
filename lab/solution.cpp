#include "lab/solution.hpp"

#include <optional>

#include "io/comparison.hpp"
#include "io/error.hpp"
#include "io/writer.hpp"
#include "lab/arrays.hpp"
#include "lab/events.hpp"

namespace truevec::lab {
namespace {

/// The values of an integer kind of result. Nothing for the real kinds.
std::optional<std::vector<int>> as_integers(const std::string& kind, const void* values,
                                            std::size_t count) {
  if (kind == "vector" || kind == "matrix") return std::nullopt;
  if (kind == "histogram") {
    const auto* const bytes = static_cast<const unsigned char*>(values);
    return std::vector<int>(bytes, bytes + count);
  }
  if (kind != "integral_vector" && kind != "integral_vector/sorted") {
    io::fail(kind == "image" ? "images are not supported" : "unknown kind " + io::excerpt(kind),
             "; -t takes vector, matrix, integral_vector, integral_vector/sorted or histogram");
  }
  std::vector<int> integers(count);
  std::copy_n(static_cast<const int*>(values), count, integers.begin());
  if (kind.ends_with("sorted")) std::ranges::sort(integers);
  return integers;
}

std::string compare(const char* path, const io::ArrayInfo& info, const void* values) {
  if (access(path, F_OK) != 0) io::fail("The file ", path, " does not exist.");
  const io::Reader expected(path, {info.type});
  io::Comparison comparison(expected, info, io::lab_tolerance);
  if (!comparison.shapes_match()) {
    const bool same_rows = extent_of(expected.info().shape).rows == extent_of(info.shape).rows;
    return io::concat("The number of ", same_rows ? "columns" : "rows",
                      " in the solution did not match that of the expected results.");
  }

  comparison.compare(io::whole(info.shape), values);
  const auto& first = comparison.first();
  if (!first) return {};
  const auto six_digits = [&](const std::string& number) {
    double value = 0;
    io::parse_number(number, value);
    return info.type == io::Type::f32 ? io::concat(value) : number;
  };
  const io::Indices& at = first->indices;
  return io::concat("The solution did not match the expected results at ",
                    at.size() == 2 ? io::concat("column ", at[1], " and ") : "", "row ", at[0],
                    ". Expecting ", six_digits(first->expected), " but got ",
                    six_digits(first->actual), '.');
}

}  // namespace

std::string find_fault(const Arguments& arguments, const void* values, int rows, int columns) {
  const io::Shape shape = checked_shape(values, rows, columns);
  const auto integers = as_integers(io::lower_case(arguments.kind), values, io::count(shape));
  const io::ArrayInfo info{integers ? io::Type::i32 : io::Type::f32, shape};
  if (integers) values = integers->data();

  // First, in case -o names the expected file.
  std::string fault = arguments.expected ? compare(arguments.expected, info, values) : "";
  if (arguments.output) io::write_array(arguments.output, info, values, io::Digits::six_decimals);
  return fault;
}

bool solution(const Arguments& arguments, const void* values, int rows, int columns) {
  std::string fault = "Checking a solution takes -e with the expected file, and -t with its kind.";
  try {
    if (arguments.expected && arguments.kind) fault = find_fault(arguments, values, rows, columns);
  } catch (const std::exception& failure) {
    fault = failure.what();
  }
  print_verdict(fault);
  return fault.empty();
}

}  // namespace truevec::lab
