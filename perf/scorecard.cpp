#include "perf/scorecard.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace truevec::perf {
namespace {

Cell ratio(const Outcome& outcome) {
  return std::round(1000 * outcome.ours.seconds / outcome.peer.seconds) / 1000;
}

std::string limit_text(const Limit& limit) {
  if (!limit.slack) return Cell(limit.ratio).text;
  const std::string slack = "+" + Cell(*limit.slack * 1e6).text + " us";
  return limit.ratio == 1 ? slack : Cell(limit.ratio).text + " or " + slack;
}

/// The distinct values of `key` over `items`, in order of appearance.
template <class Items, class Key>
std::vector<std::string> distinct(const Items& items, Key key) {
  std::vector<std::string> keys;
  for (const auto& item : items) {
    if (std::find(keys.begin(), keys.end(), item.*key) == keys.end()) keys.push_back(item.*key);
  }
  return keys;
}

}  // namespace

std::string Scorecard::Row::verdict() const {
  if (!outcome) return "ERROR";
  const auto& [ours, peer, beside, fault] = *outcome;
  if (!ours.wrong.empty() || !peer.wrong.empty() || (beside && !beside->wrong.empty())) {
    return "WRONG";
  }
  if (!fault.empty()) return "MISSED: " + fault;
  const bool met = ours.seconds <= limit.ratio * peer.seconds ||
                   (limit.slack && ours.seconds <= peer.seconds + *limit.slack);
  return met ? "met" : "MISSED";
}

std::vector<std::size_t> Scorecard::sizes(const std::vector<std::size_t>& own) const {
  return options_.sizes.empty() ? own : options_.sizes;
}

void Scorecard::judge(const std::string& work, std::size_t size, const Limit& limit,
                      const std::function<Outcome()>& measure) {
  const auto& only = options_.only;
  const auto names_row = [&](const std::string& part) { return work.find(part) != work.npos; };
  if (!only.empty() && std::none_of(only.begin(), only.end(), names_row)) return;
  Row row{group_, work, size, limit, {}};
  bench_.attempt(work + " " + size_text(size), [&] { row.outcome = measure(); });
  rows_.push_back(std::move(row));
}

void Scorecard::judge(const Case& work, const std::string& backend, const Limit& limit,
                      const std::function<std::vector<Contender>(const Problem&)>& peers) {
  judge(work.label(), work.size, limit, [&] {
    const Problem problem = bench_.pose(work, bench_.site(backend));
    std::vector<Contender> contenders{problem.contender(bench_.context(backend))};
    for (const Contender& peer : peers(problem)) {
      if (peer.run) contenders.push_back(peer);
    }
    if (contenders.size() == 1) throw std::runtime_error("no peer runs beside " + backend);
    auto timings = bench_.race(work.title(), problem.site(), contenders);
    std::sort(timings.begin() + 1, timings.end(), is_faster);
    return Outcome{timings[0], timings[1],
                   timings.size() > 2 ? std::optional(timings[2]) : std::nullopt};
  });
}

Table Scorecard::table() const {
  Table table{"Speed targets",
              summary(),
              {"group", "work", "n", "ours (us)", "noise (%)", "peer", "peer (us)", "ratio",
               "limit", "verdict", "beside", "beside (us)"}};
  for (const Row& row : rows_) {
    if (!row.outcome) {
      table.rows.push_back({row.group,
                            row.work,
                            row.size,
                            {},
                            {},
                            {},
                            {},
                            {},
                            limit_text(row.limit),
                            row.verdict()});
      continue;
    }
    const auto& [ours, peer, beside, fault] = *row.outcome;
    table.rows.push_back({row.group, row.work, row.size, ours.microseconds(), percent(ours.noise),
                          peer.name, peer.microseconds(), ratio(*row.outcome),
                          limit_text(row.limit), row.verdict(), beside ? beside->name : Cell(),
                          beside ? beside->microseconds() : Cell()});
  }
  return table;
}

std::string Scorecard::compact() const {
  std::string text;
  std::string last_sizes;
  for (const std::string& work : distinct(rows_, &Row::work)) {
    std::string sizes;
    std::string figures;
    for (const Row& row : rows_) {
      if (row.group != group_ || row.work != work) continue;
      sizes += "|" + size_text(row.size);
      const std::string verdict = row.verdict();
      figures += "|";
      if (row.outcome) {
        figures += Cell(row.outcome->ours.microseconds()).text + " " + ratio(*row.outcome).text;
      }
      figures += verdict == "met" ? "" : verdict == "MISSED" ? "*" : " " + verdict;
    }
    if (sizes.empty()) continue;
    if (sizes != last_sizes) text.append("# ").append(group_).append(sizes).append("\n");
    last_sizes = sizes;
    text.append(work).append(figures).append("\n");
  }
  return text;
}

std::string Scorecard::summary() const {
  std::string misses;
  std::size_t met = rows_.size();
  for (const std::string& group : distinct(rows_, &Row::group)) {
    const auto missed = std::count_if(rows_.begin(), rows_.end(), [&](const Row& row) {
      return row.group == group && row.verdict() != "met";
    });
    met -= missed;
    if (missed > 0)
      misses += (misses.empty() ? "; not met: " : ", ") + group + " " + std::to_string(missed);
  }
  return std::to_string(met) + " of " + std::to_string(rows_.size()) + " targets met" + misses +
         ".";
}

}  // namespace truevec::perf
