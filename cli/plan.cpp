#include "cli/plan.hpp"

#include <algorithm>

#include "cli/matmul.hpp"
#include "io/error.hpp"

namespace truevec::cli {
namespace {

std::vector<bool> chosen_axes(const Job& job, const io::Shape& shape) {
  const auto refuse = [&](const auto&... cause) {
    io::fail(job.inputs.front(), " has the shape ", io::describe(shape), ", ", cause...);
  };
  if (job.command.running && job.axes.size() > 1) {
    refuse("and ", job.command.name, " runs along one --axis, not ", job.axes.size());
  }
  const auto rank = std::ssize(shape);
  std::vector<bool> along(shape.size(), job.axes.empty() && job.command.has_axes());
  for (const std::int64_t axis : job.axes) {
    if (rank == 0) refuse("and so no axis ", axis);
    if (axis < -rank || axis >= rank) {
      refuse("so --axis must be from ", -rank, " to ", rank - 1, ", not ", axis);
    }
    const std::int64_t number = axis < 0 ? axis + rank : axis;
    if (along[number]) refuse("and --axis names its axis ", number, " twice");
    along[number] = true;
  }
  return along;
}

io::Order best_order(const Job& job, const std::vector<io::Reader>& files) {
  const io::ArrayInfo& x = files.front().info();
  if (x.order == files.back().info().order) return x.order;
  // One file must be read across its grain. Its runs are longest if pieces cut the longer axis.
  const bool has_pieces = io::count(x.shape) * io::size_of(x.type) > job.piece_bytes;
  return has_pieces && x.shape.back() > x.shape.front() ? io::Order::fortran : io::Order::c;
}

bool writes_text(const Job& job) {
  return job.output ? io::format_of(*job.output) != io::Format::npy : !job.expected;
}

/// The other axes of an empty array may be of any length, though no file holds anything for them.
void check_size(const std::vector<io::Reader>& files, const io::Shape& result) {
  constexpr std::size_t most_from_nothing = std::size_t{1} << 24;
  for (const io::Reader& file : files) {
    if (io::count(file.info().shape) > 0 ||
        io::checked_count(result).value_or(SIZE_MAX) <= most_from_nothing)
      continue;
    io::fail(file.path(), " is empty, but its shape ", io::describe(file.info().shape),
             " gives a result of ", io::describe(result),
             " values; the limit for an empty input is ", most_from_nothing);
  }
}

std::vector<std::string> result_names(const Job& job, const std::vector<io::Reader>& files,
                                      const std::vector<bool>& along) {
  const std::vector<std::string>& x = files.front().names();
  const std::vector<std::string>& y = files.back().names();
  if (job.command.matrices) return y;
  const bool keeps_columns = !job.command.has_axes() || along == std::vector{true, false} ||
                             (job.command.running && (!job.axes.empty() || x.size() == 1));
  if (!keeps_columns || (!x.empty() && !y.empty() && x != y)) return {};
  return x.empty() ? y : x;
}

}  // namespace

void check_type(const Job& job, io::Type type) {
  if (job.command.operation.takes(type)) return;
  io::fail(commands_that([&](const Command& command) { return !command.operation.takes(type); }),
           " need a real element type, not ", io::name(type));
}

Plan::Plan(const Job& job, const std::vector<io::Reader>& files)
    : Output{files.front().info(), {}}, input(result), along(chosen_axes(job, input.shape)) {
  names = result_names(job, files, along);
  const Command& command = job.command;
  check_type(job, input.type);
  if (command.matrices) {
    result = {command.operation.result_type(input.type), matmul_shape(files)};
    gives_number = result.shape.empty();
    if (gives_number) result.shape = {1};
    check_size(files, result.shape);
    return;
  }
  const io::Shape reduced = io::select(input.shape, along, true);
  if (command.operation.is_extreme() && io::checked_count(reduced) == 0) {
    io::fail(
        job.inputs.front(), ": the array is empty",
        job.axes.empty() ? "" : " along --axis (its shape is " + io::describe(input.shape) + ")",
        ", so it has no least or greatest value");
  }

  if (command.has_axes()) result.type = command.operation.result_type(input.type);
  if (command.running) {
    if (job.axes.empty()) result.shape = {io::count(input.shape)};
  } else if (command.has_axes()) {
    result.shape = io::select(input.shape, along, false);
    gives_number = result.shape.empty();
    if (gives_number) result.shape = {1};
  }
  check_size(files, result.shape);
  if (!io::checked_count(reduced)) {
    io::fail(job.inputs.front(), ": the axes of its shape ", io::describe(input.shape),
             " are too long to take apart");
  }

  // Indices and prefixes count row by row, and text is written that way.
  const bool counts = command.operation.is_index() || command.running;
  const bool by_rows = (counts && io::squeezed(reduced).size() > 1) ||
                       (writes_text(job) && io::squeezed(result.shape).size() > 1);
  input.order = by_rows ? io::Order::c : best_order(job, files);
  result.order = result.shape.size() > 1 ? input.order : io::Order::c;
}

}  // namespace truevec::cli
