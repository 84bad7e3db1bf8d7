// What the command line does with files, good and bad.

#include "tests/cli/shell.hpp"

namespace truevec::tests {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool sanitized = true;
#elif defined(__has_feature)
constexpr bool sanitized = __has_feature(address_sanitizer);
#else
constexpr bool sanitized = false;
#endif

class Files : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    save("a.raw", "3\n1\n2\n3");
    save("c.npy", npy_start("<i4", "2, 3") + bytes_of<int>({1, 2, 9, 9, 5, 6}));
    save("f.npy", npy_start("<i4", "2, 3", true) + bytes_of<int>({1, 9, 2, 5, 9, 6}));
  }

  /// Zeros that take no room on disk, and then a 7.
  static void save_sparse(const std::string& path, const std::string& shape, std::size_t count,
                          bool fortran = false) {
    save(path, npy_start("<f8", shape, fortran));
    std::filesystem::resize_file(path, std::filesystem::file_size(path) + (count - 1) * 8);
    std::ofstream(path, std::ios::app) << bytes_of<double>({7});
  }
};

TEST_F(Files, MayDifferInFormatAndOrder) {
  save("m.csv", "1,2,9\n9,5,6");
  for (const std::string inputs : {"c.npy,f.npy", "f.npy,c.npy", "f.npy,f.npy", "m.csv,f.npy"}) {
    EXPECT_EQ(shell("truevec add -i " + inputs), prints("2 3\n2 4 18\n18 10 12\n"));
    EXPECT_EQ(shell("truevec dot -i " + inputs), prints("228\n"));
  }
  EXPECT_EQ(shell("truevec argmax -i f.npy"), prints("2\n"));
  EXPECT_EQ(shell("truevec add -i f.npy,f.npy -o out.npy"), prints(""));
  EXPECT_EQ(load("out.npy"),
            npy_start("<i4", "2, 3", true) + bytes_of<int>({2, 18, 4, 10, 18, 12}));
}

TEST_F(Files, InFortranOrderGiveTheFirstIndexRowByRow) {
  // Two pieces. The second has the tie that comes first by rows, and the least element.
  constexpr std::size_t rows = 1024, columns = 5000;
  save_sparse("f.npy", "1024, 5000", rows * columns, true);
  const auto put = [](std::size_t row, std::size_t column, double value) {
    std::fstream file("f.npy");
    file.seekp(128 + 8 * static_cast<std::streamoff>(column * rows + row));
    file << bytes_of<double>({value});
  };
  put(3, 0, 9);
  put(2, 4500, 9);
  put(1000, 4999, -1);
  EXPECT_EQ(shell("truevec argmax -i f.npy"), prints("14500\n"));
  EXPECT_EQ(shell("truevec argmin -i f.npy"), prints("5004999\n"));
  put(2, 17, 9);
  EXPECT_EQ(shell("truevec argmax -i f.npy"), prints("10017\n"));
}

TEST_F(Files, OfThreeAxesMayDifferInOrder) {
  constexpr std::size_t planes = 20, rows = 12'000, columns = 20;
  const auto cube = [](bool fortran, double factor) {
    std::vector<double> values(planes * rows * columns);
    for (std::size_t n = 0; n < values.size(); n += 1009) {
      const std::size_t i = n / columns / rows, j = n / columns % rows, k = n % columns;
      values[fortran ? (k * rows + j) * planes + i : n] = factor * static_cast<double>(n + 1);
    }
    return npy_start("<f8", "20, 12000, 20", fortran) + bytes_of(values);
  };
  save("c.npy", cube(false, 1));
  save("f.npy", cube(true, 1));
  EXPECT_EQ(shell("truevec distance -i c.npy,f.npy"), prints("0\n"));
  EXPECT_EQ(shell("truevec dot -i f.npy,c.npy"), shell("truevec dot -i c.npy,c.npy"));
  EXPECT_TRUE(refuses("TMPDIR=absent truevec add -i c.npy,f.npy -o out.npy",
                      "absent: cannot write a temporary file"));
  EXPECT_FALSE(std::filesystem::exists("out.npy"));
  EXPECT_EQ(shell("truevec add -i c.npy,f.npy -o out.npy"), prints(""));
  EXPECT_TRUE(load("out.npy") == cube(false, 2));
}

TEST_F(Files, AreNeverPairedAgainstTheirNames) {
  save("xy.csv", "x,y\n1.5,2");
  save("yx.tsv", "\"y\"\tx\n2\t1.5");
  save("uv.csv", "u,v\n2,1.5");
  EXPECT_TRUE(refuses("truevec dot -i xy.csv,yx.tsv", "different orders; --columns"));
  EXPECT_TRUE(refuses("truevec add -i xy.csv,xy.csv -e yx.tsv", "different orders"));
  EXPECT_EQ(shell("truevec dot -i xy.csv,yx.tsv --columns x,y"), prints("6.25\n"));
  EXPECT_EQ(shell("truevec dot -i xy.csv,uv.csv"), prints("6\n"));
}

