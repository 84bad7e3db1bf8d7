#pragma once

// Text, parsed as the command line parses it.

#include "io/text.hpp"
#include "tests/io/scratch.hpp"

namespace truevec::tests {

inline constexpr io::TextOptions no_flags{io::Type::f32, io::Flag::absent, io::Flag::absent};

inline io::TextArray parse(const std::string& name, std::string_view text,
                           const io::TextOptions& options = no_flags) {
  return io::parse_text(text, io::format_of(name), options, name);
}

inline std::string notes_of(const std::string& name, std::string_view text,
                            const io::TextOptions& options = no_flags) {
  return io::listed(parse(name, text, options).notes, "and");
}

inline std::string refusal_of(const std::string& name, std::string_view text,
                              const io::TextOptions& options = no_flags) {
  return error_of([&] { parse(name, text, options); });
}

struct Sample {
  std::string name;
  std::string text;
};

inline void expect_all(const std::vector<Sample>& samples, const io::Shape& shape,
                       const std::vector<float>& values,
                       const io::TextOptions& options = no_flags) {
  for (const auto& [name, text] : samples) {
    SCOPED_TRACE(testing::Message() << name << ": " << text);
    ASSERT_EQ(refusal_of(name, text, options), "no error");
    const io::TextArray array = parse(name, text, options);
    EXPECT_EQ(array.shape, shape);
    EXPECT_EQ(std::get<std::vector<float>>(array.values), values);
  }
}

}  // namespace truevec::tests
