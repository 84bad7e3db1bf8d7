#include "core/ranks/agreement.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

/// FNV-1a on whole words. Lists of one length that differ in one word never collide.
std::int64_t digest(std::span<const std::int64_t> words) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::int64_t word : words)
    hash = (hash ^ static_cast<std::uint64_t>(word)) * 0x100000001b3;
  return static_cast<std::int64_t>(hash);
}

/// Gives every rank the error of one.
Error broadcast_error(const Ranks& ranks, int failed, const std::optional<Error>& error) {
  std::array<std::int64_t, 256> words{};
  if (error && ranks.rank == failed) {
    const std::string_view message = error->what();
    words[0] = static_cast<std::int64_t>(error->code());
    std::copy_n(message.begin(), std::min(message.size(), words.size() - 2), words.begin() + 1);
  }
  ranks.combine(words, Combine::sum);
  const std::string message(words.begin() + 1, std::find(words.begin() + 1, words.end(), 0));
  return {static_cast<ErrorCode>(words[0]), "rank " + std::to_string(failed) + ": " + message};
}

}  // namespace

void agree(const Ranks& ranks, std::span<std::int64_t> greatest,
           const std::function<std::vector<std::int64_t>()>& work) {
  std::int64_t signature = 0;
  std::optional<Error> error;
  try {
    signature = digest(work());
  } catch (...) {
    error = current_error();
  }

  std::vector<std::int64_t> words{error ? ranks.size - ranks.rank : 0, signature, ~signature};
  words.insert(words.end(), greatest.begin(), greatest.end());
  ranks.combine(words, Combine::max);
  if (words[0] > 0) throw broadcast_error(ranks, ranks.size - static_cast<int>(words[0]), error);
  if (words[1] != ~words[2])
    refuse("the ranks differ in the operation, the element type or the shape");
  std::ranges::copy(std::span(words).last(greatest.size()), greatest.begin());
}

void agree(const Ranks& ranks, const std::function<std::vector<std::int64_t>()>& work) {
  agree(ranks, {}, work);
}

}  // namespace truevec::detail
