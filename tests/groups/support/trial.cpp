#include "tests/groups/support/trial.hpp"

#include <utility>

#include "tests/support/checks.hpp"

namespace test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;

/// An empty array gets no memory, and so a null pointer.
std::optional<Guarded> place(tv::Context& context, const Image& image) {
  if (image.slots.empty()) return std::nullopt;
  return Guarded(context, image.type, image.slots, image.layout.arrangement);
}

RawArray raw(tv::Context& context, const Image& image, const std::optional<Guarded>& memory) {
  const Layout& layout = image.layout;
  return {memory ? memory->view().slice(image.origin, 1).data : nullptr, layout.extents,
          layout.strides,
          layout.arrangement.place == Place::compute ? context.memory() : tv::Memory::host};
}

std::vector<Bits> read(const std::optional<Guarded>& memory) {
  return memory ? memory->read() : std::vector<Bits>{};
}

Numbers position(std::int64_t number, Numbers extents) {
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    number /= std::exchange(extents[axis], number % extents[axis]);
  }
  return extents;
}

}  // namespace

Trial::Trial(tv::Context& context, Task task)
    : context_(&context),
      task_(std::move(task)),
      memory_{place(context, task_.arrays.x), place(context, task_.arrays.y),
              place(context, task_.arrays.indices), place(context, task_.arrays.out)} {}

Arguments<RawArray> Trial::arguments() const {
  const Arguments<Image>& arrays = task_.arrays;
  return {raw(*context_, arrays.x, memory_.x), raw(*context_, arrays.y, memory_.y),
          raw(*context_, arrays.indices, memory_.indices), raw(*context_, arrays.out, memory_.out)};
}

void Trial::reload(Task task) {
  task_ = std::move(task);
  const auto load = [&](const Image& image, const std::optional<Guarded>& memory) {
    if (!memory) return;
    const Guarded from(*context_, image.type, image.slots, {.place = Place::pageable});
    map(*context_, Op::copy, from, {}, *memory);
  };
  load(task_.arrays.x, memory_.x);
  load(task_.arrays.y, memory_.y);
  load(task_.arrays.indices, memory_.indices);
  load(task_.arrays.out, memory_.out);
}

std::vector<Bits> Trial::results() const {
  Image got = task_.wanted;
  got.slots = read(memory_.out);
  return got.values();
}

AssertionResult Trial::stayed_in_bounds() const {
  Image wanted = task_.arrays.out;
  wanted.assign(results());
  return holds(wanted);
}

AssertionResult Trial::holds(const Image& wanted) const {
  std::vector<Bits> got = read(memory_.out);
  const Format& f = format(wanted.type);
  const Bits blank = Image(wanted.type, {}).slots[0];
  for (std::size_t slot = 0; task_.any_nan && slot < got.size(); ++slot) {
    const bool written = got[slot] != blank && wanted.slots[slot] != blank;
    if (written && f.is_nan(got[slot]) && f.is_nan(wanted.slots[slot])) {
      got[slot] = wanted.slots[slot];
    }
  }
  if (got == wanted.slots) {
    const Arguments<Image>& arrays = task_.arrays;
    if (read(memory_.x) == arrays.x.slots && read(memory_.y) == arrays.y.slots &&
        read(memory_.indices) == arrays.indices.slots) {
      return testing::AssertionSuccess();
    }
    return AssertionFailure() << task_.label << "\n  an input changed";
  }

  const Numbers offsets = offsets_of(wanted.layout.extents, wanted.layout.strides);
  Numbers wrong;
  for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
    if (got[wanted.origin + offsets[i]] != wanted[offsets[i]]) wrong.push_back(i);
  }
  AssertionResult result = AssertionFailure() << task_.label << "\n  ";
  if (wrong.empty()) return result << "a gap between the outputs was written";
  const auto where = [&](std::int64_t i) { return describe(position(i, wanted.layout.extents)); };
  const std::int64_t offset = offsets[wrong[0]];
  const Bits bits = got[wanted.origin + offset];
  result << wrong.size() << " of " << offsets.size() << " outputs are wrong, from "
         << where(wrong[0]) << " to " << where(wrong.back()) << ". The first is "
         << describe(wanted.type, bits) << (bits == task_.arrays.out[offset] ? " as before" : "")
         << ", not " << describe(wanted.type, wanted[offset]);
  if (task_.explain) result << "; " << task_.explain(wrong[0]);
  return result;
}

AssertionResult comes_out_right(tv::Context& context, Task task) {
  const std::string label = task.label;
  try {
    const Trial trial(context, std::move(task));
    if (trial.task().overflows) {
      AssertionResult result = fails_with(
          tv::ErrorCode::overflow,
          [&] {
            trial.run();
            context.synchronize();
          },
          "does not fit");
      if (!result) return result << ", for " << label;
      // On the host, an output that holds terms is left as it was.
      const bool has_terms = context.memory() == tv::Memory::host && trial.task().overwrites_terms;
      return has_terms ? trial.untouched() : trial.stayed_in_bounds();
    }
    trial.run();
    return trial.verdict();
  } catch (const std::exception& error) {
    return AssertionFailure() << label << "\n  threw: " << error.what();
  }
}

}  // namespace test
