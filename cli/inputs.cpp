#include "cli/inputs.hpp"

#include <algorithm>
#include <set>

#include "io/error.hpp"

namespace truevec::cli {
namespace {

bool is_npy(const std::string& path) { return io::format_of(path) == io::Format::npy; }

bool is_table(const std::string& path) {
  return !is_npy(path) && io::format_of(path) != io::Format::raw;
}

/// What --type says. Otherwise that of a .npy input, but for reals at least what the text needs:
/// f64 for a table, and the labs' f32 for a .raw file.
io::Type type_for(const Job& job) {
  if (job.type) return *job.type;
  const io::Type of_text =
      std::ranges::any_of(job.inputs, is_table) ? io::Type::f64 : io::Type::f32;
  const auto npy = std::ranges::find_if(job.inputs, is_npy);
  if (npy == job.inputs.end()) return of_text;
  const io::Type held = io::Reader(*npy, {}).info().type;
  const bool narrower = detail::is_real(held) && io::size_of(held) < io::size_of(of_text);
  return narrower && !std::ranges::all_of(job.inputs, is_npy) ? of_text : held;
}

void check_flags(const Job& job) {
  const io::TextFlags& flags = job.text;
  if (job.is_on_table() && (job.inputs.size() > 1 || !is_table(job.inputs.front()))) {
    io::fail("--by, --window, --weights and --with are for one .csv, .tsv or .txt file");
  }
  if ((flags.header || !flags.columns.empty()) && std::ranges::none_of(job.inputs, is_table)) {
    io::fail(flags.header ? *flags.header ? "--header" : "--no-header" : "--columns",
             " is for .csv, .tsv and .txt files, and no input is one");
  }
  if ((flags.skip_lines > 0 || flags.decimal != 0 || !flags.missing.empty()) &&
      std::ranges::all_of(job.inputs, is_npy)) {
    io::fail("--skip-lines, --decimal and --missing are for text, and no input is text");
  }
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

}  // namespace

void check_order(const std::vector<std::string>& names, const std::string& owner,
                 const io::Reader& other) {
  const auto set_of = [](const auto& list) { return std::multiset(list.begin(), list.end()); };
  if (names == other.names() || set_of(names) != set_of(other.names())) return;
  io::fail(owner, " and ", other.path(),
           " name their columns in different orders; --columns NAME,... takes the inputs' by name");
}

std::vector<io::Reader> open_inputs(const Job& job) {
  check_flags(job);
  io::TextOptions options{type_for(job), job.text,
                          !job.axes.empty() || job.command.matrices || job.is_on_table()};
  if (job.command.has_axes()) options.flags->skip_nan = job.options.skip_nan;
  // Two .npy files have one type, unless the user names another.
  const bool may_widen = job.type || !std::ranges::all_of(job.inputs, is_npy);
  std::vector<io::Reader> files;
  for (const std::string& path : job.inputs) {
    io::Reader& file = files.emplace_back(path, options);
    const io::Type held = file.info().type;
    if (held == options.type || (may_widen && file.widen_to(options.type))) continue;
    io::fail(path, " holds ", io::name(held), ", but ",
             job.type ? "--type is " : files.front().path() + " holds ", io::name(options.type),
             "; --type may name a type that holds every value of each .npy file");
  }
  if (job.command.matrices) return files;
  check_shapes(job, files.front(), files.back());
  check_order(files.front().names(), files.front().path(), files.back());
  return files;
}

}  // namespace truevec::cli
