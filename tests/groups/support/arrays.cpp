#include "tests/groups/support/arrays.hpp"

#include <cstdlib>
#include <utility>

namespace test {

std::int64_t product(const Numbers& extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) count *= extent;
  return count;
}

std::string describe(const Numbers& numbers) {
  std::string text = "(";
  for (const std::int64_t number : numbers) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(number));
  }
  return text + ")";
}

Numbers Layout::strides_as(const Numbers& shape) const {
  Numbers result(shape.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    result[shape.size() - extents.size() + axis] = extents[axis] == 1 ? 0 : strides[axis];
  }
  return result;
}

Layout c_order(const Numbers& extents, Place place) {
  Layout layout{extents, extents, {.place = place}};
  std::int64_t stride = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis]) {
    layout.strides[axis] = stride;
  }
  return layout;
}

Layout fortran_order(const Numbers& extents) {
  const Numbers strides = c_order({extents.rbegin(), extents.rend()}).strides;
  return {extents, {strides.rbegin(), strides.rend()}};
}

std::string describe(const Layout& layout) {
  const Arrangement& arrangement = layout.arrangement;
  return describe(layout.extents) + " strides " + describe(layout.strides) +
         (arrangement.offset > 0 ? " misaligned by " + std::to_string(arrangement.offset) : "") +
         std::array{"", " pageable", " pinned"}[static_cast<std::size_t>(arrangement.place)];
}

Numbers offsets_of(const Numbers& extents, const Numbers& strides) {
  Numbers offsets(product(extents));
  std::int64_t done = 1;
  for (std::size_t axis = extents.size(); !offsets.empty() && axis-- > 0; done *= extents[axis]) {
    for (std::int64_t i = done; i < done * extents[axis]; ++i) {
      offsets[i] = offsets[i - done] + strides[axis];
    }
  }
  return offsets;
}

Image::Image(Type element_type, Layout where) : type(element_type), layout(std::move(where)) {
  if (product(layout.extents) == 0) return;
  std::int64_t size = 1;
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    const std::int64_t reach = (layout.extents[axis] - 1) * std::abs(layout.strides[axis]);
    size += reach;
    if (layout.strides[axis] < 0) origin += reach;
  }
  // A signalling NaN spoils any result that reads it, and no arithmetic writes it.
  slots.assign(size, format(type).is_real() ? format(type).infinity() + 33 : 0x5a5a5a5a);
}

void Image::assign(const std::vector<Bits>& values) {
  const Numbers offsets = offsets_of(layout.extents, layout.strides);
  for (std::size_t i = 0; i < offsets.size(); ++i) (*this)[offsets[i]] = values.at(i);
}

std::vector<Bits> Image::values_as(const Numbers& shape) const {
  const Numbers offsets = offsets_of(shape, layout.strides_as(shape));
  std::vector<Bits> values(offsets.size());
  for (std::size_t i = 0; i < offsets.size(); ++i) values[i] = (*this)[offsets[i]];
  return values;
}

}  // namespace test
