#include "perf/targets/scorecard.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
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

Outcome race_peers(Bench& bench, const Target& target, const std::string& backend,
                   const Case& work) {
  const Problem problem = bench.pose(work, bench.site(backend));
  std::vector contenders{problem.contender(bench.context(backend))};
  bench.enter(problem, target.peers, contenders);
  const std::size_t judged = contenders.size();
  if (judged == 1) throw std::runtime_error("no peer runs beside " + backend);
  bench.enter(problem, target.beside, contenders);
  auto timings = bench.race(work.title(), problem.site(), contenders);
  std::iter_swap(timings.begin() + 1,
                 std::min_element(timings.begin() + 1, timings.begin() + judged, is_faster));
  return {timings[0], timings[1], timings.size() > 2 ? std::optional(timings[2]) : std::nullopt};
}

std::string objection(const Bench& bench, const TargetGroup& group) {
  for (const std::string& backend : group.needs) {
    if (std::string why = bench.objection(backend); !why.empty()) return why;
  }
  return {};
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

void Scorecard::judge(const Target& target, const std::string& backend) {
  Grid grid = target.grid;
  grid.sizes = sizes(grid.sizes);
  for (const Case& work : grid.cases()) {
    judge(work.label(), work.size, target.limit(work),
          [&] { return race_peers(bench_, target, backend, work); });
  }
}

Table Scorecard::table() const {
  Table table{"Speed targets",
              summary(),
              {"group", "work", "n", "ours (us)", "noise (%)", "peer", "peer (us)", "ratio",
               "limit", "verdict", "beside", "beside (us)"}};
  for (const Row& row : rows_) {
    if (!row.outcome) {
      const Cell none;
      table.rows.push_back({row.group, row.work, row.size, none, none, none, none, none,
                            limit_text(row.limit), row.verdict()});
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

Table Scorecard::table_of_groups() const {
  Table table{"Speed targets",
              summary(),
              {"group", "limit", "met", "least ratio", "median", "greatest", "worst case"}};
  std::vector<Row> left = rows_;
  std::erase_if(left, [](const Row& row) { return !row.outcome; });
  while (!left.empty()) {
    const Row first = left.front();
    const auto alike = std::ranges::stable_partition(left, [&](const Row& row) {
      return row.group != first.group || limit_text(row.limit) != limit_text(first.limit);
    });
    std::ranges::sort(alike, {}, [](const Row& row) { return ratio(row.outcome.value()).number; });
    const auto met = std::ranges::count(alike, "met", &Row::verdict);
    const auto ratio_at = [&](std::ptrdiff_t rank) { return ratio(alike[rank].outcome.value()); };
    const std::ptrdiff_t count = std::ssize(alike);
    table.rows.push_back({first.group, limit_text(first.limit),
                          std::to_string(met) + " of " + std::to_string(count), ratio_at(0),
                          ratio_at(count / 2), ratio_at(count - 1),
                          alike.back().work + " " + size_text(alike.back().size)});
    left.erase(alike.begin(), alike.end());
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

Table measure_targets(Bench& bench, const TargetOptions& options) {
  Scorecard card(bench, options);
  std::string skipped;
  for (const TargetGroup& group : target_groups(options.backend)) {
    const bool named = std::count(options.groups.begin(), options.groups.end(), group.name) > 0;
    if (!named && !options.groups.empty()) continue;
    const std::string why = objection(bench, group);
    if (!why.empty() && !named) {
      skipped.append(" Skipped ").append(group.name).append(": ").append(why).append(".");
      continue;
    }
    card.begin_group(group.name);
    const double seconds = wall_seconds([&] {
      bench.attempt("the group " + group.name, [&] {
        if (!why.empty()) throw std::runtime_error(why);
        for (const Target& target : group.targets) card.judge(target, group.needs.front());
        if (group.judge_others != nullptr) group.judge_others(card);
      });
    });
    if (options.compact) {
      std::printf("%s# %s took %.1f s\n", card.compact().c_str(), group.name.c_str(), seconds);
      std::fflush(stdout);
    }
  }
  if (options.summary) std::fputs(to_markdown(card.table()).c_str(), stderr);
  Table table = options.summary ? card.table_of_groups() : card.table();
  if (table.rows.empty() && bench.failures().empty()) {
    throw std::invalid_argument("no target's name contains what --only asks for." + skipped);
  }
  table.note += skipped;
  return table;
}

}  // namespace truevec::perf
