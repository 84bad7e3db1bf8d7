#include "io/file.hpp"

#include <csignal>

#include "tests/io/scratch.hpp"

namespace truevec::tests {
namespace {

namespace fs = std::filesystem;
using OutputFile = InScratchFolder;

void replace(const std::string& path, std::string_view bytes) {
  io::OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TEST_F(OutputFile, ChangesNothingUntilItIsCommitted) {
  save("a", "old");
  {
    io::OutputFile file("a");
    file.write("new");
    EXPECT_EQ(load("a"), "old");
  }
  EXPECT_EQ(load("a"), "old");
  EXPECT_EQ(files_here(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, LosesNothingWhenTheProcessIsKilled) {
  save("a", "old");
  const auto die_writing = [] {
    io::OutputFile file("a");
    file.write("new");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(die_writing(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(load("a"), "old");
}

TEST_F(OutputFile, KeepsPermissions) {
  constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  save("a", "old");
  fs::permissions("a", owner_only);
  replace("a", "new");
  EXPECT_EQ(load("a"), "new");
  EXPECT_EQ(fs::status("a").permissions(), owner_only);
  EXPECT_EQ(files_here(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, WritesThroughLinks) {
  fs::create_directory("folder");
  fs::create_symlink("target", "folder/link");
  for (const char* text : {"while it dangles", "once the target exists"}) {
    replace("folder/link", text);
    EXPECT_TRUE(fs::is_symlink("folder/link"));
    EXPECT_EQ(load("folder/target"), text);
  }
}

TEST_F(OutputFile, NamesWhyItCannotWrite) {
  fs::create_symlink("loop", "loop");
  EXPECT_TRUE(contains(error_of([] { replace("loop", "x"); }), "symbolic links"));
  EXPECT_TRUE(contains(error_of([] { replace("no/a", "x"); }), "folder does not exist"));
  EXPECT_TRUE(contains(error_of([] { replace(".", "x"); }), "directory"));
  EXPECT_TRUE(contains(error_of([] { replace("/dev/full", "x"); }), "No space left"));
}

}  // namespace
}  // namespace truevec::tests
