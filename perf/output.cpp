#include "perf/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

namespace truevec::perf {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Cell& cell) {
  if (cell.text.empty()) return nullptr;
  if (!cell.number || !std::isfinite(*cell.number)) return cell.text;
  const double number = *cell.number;
  const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
  return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

std::string json_document(const Table& system, const Table& table) {
  Json document{{"system", Json::object()},
                {"title", table.title},
                {"note", table.note},
                {"rows", Json::array()}};
  for (const auto& row : system.rows) document["system"][row[0].text] = to_json(row[1]);
  for (const auto& row : table.rows) {
    Json& object = document["rows"].emplace_back();
    for (std::size_t k = 0; k < table.columns.size(); ++k) {
      object[table.columns[k]] = k < row.size() ? to_json(row[k]) : nullptr;
    }
  }
  return document.dump(1) + "\n";
}

/// A link, a device or a pipe is written through, since renaming would replace it.
bool is_special(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a directory");
  const auto status = std::filesystem::symlink_status(path);
  return exists(status) && !is_regular_file(status);
}

std::string draft_of(const std::string& path) { return path + "." + std::to_string(getpid()); }

void write(const std::string& file_name, const std::string& text, const std::string& path) {
  std::ofstream file(file_name, std::ios::binary);
  file << text;
  file.close();
  if (file) return;
  const int cause = errno;
  if (file_name != path) std::remove(file_name.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + path);
}

}  // namespace

std::string render(Format format, const Table& system, const Table& table) {
  if (format == Format::json) return json_document(system, table);
  std::string heading;
  for (const auto& row : system.rows) {
    heading += (format == Format::csv ? "# " : "- ") + row[0].text + ": " + row[1].text + "\n";
  }
  if (format == Format::csv) return heading + to_csv(table);
  return "# " + table.title + "\n\n" + heading + "\n" + to_markdown(table) + "\n" + table.note +
         "\n";
}

void require_writable(const std::string& path) {
  if (is_special(path)) return;
  write(draft_of(path), "", path);
  std::filesystem::remove(draft_of(path));
}

void write_file(const std::string& path, const std::string& text) {
  if (is_special(path)) return write(path, text, path);
  write(draft_of(path), text, path);
  std::filesystem::rename(draft_of(path), path);
}

}  // namespace truevec::perf
