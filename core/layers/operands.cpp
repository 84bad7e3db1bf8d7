#include "core/layers/operands.hpp"

#include <algorithm>

namespace truevec::detail {

LayerOperands::Entry& LayerOperands::add(const char* name, const OptionalArray& given, Kind kind) {
  if (given) {
    const Type type = given->type;
    const bool fits = facts(type).sum == Type::f32 || (kind == Kind::reals && type == Type::f64) ||
                      (kind == Kind::mask && type == Type::i32);
    constexpr const char* wanted[] = {"f32, f16 or bf16", "real", "i32, f32, f16 or bf16"};
    if (!fits) {
      refuse(name + (" is " + std::string(detail::name(type))) + ", but must be " +
             wanted[static_cast<int>(kind)]);
    }
  }
  return entries_.emplace_back(Entry{name, given, given ? Tensor(*given) : Tensor(), false, {}});
}

Tensor& LayerOperands::input(const char* name, const OptionalArray& given, Kind kind,
                             double otherwise) {
  Tensor& tensor = add(name, given, kind).tensor;
  tensor.constant = otherwise;
  return tensor;
}

Tensor& LayerOperands::output(const char* name, const OptionalArray& given, Kind kind,
                              const Tensor* in_place) {
  Entry& entry = add(name, given, kind);
  entry.is_output = true;
  entry.in_place = in_place;
  return entry.tensor;
}

void LayerOperands::expect(const Tensor& tensor, std::span<const std::int64_t> extents) const {
  for (const Entry& entry : entries_) {
    if (&entry.tensor != &tensor || !entry.given || std::ranges::equal(tensor.extents, extents))
      continue;
    refuse(entry.name + (" has shape " + shape_text(tensor.extents)) + ", but must have " +
           shape_text(extents));
  }
}

void LayerOperands::bring() {
  const Backend& backend = composer_.backend();
  const auto argument = [&](const Entry& entry) {
    return Argument(backend, entry.name, entry.tensor.raw(), size_of(entry.tensor.type));
  };
  for (const Entry& entry : entries_) {
    if (!entry.given) continue;
    const Argument checked = argument(entry);
    if (!entry.is_output) continue;
    checked.check_distinct();
    for (const Entry& other : entries_) {
      if (other.given && &other != &entry)
        checked.check_apart(argument(other), entry.in_place == &other.tensor);
    }
  }
  // A public call has one output. On the host it is written last, so that a shortage of memory or
  // an interruption leaves it as it was.
  const auto result = std::ranges::find_if(entries_, &Entry::is_output);
  for (Entry& entry : entries_) {
    Tensor& tensor = entry.tensor;
    const bool spared = backend.memory == Memory::host && &entry == &*result;
    if (!entry.given || (tensor.memory == backend.memory && !tensor.is_constant() && !spared))
      continue;
    // What repeats along an axis is brought once.
    Tensor once = tensor;
    for (std::size_t axis = 0; axis < once.rank(); ++axis) {
      if (once.strides[axis] == 0 && once.extents[axis] > 1) once.extents[axis] = 1;
    }
    const Tensor there = composer_.make(once.type, once.extents);
    if (!entry.is_output) composer_.copy(once, there);
    tensor = there.expanded(tensor.extents);
  }
}

void LayerOperands::finish() const {
  for (const Entry& entry : entries_) {
    if (entry.is_output && entry.given && entry.tensor.owner)
      composer_.copy(entry.tensor, Tensor(*entry.given));
  }
}

}  // namespace truevec::detail
