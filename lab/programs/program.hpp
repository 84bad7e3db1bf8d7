#pragma once

// What the three lab programs share: their command line, their inputs and their exit status.

#include <gputk.h>

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace truevec::lab {

/// An input file's values.
class Input {
 public:
  explicit Input(const char* path)
      : data_(static_cast<float*>(gpuTKImport(path, &rows, &columns)), std::free) {}

  [[nodiscard]] std::span<const float> values() const {
    return {data_.get(), static_cast<std::size_t>(rows) * columns};
  }

  int rows = 0;
  int columns = 0;

 private:
  std::unique_ptr<float, void (*)(void*)> data_;
};

struct Problem {
  /// All of one shape.
  std::vector<Input> inputs;
  int streams = 0;
};

struct Answer {
  std::vector<float> values;
  int rows = 1;
  int columns = 1;
};

struct Program {
  const char* name;
  const char* summary;
  int input_count;
  /// 0 if the program has no --streams.
  int default_streams;
  Answer (*solve)(const Problem&);
};

/// Returns the exit status: 0 done, 1 not the expected result, 2 error.
int run(const Program& program, int argc, char** argv);

}  // namespace truevec::lab
