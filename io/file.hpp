#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace truevec::io {

/// Owns a file descriptor; negative is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A file open for reading. It keeps its contents if an OutputFile takes its name.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(std::string path, Descriptor descriptor)
      : path_(std::move(path)), descriptor_(std::move(descriptor)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Throws for a pipe, which has no size.
  [[nodiscard]] std::size_t size() const;
  /// Reads exactly that many bytes, or throws.
  void read(std::size_t offset, std::size_t bytes, void* out) const;
  /// Everything in the file, which may be a pipe.
  [[nodiscard]] std::string read_all();

 private:
  std::string path_;
  Descriptor descriptor_;
};

/// A file in the temporary folder that has no name, and so vanishes when it is closed.
class TemporaryFile {
 public:
  TemporaryFile();

  void write(std::size_t offset, std::string_view bytes);
  /// Hands the file over, to be called `path` in messages.
  InputFile read_as(std::string path) && { return {std::move(path), std::move(descriptor_)}; }

 private:
  [[noreturn]] void fail_to_write() const;

  std::string folder_;
  Descriptor descriptor_;
};

/// A file that appears whole at `commit`, or not at all: until then, what was at the path is
/// untouched, whatever ends the process. A symbolic link is followed and stays a link, and a file
/// that is replaced keeps its permissions. Devices, pipes and stdout are written as they are.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void open_draft();
  void check(bool succeeded) const;

  std::string path_;
  /// The file to replace. Empty when writing directly.
  std::string target_;
  /// The new contents' name, while they have one that is not the target's.
  std::string draft_;
  Descriptor descriptor_;
};

/// The paths in a list such as "a.raw,b.raw". A file's own name may have commas if it stands alone.
std::vector<std::string> split_paths(const std::string& list);

/// The path that stands for standard output, even where /dev lacks it.
inline const char* const standard_output = "/dev/stdout";

}  // namespace truevec::io
