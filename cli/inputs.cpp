#include "cli/inputs.hpp"

#include <algorithm>
#include <array>
#include <iostream>

#include "io/error.hpp"

namespace truevec::cli {
namespace {

bool is_npy(const std::string& path) { return io::format_of(path) == io::Format::npy; }

bool is_table(const std::string& path) {
  return !is_npy(path) && io::format_of(path) != io::Format::raw;
}

/// The type is what --type says, else what a .npy input holds, else f32.
io::TextOptions text_options(const Job& job) {
  if (job.header && std::ranges::none_of(job.inputs, is_table)) {
    io::fail("--header is for .csv, .tsv and .txt files, and no input is one");
  }
  const io::Flag header = job.header ? io::Flag::given : io::Flag::absent;
  const auto npy = std::ranges::find_if(job.inputs, is_npy);
  if (npy != job.inputs.end()) {
    return {job.type ? *job.type : io::Reader(*npy, {}).info().type, io::Flag::unavailable, header};
  }
  return {job.type.value_or(io::Type::f32), job.type ? io::Flag::given : io::Flag::absent, header};
}

void check_shapes(const io::Reader& x, const io::Reader& y) {
  const io::Shape& first = x.info().shape;
  const io::Shape& second = y.info().shape;
  // Text does not tell a row from a column.
  if (x.is_text() || y.is_text() ? io::squeezed(first) == io::squeezed(second) : first == second) {
    return;
  }
  io::fail("the inputs differ in shape: ", x.path(), " has ", io::describe(first), " values, and ",
           y.path(), " has ", io::describe(second));
}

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
  check_shapes(files.front(), files.back());
  return files;
}

bool needs_c_order(const Job& job) {
  if (job.operation.is_reduction()) return job.operation.is_index();
  return job.output ? !is_npy(*job.output) : !job.expected;
}

io::Order best_order(const std::vector<io::Reader>& files) {
  const io::ArrayInfo& x = files.front().info();
  if (x.order == files.back().info().order) return x.order;
  // One file must be read across its grain. Its runs are longest if pieces cut the longer axis.
  const bool has_pieces = io::count(x.shape) * io::size_of(x.type) > piece_bytes;
  return has_pieces && x.shape.back() > x.shape.front() ? io::Order::fortran : io::Order::c;
}

/// A reduction takes pieces in any order, so they are cut to suit the files alone.
io::Tiling cut(const Job& job, const std::vector<io::Reader>& files, const io::ArrayInfo& info) {
  const std::size_t limit = piece_bytes / io::size_of(info.type);
  if (!job.operation.is_reduction()) return {info.shape, info.order, limit};
  return {info.shape, std::array{files.front().info().order, files.back().info().order}, limit};
}

}  // namespace

Inputs::Inputs(const Job& job)
    : files(open_inputs(job)),
      info{files.front().info().type, files.front().info().shape,
           needs_c_order(job) ? io::Order::c : best_order(files)},
      tiling(cut(job, files, info)) {}

io::Reader open_array(const std::string& path, const io::TextOptions& options) {
  io::Reader reader(path, options);
  for (const std::string& note : reader.notes()) std::cerr << "truevec: note: " << note << '\n';
  return reader;
}

}  // namespace truevec::cli
