#pragma once

#include <string>

#include "perf/table.hpp"

namespace truevec::perf {

enum class Format { markdown, csv, json };

/// The table, headed by the system's description: a table of properties and their values.
std::string render(Format format, const Table& system, const Table& table);

/// Replaces the file whole, or throws and leaves it as it was.
void write_file(const std::string& path, const std::string& text);

}  // namespace truevec::perf
