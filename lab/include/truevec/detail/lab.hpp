#pragma once

// What <gputk.h> and <wb.h> name under their prefixes. Labs compile it, so it is C++11.

// Lab sources count on the library's header for all of these.
// NOLINTBEGIN(misc-unused-using-decls)
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

using std::string;
using std::stringstream;
using std::vector;
// NOLINTEND(misc-unused-using-decls)

namespace truevec {
namespace lab {

/// A place in the lab's source.
struct Site {
  const char* file;
  const char* function;
  int line;
};

/// The command line. An option that was not given is null; the strings last as long as the program.
struct Arguments {
  int input_count;
  char** inputs;
  char* output;
  char* expected;
  char* kind;
};

// Where these cannot read their input or write their file, they say why and exit with status 2.

Arguments read_arguments(int argc, const char* const* argv);
char* input_file(const Arguments& arguments, int index);

/// The values, as `float` for "Real" and `int` for "Integer", in memory to `free`.
void* import_array(Site site, const char* path, int* rows, const char* type = "Real");
void* import_array(Site site, const char* path, int* rows, int* columns, const char* type = "Real");
/// The integer that is all of a file.
int import_flag(const char* path);

void export_array(const char* path, const float* values, int rows, int columns = 1);
void export_array(const char* path, const int* values, int rows, int columns = 1);
void export_array(const char* path, const unsigned char* values, int rows, int columns = 1);

/// Writes -o, compares with -e, prints the verdict and returns it. -t gives the values' type.
bool solution(const Arguments& arguments, const void* values, int rows, int columns = 1);

void log(Site site, const char* level, const std::string& message);
void start_timer(Site site, const char* kind, const std::string& message);
void stop_timer(Site site, const char* kind, const std::string& message);

/// Creates it with its parents, and returns `path`.
const char* create_directory(const char* path);
/// In memory to `free`.
char* current_directory();
char* copy_of(const std::string& text);

/// The parts as a stream prints them, with `separator` between.
template <class... Parts>
std::string join(const char* separator, const Parts&... parts) {
  std::ostringstream text;
  const char* before = "";
  const char* const each[] = {before, (text << before << parts, before = separator)...};
  static_cast<void>(each);
  return text.str();
}

template <class... Parts>
std::string message(const Parts&... parts) {
  return join("", parts...);
}

}  // namespace lab
}  // namespace truevec

#define TRUEVEC_LAB_SITE (::truevec::lab::Site{__FILE__, __func__, __LINE__})
#define TRUEVEC_LAB_CALL(function, name, ...) \
  ::truevec::lab::function(TRUEVEC_LAB_SITE, name, ::truevec::lab::message(__VA_ARGS__))
#define TRUEVEC_LAB_NO_IMAGES _Pragma("GCC error \"truevec's lab library does not support images\"")

#if defined(GPUTK_USE_CUDA) || defined(WB_USE_CUDA)
#include <cuda_runtime.h>

// Labs built this way expect timers to wait for the GPU, and new device memory to be zero.
#define TRUEVEC_LAB_TIMER(...) (cudaDeviceSynchronize(), TRUEVEC_LAB_CALL(__VA_ARGS__))

template <class T>
cudaError_t truevec_lab_zeroed_malloc(T** pointer, size_t bytes) {
  cudaError_t status = cudaMalloc(pointer, bytes);
  if (status == cudaSuccess && bytes != 0) status = cudaMemset(*pointer, 0, bytes);
  // cudaMemset may return early, and non-blocking streams would not wait for it.
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}
#define cudaMalloc(pointer, bytes) truevec_lab_zeroed_malloc(pointer, bytes)
#else
#define TRUEVEC_LAB_TIMER(...) TRUEVEC_LAB_CALL(__VA_ARGS__)
#endif
