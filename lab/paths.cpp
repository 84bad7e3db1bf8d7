#include <filesystem>

#include "lab/events.hpp"

namespace truevec::lab {

const char* create_directory(const char* path) {
  or_exit([&] { std::filesystem::create_directories(path); });
  return path;
}

char* current_directory() {
  return or_exit([] { return copy_of(std::filesystem::current_path()); });
}

char* copy_of(const std::string& text) { return strdup(text.c_str()); }

}  // namespace truevec::lab
