#include <numeric>

#include "io/reader.hpp"
#include "io/writer.hpp"
#include "tests/io/scratch.hpp"

namespace truevec::tests {
namespace {

using io::Order;
using Npy = InScratchFolder;

template <class T>
void expect_every_encoding(const std::string& code) {
  const std::vector<T> values{T(1), T(-2), T(3), T(400), T(5), T(6)};
  for (const char version : {1, 2, 3}) {
    for (const bool big : {false, true}) {
      save("a.npy",
           npy_start((big ? ">" : "<") + code, "2, 3", false, version) + bytes_of(values, big));
      const io::Reader reader("a.npy", {});
      ASSERT_EQ(reader.info().type, io::type_of<T>);
      EXPECT_EQ(reader.info().shape, (io::Shape{2, 3}));
      std::vector<T> read(6);
      reader.read(io::whole({2, 3}), Order::c, read.data());
      EXPECT_EQ(bytes_of(read), bytes_of(values));
    }
  }
  io::write_array("b.npy", {io::type_of<T>, {6}}, values.data());
  EXPECT_EQ(load("b.npy"), npy_start("<" + code, "6,") + bytes_of(values));
}

TEST_F(Npy, ReadsAndWritesEveryTypeVersionAndByteOrder) {
  expect_every_encoding<float16>("f2");
  expect_every_encoding<float>("f4");
  expect_every_encoding<double>("f8");
  expect_every_encoding<std::int32_t>("i4");
  expect_every_encoding<std::int64_t>("i8");
}

TEST_F(Npy, ReadsOtherWritersHeaders) {
  save("a.npy", npy_start(R"({"shape":(1L,2L),"fortran_order":True,"descr":"=i4"})") + "abcdefgh");
  const io::ArrayInfo info = io::Reader("a.npy", {}).info();
  EXPECT_EQ(info.shape, (io::Shape{1, 2}));
  EXPECT_EQ(info.order, Order::fortran);

  save("a.npy", npy_start("<f4", "") + "abcd");
  EXPECT_EQ(io::Reader("a.npy", {}).info().shape, io::Shape{});
  save("a.npy", npy_start("<f4", "4, 0"));
  EXPECT_EQ(io::Reader("a.npy", {}).info().shape, (io::Shape{4, 0}));
}

TEST_F(Npy, ReadsAnyNameOfADtype) {
  using io::Type;
  for (const auto& [descr, type] : std::vector<std::pair<std::string, Type>>{{"<d", Type::f64},
                                                                             {"float64", Type::f64},
                                                                             {"double", Type::f64},
                                                                             {"f", Type::f32},
                                                                             {"float16", Type::f16},
                                                                             {"<i", Type::i32},
                                                                             {"int32", Type::i32},
                                                                             {"q", Type::i64}}) {
    save("a.npy", npy_start(descr, "0,"));
    EXPECT_EQ(io::Reader("a.npy", {}).info().type, type) << descr;
  }
  save("a.npy", npy_start(">d", "") + bytes_of<double>({1.5}, true));
  double value = 0;
  io::Reader("a.npy", {}).read(io::whole({}), Order::c, &value);
  EXPECT_EQ(value, 1.5);
}

TEST_F(Npy, ReadsAnyPiecesInEitherOrder) {
  constexpr int planes = 5, rows = 31, columns = 17, total = planes * rows * columns;
  std::vector<int> by_c(total), by_fortran;
  std::iota(by_c.begin(), by_c.end(), 0);
  for (int k = 0; k < columns; ++k) {
    for (int j = 0; j < rows; ++j) {
      for (int i = 0; i < planes; ++i) by_fortran.push_back((i * rows + j) * columns + k);
    }
  }
  save("c.npy", npy_start("<i4", "5, 31, 1, 17") + bytes_of(by_c));
  save("f.npy", npy_start(">i4", "5, 31, 1, 17", true) + bytes_of(by_fortran, true));

  for (const char* path : {"c.npy", "f.npy"}) {
    for (const Order order : {Order::c, Order::fortran}) {
      for (const int piece : {1, 7, 17, 100, 527, 1200, total}) {
        for (const bool prepared : {false, true}) {
          io::Reader reader(path, {});
          const io::Tiling tiling(reader.info().shape, order, piece);
          if (prepared) reader.prepare_for(tiling.tile());
          std::vector<int> read(total, -1);
          for (std::size_t number = 0, done = 0; number < tiling.size(); ++number) {
            reader.read(tiling[number], order, &read[done]);
            done += io::count(tiling[number].shape);
          }
          EXPECT_EQ(read, order == Order::c ? by_c : by_fortran) << path << " by " << piece;
        }
      }
    }
  }
}

TEST_F(Npy, IsCopiedToTheOtherOrderOnlyIfRunsAreShort) {
  save("f.npy", npy_start("<f4", "512, 512", true) + std::string(1 << 20, '\0'));
  io::Reader reader("f.npy", {});
  reader.prepare_for(io::Tiling({512, 512}, Order::fortran, 16).tile());
  reader.prepare_for(io::Tiling({512, 512}, Order::c, 256 * 512).tile());
  EXPECT_EQ(reader.info().order, Order::fortran);
  reader.prepare_for(io::Tiling({512, 512}, Order::c, 16 * 512).tile());
  EXPECT_EQ(reader.info().order, Order::c);
}

TEST_F(Npy, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.npy: the file is empty"},
      {"3\n1\n2\n3\n", "not a .npy file"},
      {npy_start("<f4", "1,", false, 4), "version 4.0 is not supported"},
      {npy_start("<u8", "1,") + "12345678", "unsupported dtype '<u8'"},
      {npy_start("bfloat16", "1,") + "xx", "unsupported dtype 'bfloat16'"},
      {npy_start("|O", "1,"), "unsupported dtype '|O'"},
      {npy_start("", "1,"), "unsupported dtype ''"},
      {npy_start("{'descr': [('x', '<f4')]}"), "unsupported dtype (structured)"},
      {npy_start("{'descr': '<f4', 'shape': ()}"), "header is damaged"},
      {npy_start("{'shape': (), 'shape': (), 'descr': '<f4'}"), "header is damaged"},
      {npy_start("<f4", "-1,"), "header is damaged"},
      {npy_start("<f4", "1000000000000000000,") + "abcd", "truncated"},
      {npy_start("<f4", "4611686018427387905,") + "abcd", "truncated"},
      {npy_start("<f4", "4294967296, 4294967296"), "truncated"},
      {npy_start("<f4", "1,") + "abcde", "data after its array"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "the limit is"}};
  for (const auto& [bytes, message] : cases) {
    save("a.npy", bytes);
    EXPECT_TRUE(contains(error_of([] { io::Reader("a.npy", {}); }), message));
  }
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy_start("<f4", "2,") + "abcdefgh";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    save("a.npy", whole.substr(0, size));
    EXPECT_TRUE(contains(error_of([] { io::Reader("a.npy", {}); }), "truncated")) << size;
  }

  save("a.npy", whole);
  const io::Reader reader("a.npy", {});
  std::filesystem::resize_file("a.npy", whole.size() - 1);
  float values[2];
  EXPECT_TRUE(
      contains(error_of([&] { reader.read(io::whole({2}), Order::c, values); }), "truncated"));
}

}  // namespace
}  // namespace truevec::tests
