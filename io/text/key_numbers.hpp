#pragma once

#include <memory_resource>
#include <string>
#include <unordered_map>
#include <utility>

#include "io/keys.hpp"
#include "io/text/layout.hpp"

namespace truevec::io::text {

/// Gives each row the number of its group, as the rows are read. Keys are equal if their text is.
class KeyNumbers {
 public:
  explicit KeyNumbers(const Layout& table) : places_(table.width, npos), cells_(table.keys.size()) {
    for (std::size_t place = 0; place < table.keys.size(); ++place) {
      places_[table.keys[place]] = place;
      if (!table.names.empty()) keys_.names.push_back(table.names[table.keys[place]]);
    }
  }

  [[nodiscard]] bool is_used() const { return !cells_.empty(); }

  /// Any cell that is no value, with its column.
  void take(std::size_t column, std::string_view cell) {
    if (column < places_.size() && places_[column] != npos) cells_[places_[column]] = text_of(cell);
  }

  void end_row(bool is_blank) {
    if (is_blank) return keys_.rows.push_back(-1);
    joined_.clear();
    for (const std::string& cell : cells_)
      joined_.append(std::to_string(cell.size())).append(":").append(cell);
    const auto [group, is_new] = numbers_.try_emplace(joined_, std::ssize(keys_.groups));
    if (is_new) keys_.groups.push_back(cells_);
    keys_.rows.push_back(group->second);
  }

  Keys finish() && { return std::move(keys_); }

 private:
  /// For each column, which key it is.
  std::vector<std::size_t> places_;
  std::vector<std::string> cells_;
  std::string joined_;
  /// It keeps the entries close together, which matters when they outgrow the cache.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string, std::int64_t> numbers_{&memory_};
  Keys keys_;
};

}  // namespace truevec::io::text
