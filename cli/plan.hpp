#pragma once

#include <vector>

#include "cli/job.hpp"
#include "io/reader.hpp"

namespace truevec::cli {

/// What a job writes.
struct Output {
  /// A number is a vector of length 1.
  io::ArrayInfo result;
  /// Of the result's columns, if they are those of a table that has names.
  std::vector<std::string> names;
  /// Of its rows, under --by.
  io::Keys keys{};
  bool gives_number = false;
};

/// What a job comes to for its files.
struct Plan : Output {
  /// Throws if the job does not suit them.
  Plan(const Job& job, const std::vector<io::Reader>& files);

  /// Its order is the one in which to go through the elements, whatever the files'.
  io::ArrayInfo input;
  /// For each of the input's axes, whether a reduction or `cumsum` runs along it.
  std::vector<bool> along;
};

/// Throws unless the job's operation takes this type.
void check_type(const Job& job, io::Type type);

}  // namespace truevec::cli
