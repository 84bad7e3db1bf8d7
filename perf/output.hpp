#pragma once

#include <string>

#include "perf/table.hpp"

namespace truevec::perf {

enum class Format { markdown, csv, json };

/// The table, headed by the system's description: a table of properties and their values.
std::string render(Format format, const Table& system, const Table& table);

/// Throws if `write_file` is bound to fail, so that no measuring is wasted.
void require_writable(const std::string& path);

/// Replaces the file whole, or throws and leaves it as it was.
void write_file(const std::string& path, const std::string& text);

}  // namespace truevec::perf
