#include "cli/inputs.hpp"

#include <algorithm>
#include <iostream>

#include "io/error.hpp"

namespace truevec::cli {
namespace {

bool is_npy(const std::string& path) { return io::format_of(path) == io::Format::npy; }

/// What --type says, else what a .npy input holds, else f32.
io::Type element_type(const Job& job) {
  if (job.type) return *job.type;
  const auto npy = std::ranges::find_if(job.inputs, is_npy);
  return npy == job.inputs.end() ? io::Type::f32 : io::Reader(*npy, {}).layout().type;
}

void check_shapes(const io::Reader& x, const io::Reader& y) {
  const io::Shape& first = x.layout().shape;
  const io::Shape& second = y.layout().shape;
  // Text does not tell a row from a column.
  if (x.is_text() || y.is_text() ? io::squeezed(first) == io::squeezed(second) : first == second) {
    return;
  }
  io::fail("the inputs differ in shape: ", x.path(), " has ", io::describe(first), " values, and ",
           y.path(), " has ", io::describe(second));
}

bool needs_c_order(const Job& job) {
  if (job.operation == Operation::add) return job.output ? !is_npy(*job.output) : !job.expected;
  return job.operation == Operation::argmin || job.operation == Operation::argmax;
}

io::Order best_order(const std::vector<io::Reader>& files) {
  const io::Layout& x = files.front().layout();
  if (x.order == files.back().layout().order) return x.order;
  // One file must be read across its grain. Its runs are longest if pieces cut the longer axis.
  const bool has_pieces = io::count(x.shape) * io::size_of(x.type) > piece_bytes;
  return has_pieces && x.shape.back() > x.shape.front() ? io::Order::fortran : io::Order::c;
}

}  // namespace

Inputs::Inputs(const Job& job) {
  const io::Type type = element_type(job);
  for (const std::string& path : job.inputs) {
    const io::Type held = files.emplace_back(open_array(path, type)).layout().type;
    if (held != type) {
      io::fail(path, " holds ", io::name(held), ", but ",
               job.type ? "--type is " : files.front().path() + " holds ", io::name(type),
               "; the element type of a .npy file is never converted");
    }
  }
  check_shapes(files.front(), files.back());
  layout = {type, files.front().layout().shape,
            needs_c_order(job) ? io::Order::c : best_order(files)};
}

io::Reader open_array(const std::string& path, io::Type text_type) {
  io::Reader reader(path, text_type);
  if (!reader.note().empty()) std::cerr << "truevec: note: " << reader.note() << '\n';
  return reader;
}

}  // namespace truevec::cli
