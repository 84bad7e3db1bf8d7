#include <cmath>
#include <nlohmann/json.hpp>

#include "perf/output/table.hpp"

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

}  // namespace

std::string to_document(const std::string& format, const Table& system, const Table& table) {
  if (format == "json") return json_document(system, table);
  std::string heading;
  for (const auto& row : system.rows) {
    heading += (format == "csv" ? "# " : "- ") + row[0].text + ": " + row[1].text + "\n";
  }
  if (format == "csv") return heading + to_csv(table);
  return "# " + table.title + "\n\n" + heading + "\n" + to_markdown(table) + "\n" + table.note +
         "\n";
}

}  // namespace truevec::perf
