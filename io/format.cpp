#include "io/format.hpp"

#include <filesystem>

#include "io/error.hpp"

namespace truevec::io {

Format format_of(const std::string& path) {
  if (path.empty()) fail("a file name is empty");
  const std::string extension = lower_case(std::filesystem::path(path).extension());
  if (extension == ".raw" || extension == ".dat") return Format::raw;
  if (extension == ".csv") return Format::csv;
  if (extension == ".tsv") return Format::tsv;
  if (extension == ".npy") return Format::npy;
  if (extension.empty() && path.starts_with("/dev/")) return Format::raw;

  const bool is_image = extension == ".ppm" || extension == ".pbm";
  const bool is_text = extension == ".txt" || extension == ".text";
  fail(path, ": ",
       is_image  ? "images are not supported"
       : is_text ? "text datasets are not supported"
                 : "unknown file format",
       "; an array's file name ends in .raw, .dat, .csv, .tsv or .npy");
}

std::string lower_case(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return text;
}

}  // namespace truevec::io
