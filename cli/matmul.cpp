#include "cli/matmul.hpp"

#include "core/plan/matmul.hpp"
#include "io/error.hpp"

namespace truevec::cli {
namespace {

/// An array in C order.
struct Held {
  Held(const io::Shape& shape, io::Type type)
      : words(words_for(io::count(shape), type)), extents(shape), strides(extents.c_order()) {}

  explicit Held(const io::Reader& file) : Held(file.info().shape, file.info().type) {
    if (!words.empty()) file.read(io::whole(file.info().shape), io::Order::c, words.data());
  }

  detail::RawArray array() { return {words.data(), extents.numbers(), strides.numbers()}; }

  std::vector<Word> words;
  detail::PerAxis extents;
  detail::PerAxis strides;
};

}  // namespace

io::Shape matmul_shape(const std::vector<io::Reader>& files) {
  const detail::Shape a(files.front().info().shape.begin(), files.front().info().shape.end());
  const detail::Shape b(files.back().info().shape.begin(), files.back().info().shape.end());
  try {
    const detail::Shape shape = detail::product_shape(
        {detail::Op::dot, {}, {}, {nullptr, a}, nullptr, {nullptr, b}, std::nullopt, {}});
    // At 8 bytes each, no memory holds more.
    if (detail::count_of(shape) > std::int64_t{1} << 40) detail::refuse("the result is too large");
    return {shape.begin(), shape.end()};
  } catch (const Error& error) {
    io::fail("cannot multiply ", files.front().path(), " by ", files.back().path(), ": ",
             error.what());
  }
}

void matmul(const Work& work) {
  const io::ArrayInfo& info = work.plan.result;
  if (io::count(info.shape) == 0) return;
  Held a(work.files.front());
  Held b(work.files.back());
  Held c(info.shape, info.type);
  work.stats.finished(Stats::read);
  run(work.context, detail::MatmulCall{detail::Op::dot, work.plan.input.type, info.type, a.array(),
                                       nullptr, b.array(), std::nullopt, c.array()});
  work.deliver(io::whole(info.shape), c.words.data());
}

}  // namespace truevec::cli
