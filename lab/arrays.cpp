#include "lab/arrays.hpp"

#include <climits>
#include <memory>
#include <optional>

#include "io/error.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"
#include "lab/arguments.hpp"
#include "lab/events.hpp"

namespace truevec::lab {
namespace {

io::Type element_type(const char* type) {
  const std::string name = io::lower_case(type != nullptr ? type : "");
  if (name == "real") return io::Type::f32;
  if (name == "integer") return io::Type::i32;
  io::fail(name == "text" ? "text datasets are not supported" : "unknown type " + io::excerpt(name),
           "; import \"Real\" or \"Integer\" values");
}

void* load(const char* path, int* rows, int* columns, const char* type_name) {
  const io::Type type = element_type(type_name);
  // To libwb, a .txt file is characters.
  if (path != nullptr && io::known_format(path) == io::Format::txt) {
    io::fail(path, ": text datasets are not supported; name a table of numbers .csv");
  }
  const io::Reader file(path != nullptr ? path : "", {type});
  if (file.info().type != type) {
    io::fail(path, " holds ", io::name(file.info().type), ", but the lab takes ", io::name(type));
  }
  const Extent extent = extent_of(file.info().shape);
  const std::size_t count = extent.rows * extent.columns;
  if (std::max({extent.rows, extent.columns, count}) > INT_MAX) {
    io::fail(path, " has more values than a lab's int can count");
  }

  std::unique_ptr<void, void (*)(void*)> values(
      std::malloc(std::max<std::size_t>(count * io::size_of(type), 1)), std::free);
  if (!values) io::fail(path, ": too large for memory");
  file.read(io::whole(file.info().shape), io::Order::c, values.get());
  if (rows != nullptr) *rows = static_cast<int>(extent.rows);
  if (columns != nullptr) *columns = static_cast<int>(extent.columns);
  return values.release();
}

/// The add templates read both inputs' lengths into one variable, and would overrun the shorter
/// input. A loop or a helper that reuses a variable does so from one line, and is left alone.
void check_shared_length(Site site, const char* path, const int* length) {
  struct First {
    const int* variable;
    int length;
    int line;
  };
  thread_local std::optional<First> first;

  const std::vector<std::string>& inputs = named_inputs();
  if (inputs.size() != 2 || length == nullptr) return;
  if (path == inputs[0]) {
    first = {length, *length, site.line};
  } else if (path == inputs[1] && first && first->variable == length && first->line != site.line &&
             first->length != *length) {
    io::fail("the inputs differ in length: ", inputs[0], " has ", first->length, " values, and ",
             path, " has ", *length);
  }
}

void save(const char* path, io::Type type, const void* values, int rows, int columns) {
  or_exit([&] {
    io::write_array(path != nullptr ? path : "", {type, checked_shape(values, rows, columns)},
                    values, io::Digits::six_decimals);
  });
}

}  // namespace

Extent extent_of(const io::Shape& shape) {
  const io::Shape axes = io::squeezed(shape);
  if (axes.size() > 2) io::fail("labs take vectors and matrices, not ", io::describe(shape));
  return {axes.empty() ? 1 : axes[0], axes.size() < 2 ? 1 : axes[1]};
}

io::Shape checked_shape(const void* values, int rows, int columns) {
  if (rows < 0 || columns < 0) io::fail("an array cannot be ", rows, " x ", columns);
  if (values == nullptr && rows != 0 && columns != 0) io::fail("the array is a null pointer");
  io::Shape shape{static_cast<std::size_t>(rows)};
  if (columns != 1) shape.push_back(columns);
  return shape;
}

void* import_array(Site site, const char* path, int* rows, const char* type) {
  void* const values = import_array(site, path, rows, nullptr, type);
  or_exit([&] { check_shared_length(site, path, rows); });
  return values;
}

void* import_array(Site /*site*/, const char* path, int* rows, int* columns, const char* type) {
  return or_exit([&] { return load(path, rows, columns, type); });
}

int import_flag(const char* path) {
  return or_exit([&] {
    const io::TextArray flag =
        io::parse_text(io::InputFile(path).read_all(), io::Format::csv, {io::Type::i32}, path);
    if (io::count(flag.shape) != 1) io::fail(path, ": a flag file holds one integer and no more");
    return std::get<std::vector<int>>(flag.values).front();
  });
}

void export_array(const char* path, const float* values, int rows, int columns) {
  save(path, io::Type::f32, values, rows, columns);
}

void export_array(const char* path, const int* values, int rows, int columns) {
  save(path, io::Type::i32, values, rows, columns);
}

void export_array(const char* path, const unsigned char* values, int rows, int columns) {
  const std::size_t count =
      or_exit([&] { return io::count(checked_shape(values, rows, columns)); });
  export_array(path, std::vector<int>(values, values + count).data(), rows, columns);
}

}  // namespace truevec::lab
