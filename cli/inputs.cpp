#include "cli/inputs.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include "io/error.hpp"

namespace truevec::cli {
namespace {

bool is_npy(const std::string& path) { return io::format_of(path) == io::Format::npy; }

bool is_table(const std::string& path) {
  return !is_npy(path) && io::format_of(path) != io::Format::raw;
}

io::Flag flag(bool given) { return given ? io::Flag::given : io::Flag::absent; }

/// The type is what --type says, else what a .npy input holds, else f32.
io::TextOptions text_options(const Job& job) {
  if (job.header && std::ranges::none_of(job.inputs, is_table)) {
    io::fail("--header is for .csv, .tsv and .txt files, and no input is one");
  }
  io::TextOptions options{
      .type = job.type.value_or(io::Type::f32),
      .type_flag = flag(job.type.has_value()),
      .header_flag = flag(job.header),
      .skip_nan_flag = job.command.has_axes() ? flag(job.options.skip_nan) : io::Flag::unavailable,
      .keeps_axes = !job.axes.empty() || job.command.matrices};
  if (const auto npy = std::ranges::find_if(job.inputs, is_npy); npy != job.inputs.end()) {
    if (!job.type) options.type = io::Reader(*npy, {}).info().type;
    options.type_flag = io::Flag::unavailable;
  }
  return options;
}

void check_shapes(const Job& job, const io::Reader& x, const io::Reader& y) {
  const io::Shape& first = x.info().shape;
  const io::Shape& second = y.info().shape;
  // Text does not tell a row from a column, but an axis must mean the same in both.
  const bool loose = (x.is_text() || y.is_text()) && job.axes.empty();
  if (loose ? io::squeezed(first) == io::squeezed(second) : first == second) return;
  io::fail("the inputs differ in shape: ", x.path(), " has ", io::describe(first), " values, and ",
           y.path(), " has ", io::describe(second));
}

void note(const std::string& text) { std::cerr << "truevec: note: " << text << '\n'; }

void compare_names(const io::Reader& x, const io::Reader& y) {
  const auto set_of = [](const io::Reader& file) {
    return std::multiset(file.names().begin(), file.names().end());
  };
  if (x.names() == y.names() || set_of(x) != set_of(y)) return;
  note(io::concat(x.path(), " and ", y.path(),
                  " name their columns in different orders, but columns are paired by place"));
}

}  // namespace

std::vector<io::Reader> open_inputs(const Job& job) {
  const io::TextOptions options = text_options(job);
  std::vector<io::Reader> files;
  for (const std::string& path : job.inputs) {
    const io::Type held = files.emplace_back(open_array(path, options)).info().type;
    if (held != options.type) {
      io::fail(path, " holds ", io::name(held), ", but ",
               job.type ? "--type is " : files.front().path() + " holds ", io::name(options.type),
               "; the element type of a .npy file is never converted");
    }
  }
  if (job.command.matrices) return files;
  check_shapes(job, files.front(), files.back());
  compare_names(files.front(), files.back());
  return files;
}

io::Reader open_array(const std::string& path, const io::TextOptions& options) {
  io::Reader reader(path, options);
  for (const std::string& text : reader.notes()) note(text);
  return reader;
}

}  // namespace truevec::cli