TEST_F(Files, TablesAreF64AndRawFilesF32) {
  save("prices.csv", "1000.01\n-1000");
  save("prices.raw", "2\n1000.01\n-1000");
  save("zeros.npy", npy_start("<f2", "2,") + std::string(4, '\0'));
  EXPECT_EQ(shell("truevec sum -i prices.csv"), prints("0.009999999999990905\n"));
  EXPECT_EQ(shell("truevec sum -i prices.raw"), prints("0.010009766\n"));
  EXPECT_EQ(shell("yes 999999 | head -101 | truevec sum -i -"), prints("100999899\n"));
  for (const std::string text : {"prices.csv", "prices.raw"})
    EXPECT_EQ(shell("truevec add -i zeros.npy," + text), prints("2\n1000.01\n-1000\n"));
}

TEST_F(Files, OfNarrowIntegersAreWidened) {
  save("u.npy", npy_start("|u1", "2,") + "\xff\x01");
  save("b.npy", npy_start("|b1", "2,") + "\x01\x01");
  save("h.npy", npy_start(">i2", "2,") + "\xff\xfe\x01\x01");
  EXPECT_EQ(shell("truevec sum -i u.npy; truevec sum -i b.npy"), prints("256\n2\n"));
  EXPECT_EQ(shell("truevec add -i u.npy,h.npy"), prints("2\n253\n258\n"));
  EXPECT_EQ(shell("truevec norm -i c.npy --type f64"), prints("15.0996688705415\n"));
}

TEST_F(Files, KeepTheirNamesInATable) {
  save("t.csv", ",day,a,b\n0,Monday,1,***\n1,Tuesday,2,5");
  const std::string table = " -i t.csv --columns b,a --missing '***' --skip-nan -o -";
  EXPECT_EQ(shell("truevec mean --axis 0" + table), prints("b,a\n5,1.5\n"));
  EXPECT_EQ(shell("truevec cumsum --axis 0" + table), prints("b,a\n0,1\n5,3\n"));
  EXPECT_EQ(shell("truevec sum --axis 1" + table), prints("1\n7\n"));
  EXPECT_EQ(shell("truevec add -i t.csv,t.csv --columns a -o -"), prints("a\n2\n4\n"));
  EXPECT_TRUE(refuses("truevec sum -i t.csv", "--columns"));
  EXPECT_TRUE(refuses("truevec sum -i c.npy --columns 1", "--columns is for"));
}

TEST_F(Files, AreComparedToTheDigitsWritten) {
  const auto passes = [](const std::string& got, const std::string& name, const std::string& text) {
    save("got.csv", got);
    save(name, text);
    return shell("truevec cumsum -i got.csv -e " + name).status;
  };
  EXPECT_EQ(passes("0.001", "e.raw", "1\n0.1"), 1);
  EXPECT_EQ(passes("0.1005", "e.raw", "1\n0.1"), 0);
  EXPECT_EQ(passes("100.15", "e.raw", "1\n100"), 0);
  EXPECT_EQ(passes("100.25", "e.raw", "1\n100"), 1);
  EXPECT_EQ(passes("0.001", "e.csv", "0.1"), 1);
  EXPECT_EQ(passes("2.71828", "e.csv", "2.718"), 0);
  EXPECT_EQ(passes("2.71828", "e.csv", "2.7180"), 1);
  EXPECT_EQ(passes("2718.28", "e.csv", "2.72e3"), 0);
  EXPECT_EQ(passes("0.1", "e.npy", npy_start("<f4", "1,") + bytes_of<float>({0.1F})), 0);
  EXPECT_EQ(passes("0.1", "e.npy", npy_start("<f8", "1,") + bytes_of<double>({0.1F})), 1);
}

TEST_F(Files, MayHaveAnyName) {
  save("my data, 2.CSV", "speed\n1\n2");
  EXPECT_EQ(shell("truevec sum -i 'my data, 2.CSV'"), prints("3\n"));
  EXPECT_EQ(shell("truevec dot -i 'my data, 2.CSV' -i 'my data, 2.CSV'").out, "5\n");
  EXPECT_EQ(shell("cat a.raw | truevec sum -i /dev/stdin"), prints("6\n"));
}

TEST_F(Files, MayBeEmptyArrays) {
  save("none.raw", "0");
  EXPECT_EQ(shell("truevec add -i none.raw,none.raw"), prints("0\n"));
  EXPECT_EQ(shell("truevec sum -i none.raw"), prints("0\n"));
  EXPECT_TRUE(refuses("truevec min -i none.raw", "none.raw: the array is empty"));
  save("wide.raw", "0 1000000000000");
  EXPECT_TRUE(
      refuses("truevec sum -i wide.raw --axis 0 -o out.raw", "the limit for an empty input"));
}

