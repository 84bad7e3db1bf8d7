// Runs a libFuzzer target without libFuzzer: each seed, then mutations of the seeds for a while.
// The inputs come in the same order on every run, and a crash leaves its input in ./last-input.
//
// Usage: NAME_fuzzer SEED_FOLDER SECONDS [RANDOM_SEED]

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "io/error.hpp"
#include "io/file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);

namespace truevec::tests {
namespace {

std::vector<std::string> load_seeds(const char* folder) {
  std::vector<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    seeds.push_back(io::InputFile(entry.path()).read_all());
  }
  if (seeds.empty()) io::fail(folder, " holds no seeds");
  std::ranges::sort(seeds);
  return seeds;
}

class Mutator {
 public:
  Mutator(const std::vector<std::string>& seeds, unsigned long random_seed)
      : seeds_(seeds), random_(random_seed) {}

  std::string next() {
    std::string input = any_seed();
    for (std::size_t edits = 1 + below(1 + below(8)); edits > 0; --edits) edit(input);
    return input;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

  /// Replaces a stretch, perhaps empty, by nothing, a byte or a stretch of some seed. Half the
  /// edits keep the length, since binary formats state theirs.
  void edit(std::string& input) {
    std::string replacement;
    if (const std::size_t kind = below(4); kind == 1) {
      replacement.push_back(static_cast<char>(below(256)));
    } else if (kind > 1) {
      const std::string& donor = any_seed();
      const std::size_t start = below(donor.size() + 1);
      replacement = donor.substr(start, 1 + below(1 + below(24)));
    }
    const std::size_t at = below(input.size() + 1);
    input.replace(at, below(2) == 0 ? replacement.size() : below(1 + below(24)), replacement);
  }

  const std::vector<std::string>& seeds_;
  std::mt19937_64 random_;
};

void run(const std::string& input, const io::Descriptor& record) {
  const auto size = std::ssize(input);
  if (pwrite(record.get(), input.data(), size, 0) != size || ftruncate(record.get(), size) != 0) {
    io::fail("cannot write last-input");
  }
  // A block of the exact size, so that AddressSanitizer sees a read past the end.
  const std::vector<char> exact(input.begin(), input.end());
  LLVMFuzzerTestOneInput(exact.data(), exact.size());
}

void fuzz(const char* folder, std::chrono::duration<double> time, unsigned long random_seed) {
  const std::vector<std::string> seeds = load_seeds(folder);
  const io::Descriptor record(open("last-input", O_CREAT | O_WRONLY | O_CLOEXEC, 0666));
  std::cout << "After a crash, the input is in " << std::filesystem::absolute("last-input") << '\n'
            << std::flush;
  for (const std::string& seed : seeds) run(seed, record);

  Mutator mutator(seeds, random_seed);
  std::size_t mutations = 0;
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + time; Clock::now() < end; ++mutations) {
    run(mutator.next(), record);
  }
  std::cout << seeds.size() << " seeds and " << mutations << " mutations passed\n";
}

}  // namespace
}  // namespace truevec::tests

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "Usage: " << argv[0] << " SEED_FOLDER SECONDS [RANDOM_SEED]\n";
    return 2;
  }
  truevec::tests::fuzz(argv[1], std::chrono::duration<double>(std::stod(argv[2])),
                       argc == 4 ? std::stoul(argv[3]) : 1);
}
