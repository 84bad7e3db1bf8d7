#include "io/format.hpp"

#include <filesystem>

#include "io/error.hpp"

namespace truevec::io {
namespace {

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension());
}

}  // namespace

std::optional<Format> known_format(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".raw" || extension == ".dat") return Format::raw;
  if (extension == ".csv" || path == standard_stream) return Format::csv;
  if (extension == ".tsv") return Format::tsv;
  if (extension == ".txt") return Format::txt;
  if (extension == ".npy") return Format::npy;
  if (extension.empty() && path.starts_with("/dev/")) return Format::raw;
  return std::nullopt;
}

Format format_of(const std::string& path) {
  if (const auto format = known_format(path)) return *format;
  if (path.empty()) fail("a file name is empty");
  const std::string extension = extension_of(path);
  const bool is_image = extension == ".ppm" || extension == ".pbm";
  const bool is_text = extension == ".text";
  fail(path, ": ",
       is_image  ? "images are not supported"
       : is_text ? "text datasets are not supported"
                 : "unknown file format",
       "; an array's file name ends in .raw, .dat, .csv, .tsv, .txt or .npy");
}

std::string lower_case(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return text;
}

}  // namespace truevec::io
