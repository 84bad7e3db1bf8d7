#include "io/writer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/error.hpp"
#include "io/npy.hpp"
#include "io/text/dialect.hpp"

namespace truevec::io {
namespace {

std::size_t text_columns(const std::string& path, const Shape& shape) {
  if (shape.size() > 2) {
    fail(path, ": text holds a vector or a matrix, but the result's shape is ", describe(shape),
         "; write it to a .npy file");
  }
  return shape.size() == 2 ? shape[1] : 1;
}

/// A cell that reads back as a name, and that no spreadsheet takes for a formula.
std::string as_text(std::string name, bool quoted) {
  if (name.find_first_of("=+-@\t\r") == 0) name.insert(0, 1, '\'');
  if (!quoted && name.find_first_of(",;\t\"\r\n#") == name.npos) return name;
  for (std::size_t at = 0; (at = name.find('"', at)) != name.npos; at += 2) name.insert(at, 1, '"');
  return '"' + name + '"';
}

/// The same for keys, with a separator after each. A plain number stays one.
std::string label(const std::vector<std::string>& keys, char separator) {
  std::string line;
  for (const std::string& key : keys) {
    double number = 0;
    const bool is_plain = parse_number(key, number) == Parsed::ok && std::isfinite(number);
    const bool blanks_matter = separator == ' ' && (key.empty() || key.find(' ') != key.npos);
    line += (is_plain ? key : as_text(key, blanks_matter)) + separator;
  }
  return line;
}

/// In a .txt file it is a comment, as numpy.savetxt writes it.
std::string heading(const std::vector<std::string>& names, Format format) {
  std::string line = format == Format::txt ? "# " : "";
  const bool words = std::ranges::all_of(names, [](auto& name) { return text::is_name(name, {}); });
  for (const std::string& name : names) line += as_text(name, !words) + usual_separator(format);
  if (format == Format::txt)
    std::ranges::replace_if(
        line, [](char c) { return c == '\r' || c == '\n'; }, ' ');
  line.back() = '\n';
  return line;
}

}  // namespace

Writer::Writer(const std::string& path, const ArrayInfo& info, Digits digits,
               const std::vector<std::string>& names, Keys keys)
    : format_(format_of(path)),
      type_(info.type),
      digits_(digits),
      columns_(format_ == Format::npy ? 0 : text_columns(path, info.shape)),
      file_(path) {
  if (format_ == Format::npy) header_ = npy_header(info);
  if (format_ == Format::raw) {
    header_ = columns_ == 1 ? concat(count(info.shape), '\n')
                            : concat(info.shape[0], ' ', columns_, '\n');
  } else if (format_ != Format::npy && !names.empty()) {
    columns_ = names.size();
    keys.names.insert(keys.names.end(), names.begin(), names.end());
    header_ = heading(keys.names, format_);
  }
  if (keys.groups.empty()) return;
  if (format_ == Format::npy || format_ == Format::raw)
    fail(path, ": keys are text, so write the result to a .csv, .tsv or .txt file");
  // The first is for the rows of no group.
  labels_.push_back(
      label(std::vector<std::string>(keys.groups[0].size()), usual_separator(format_)));
  for (const auto& group : keys.groups) labels_.push_back(label(group, usual_separator(format_)));
  groups_of_rows_ = std::move(keys.rows);
}

template <class T>
void Writer::write_text(const T* values, std::size_t count) {
  const char separator = usual_separator(format_);
  constexpr std::size_t block_size = 1 << 16;
  std::string block;
  for (std::size_t i = 0; i < count; ++i) {
    if (column_ == 0 && !labels_.empty()) block += labels_[groups_of_rows_[row_++] + 1];
    char number[longest_number + 1];
    char* end = write_number(number, values[i], digits_);
    if (++column_ == columns_) column_ = 0;
    *end++ = column_ == 0 ? '\n' : separator;
    block.append(number, end - number);
    if (block.size() < block_size && i + 1 < count) continue;
    file_.write(block);
    block.clear();
  }
}

void Writer::write(const void* values, std::size_t count) {
  file_.write(std::exchange(header_, {}));
  if (format_ == Format::npy) {
    file_.write({static_cast<const char*>(values), count * size_of(type_)});
  } else {
    with_type(type_, [&]<class T>(T) { write_text(static_cast<const T*>(values), count); });
  }
}

void Writer::commit() {
  file_.write(std::exchange(header_, {}));
  file_.commit();
}

void write_array(const std::string& path, const ArrayInfo& info, const void* values,
                 Digits digits) {
  Writer writer(path, info, digits);
  writer.write(values, count(info.shape));
  writer.commit();
}

}  // namespace truevec::io
