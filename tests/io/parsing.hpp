#pragma once

// Text, parsed as the command line parses it.

#include "io/number.hpp"
#include "io/text.hpp"
#include "tests/io/scratch.hpp"

namespace truevec::tests {

inline io::TextOptions with(io::TextFlags flags, io::Type type = io::Type::f32) {
  flags.skip_nan = flags.skip_nan.value_or(false);
  return {type, std::move(flags)};
}

inline io::TextArray parse(const std::string& name, std::string_view text,
                           const io::TextOptions& options = with({})) {
  return io::parse_text(text, io::format_of(name), options, name);
}

/// As in "2 x 2: 1 nan 3 4", or the error.
inline std::string shown(const std::string& name, std::string_view text,
                         const io::TextOptions& options = with({})) try {
  const io::TextArray array = parse(name, text, options);
  std::string line = io::describe(array.shape) + ':';
  for (const float value : std::get<std::vector<float>>(array.values))
    line += ' ' + io::to_text(value);
  return line;
} catch (const io::Error& error) {
  return error.what();
}

inline std::string refusal_of(const std::string& name, std::string_view text,
                              const io::TextOptions& options = with({})) {
  return error_of([&] { parse(name, text, options); });
}

struct Sample {
  std::string name;
  std::string text;
};

inline void expect_all(const std::vector<Sample>& samples, const io::Shape& shape,
                       const std::vector<float>& values,
                       const io::TextOptions& options = with({})) {
  for (const auto& [name, text] : samples) {
    SCOPED_TRACE(testing::Message() << name << ": " << text);
    ASSERT_EQ(refusal_of(name, text, options), "no error");
    const io::TextArray array = parse(name, text, options);
    EXPECT_EQ(array.shape, shape);
    EXPECT_EQ(std::get<std::vector<float>>(array.values), values);
  }
}

}  // namespace truevec::tests
