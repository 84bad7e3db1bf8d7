#include "cli/generate.hpp"

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "io/error.hpp"
#include "io/file.hpp"
#include "truevec/truevec.hpp"

namespace truevec::cli {
namespace {

namespace fs = std::filesystem;

std::vector<int> sizes_of(const Dataset& dataset) {
  if (!dataset.sizes.empty()) return dataset.sizes;
  if (dataset.lab == "add") return {16, 64, 93, 112, 1120, 9921, 14000, 25365, 48000, 96000};
  return {16, 64, 93, 112, 1120, 1233, 1033, 4098, 4018, 1};
}

/// From C's rand, so that seed 1 gives the very files of the labs' own generators.
std::vector<float> draw(int size) {
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(std::rand() % 20 - 5) / 5;
  return values;
}

/// As the labs' datasets are: two decimals, and no final newline.
void save(const fs::path& path, const std::vector<float>& values) {
  std::string text = std::to_string(values.size());
  for (const float value : values) {
    char line[48] = {'\n'};
    text.append(line,
                std::to_chars(line + 1, std::end(line), value, std::chars_format::fixed, 2).ptr);
  }
  io::OutputFile file(path);
  file.write(text);
  file.commit();
}

void generate_set(Context& context, bool is_add, const fs::path& folder, int size) {
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    io::fail(folder.string(), ": cannot create the folder: ", error.message());
  }
  if (fs::exists(folder / "input.raw") || (!is_add && fs::exists(folder / "input1.raw"))) {
    io::fail(folder.string(), " holds another lab's inputs; choose another folder");
  }
  std::vector<float> x = draw(size);
  save(folder / "input0.raw", x);
  if (is_add) {
    const std::vector<float> y = draw(size);
    save(folder / "input1.raw", y);
    add(context, x, y, x);
  } else {
    x = {sum(context, x)};
  }
  save(folder / "output.raw", x);
}

}  // namespace

void generate(const Dataset& dataset) {
  if (dataset.folder.empty()) io::fail("the folder's name is empty");
  Context context("cpu");
  std::srand(dataset.seed);
  int set = 0;
  for (const int size : sizes_of(dataset)) {
    generate_set(context, dataset.lab == "add", fs::path(dataset.folder) / std::to_string(set++),
                 size);
  }
}

}  // namespace truevec::cli
