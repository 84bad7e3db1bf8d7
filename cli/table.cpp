#include "cli/table.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cli/pieces.hpp"

namespace truevec::cli {
namespace {

using Indices = std::vector<std::int64_t>;

/// The windows that lie within one group, once the rows are in `order`.
struct GroupWindows {
  GroupWindows(const io::Keys& keys, std::int64_t length) : order(keys.rows.size()) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return keys.rows[row]; });
    for (std::int64_t begin = 0; begin <= std::ssize(order) - length; ++begin) {
      const std::int64_t group = keys.rows[order[begin]];
      if (group < 0 || group != keys.rows[order[begin + length - 1]]) continue;
      begins.push_back(begin);
      ends.push_back(begin + length);
      groups.push_back(group);
    }
  }

  Indices order;
  Indices begins;
  Indices ends;
  Indices groups;
};

/// A matrix in C order, or some of its columns.
struct Matrix {
  void* data;
  std::int64_t extents[2];
  std::int64_t strides[2];

  [[nodiscard]] detail::RawArray array() const { return {data, extents, strides}; }
};

std::vector<Word> read_rows(const io::Reader& table, const Indices* order) {
  const auto& [type, shape, stored] = table.info();
  std::vector<Word> values(words_for(io::count(shape), type));
  table.read(io::whole(shape), stored, values.data());
  if (order == nullptr) return values;
  std::vector<Word> sorted(values.size());
  const std::size_t row_bytes = shape[1] * io::size_of(type);
  for (std::size_t row = 0; row < order->size(); ++row) {
    std::memcpy(reinterpret_cast<std::byte*>(sorted.data()) + row * row_bytes,
                reinterpret_cast<std::byte*>(values.data()) + (*order)[row] * row_bytes, row_bytes);
  }
  return sorted;
}

Output output_of(const Job& job, const io::Reader& table, const GroupWindows* windows) {
  const io::ArrayInfo& input = table.info();
  const std::size_t columns = input.shape[1] - (job.text.partner ? 1 : 0);
  Output output{{job.command.operation.result_type(input.type), {input.shape[0], columns}},
                table.names(),
                table.keys()};
  if (!output.names.empty()) output.names.resize(columns);
  if (job.command.running) return output;

  std::size_t& rows = output.result.shape[0];
  if (windows != nullptr) {
    output.keys.rows = windows->groups;
    rows = windows->groups.size();
  } else if (job.window) {
    rows -= std::min<std::size_t>(rows, *job.window - 1);
  } else if (!job.text.keys.empty()) {
    rows = output.keys.groups.size();
    output.keys.rows.resize(rows);
    std::iota(output.keys.rows.begin(), output.keys.rows.end(), 0);
  } else {
    output.result.shape = {columns};
    output.gives_number = columns == 1;
  }
  if (output.result.shape[0] == 0) {
    io::fail(table.path(), ": no ", job.text.keys.empty() ? "column" : "group", " has the ",
             job.window.value_or(1), " rows of a window");
  }
  return output;
}

}  // namespace

bool run_on_table(const Job& job, const io::Reader& table, Stats& stats) {
  const detail::Operation& operation = job.command.operation;
  const io::Type type = table.info().type;
  check_type(job, type);
  const bool by_keys = !job.text.keys.empty();
  std::optional<GroupWindows> windows;
  if (by_keys && job.window) windows.emplace(table.keys(), *job.window);
  const Output output = output_of(job, table, windows ? &*windows : nullptr);
  std::vector<Word> values = read_rows(table, windows ? &windows->order : nullptr);
  stats.finished(Stats::read);
  Context context(job.backend, {.pipeline_streams = job.streams});
  stats.finished(Stats::start);
  Result result(job, output);
  stats.finished(Stats::write);

  const auto rows = static_cast<std::int64_t>(table.info().shape[0]);
  const auto width = static_cast<std::int64_t>(table.info().shape[1]);
  const auto columns = static_cast<std::int64_t>(output.result.shape.back());
  const std::size_t count = io::count(output.result.shape);
  std::vector<Word> results(words_for(count, output.result.type));
  const Matrix x{values.data(), {rows, columns}, {width, 1}};
  const Matrix partner{
      reinterpret_cast<std::byte*>(values.data()) + (width - 1) * io::size_of(type),
      {rows, columns},
      {width, 0}};
  const Matrix out{
      results.data(), {static_cast<std::int64_t>(count) / columns, columns}, {columns, 1}};
  const Axes down(0);
  const detail::RawGrouping grouping = windows
                                           ? raw_grouping(Windows(windows->begins, windows->ends))
                                       : job.window ? raw_grouping(Windows(*job.window))
                                       : by_keys    ? raw_grouping(Keys(table.keys().rows))
                                                    : raw_grouping(down);
  if (job.command.running) {
    run(context, detail::ScanCall{type, output.result.type, x.array(), out.array(), 0, nullptr,
                                  grouping, job.options.skip_nan});
  } else {
    run(context, detail::ReduceCall{operation.op, type, output.result.type, x.array(),
                                    partner.array(), out.array(), grouping, job.options});
  }
  if (windows && operation.is_index()) {
    for (Word& row : results) row = row < 0 ? row : windows->order[row];
  }
  stats.finished(Stats::compute);

  result.take(io::whole(output.result.shape), results.data());
  const bool correct = result.finish();
  stats.finished(Stats::write);
  if (job.stats) stats.print(context, io::count(table.info().shape));
  return correct;
}

}  // namespace truevec::cli