TEST_F(Files, AnErrorLeavesTheOutputAsItWas) {
  save("out.raw", "old");
  save("short.raw", "2\n1\n2");
  save("word.raw", "3\n1\ntwo\n3");
  save("t.npy", npy_start("<i4", "3, 2") + std::string(24, '\0'));
  save("cube.npy", npy_start("<f8", "2, 2, 2") + std::string(64, '\0'));
  const std::set<std::string> before = files_here();
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"add -i a.raw,no.raw", "no.raw: the file does not exist"},
           {"add -i a.raw,word.raw", "word.raw: line 3: 'two' is not a number"},
           {"add -i a.raw,short.raw", "a.raw has 3 values, and short.raw has 2"},
           {"add -i c.npy,t.npy", "c.npy has 2 x 3 values, and t.npy has 3 x 2"},
           {"add -i c.npy,cube.npy", "cube.npy holds f64, but c.npy holds i32"},
           {"add -i cube.npy,cube.npy", "write it to a .npy file"},
           {"add -i a.raw,a.raw -e no.raw", "no.raw: the file does not exist"},
           {"sum -i c.npy --type f32", "c.npy holds i32, but --type is f32"},
           {"norm -i c.npy", "need a real element type"}}) {
    EXPECT_TRUE(refuses("truevec " + arguments + " -o out.raw", message));
  }
  EXPECT_EQ(load("out.raw"), "old");
  EXPECT_EQ(files_here(), before);
}

TEST_F(Files, AFailedWriteLeavesNothingBehind) {
  save_sparse("big.npy", "100000,", 100'000);
  save("out.npy", "old");
  const std::set<std::string> before = files_here();
  EXPECT_TRUE(refuses("ulimit -f 64; truevec add -i big.npy,big.npy -o out.npy",
                      "out.npy: cannot write: File too large"));
  EXPECT_EQ(load("out.npy"), "old");
  EXPECT_EQ(files_here(), before);
  EXPECT_TRUE(refuses("truevec add -i a.raw,a.raw >/dev/full", "No space left"));
  EXPECT_TRUE(refuses("truevec sum -i a.raw >/dev/full", "cannot write"));
}

TEST_F(Files, AnInputMayBeTheOutput) {
  EXPECT_EQ(shell("truevec add -i a.raw,a.raw -o a.raw"), prints(""));
  EXPECT_EQ(load("a.raw"), "3\n2\n4\n6\n");
}

TEST_F(Files, StdoutMayBeTheOutput) {
  EXPECT_EQ(shell("echo before; truevec sum -i a.raw -o /dev/stdout; echo after"),
            prints("before\n1\n6\nafter\n"));
}

TEST_F(Files, MayBeLargerThanMemory) {
  if (sanitized) GTEST_SKIP() << "AddressSanitizer cannot start under a memory limit";
  const std::string limited = "ulimit -d 200000; OMP_NUM_THREADS=2 truevec ";
  save_sparse("c.npy", "4096, 8192", 4096 * 8192);
  save_sparse("f.npy", "4096, 8192", 4096 * 8192, true);
  EXPECT_EQ(shell(limited + "dot -i c.npy,f.npy"), prints("49\n"));
  EXPECT_EQ(shell("ln -s /dev/null null.npy; " + limited + "add -i c.npy,c.npy -o null.npy"),
            prints(""));

  save("huge.raw", "1000000000000000000\n1");
  save("huge.npy", npy_start("<f4", "1000000000000000000,") + "abcd");
  EXPECT_TRUE(refuses(limited + "sum -i huge.raw", "but the file has 1"));
  EXPECT_TRUE(refuses(limited + "sum -i huge.npy", "truncated"));
}

TEST_F(Files, LargerThanMemoryMayBeTakenAlongAnAxis) {
  if (sanitized) GTEST_SKIP() << "AddressSanitizer cannot start under a memory limit";
  // 160 MB each, and the limit is less.
  const std::string limited = "ulimit -d 150000; OMP_NUM_THREADS=2 truevec ";
  save_sparse("c.npy", "10000000, 2", 20'000'000);
  save_sparse("f.npy", "2, 10000000", 20'000'000, true);
  EXPECT_EQ(shell(limited + "mean -i c.npy --axis 0"), prints("2\n0\n7e-07\n"));
  EXPECT_EQ(shell(limited + "argmax -i f.npy --axis 1"), prints("2\n0\n9999999\n"));
  EXPECT_EQ(shell(limited + "cumsum -i f.npy --axis 1 -e f.npy --tolerance 0").status, 0);
}

TEST_F(Files, LongWorkShowsProgressOnATerminal) {
  if (shell("script -qec true /dev/null").status != 0) {
    GTEST_SKIP() << "script(1) cannot make a terminal here";
  }
  save_sparse("big.npy", "16777216,", 1 << 24);
  const Outcome outcome = shell("script -qec 'truevec max -i big.npy' /dev/null");
  EXPECT_TRUE(contains(outcome.out, " 50% of 128 MiB"));
  EXPECT_TRUE(contains(outcome.out, "\r\033[K7\r\n"));
  EXPECT_EQ(shell("script -qec 'truevec max -i a.raw' /dev/null"), prints("3\r\n"));
}

}  // namespace
}  // namespace truevec::tests
