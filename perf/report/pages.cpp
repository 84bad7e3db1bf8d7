#include <cctype>

#include "io/file.hpp"
#include "perf/report/report.hpp"

namespace truevec::perf {
namespace {

constexpr const char* page_title = "truevec: the CUDA labs, measured";

constexpr const char* page_style = R"(
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { border-top: 1px solid #ccc; margin-top: 1.6em; padding-top: .8em }
p { max-width: 50em }
svg { max-width: 100%; height: auto; margin-top: 1em }
details { margin: .8em 0; overflow-x: auto }
summary { font-weight: bold; cursor: pointer }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #ddd; padding: .2em .8em; text-align: left }
.number { text-align: right }
.note { color: #555; font-size: 13px }
.gap { background: #fff4d6; padding: .4em .8em }
.failure { background: #ffdcdc; padding: .4em .8em }
)";

std::string introduction(const std::vector<std::string>& failures) {
  return std::string(
             "Every figure was measured or counted in this run. Every timed result was checked") +
         (failures.empty() ? ", and all were right." : ". These failed:");
}

std::string numbered(std::size_t index, const Section& section) {
  return std::to_string(index + 1) + ". " + section.title;
}

std::string element(const std::string& tag, const std::string& text, const std::string& kind = "") {
  return "<" + tag + (kind.empty() ? "" : " class='" + kind + "'") + ">" + escape_markup(text) +
         "</" + tag + ">";
}

std::string to_html(const Table& table) {
  // Long tables are folded, so that the charts are not pushed out of sight.
  std::string html = table.rows.size() <= 24 ? "<details open>" : "<details>";
  html += element("summary", table.title) + "\n<table>\n<tr>";
  const auto alignment = [&](std::size_t k) { return table.is_numeric(k) ? "number" : ""; };
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    html += element("th", table.columns[k], alignment(k));
  }
  for (const auto& row : table.rows) {
    html += "</tr>\n<tr>";
    for (std::size_t k = 0; k < row.size(); ++k) html += element("td", row[k].text, alignment(k));
  }
  return html + "</tr>\n</table>\n" + element("p", table.note, "note") + "</details>\n";
}

std::string to_html(const std::vector<Section>& sections,
                    const std::vector<std::string>& failures) {
  std::string html =
      "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n" +
      element("title", page_title) + "\n<style>" + page_style + "</style>\n" +
      element("h1", page_title) + element("p", introduction(failures));
  for (const std::string& failure : failures) html += element("p", failure, "failure");
  for (std::size_t k = 0; k < sections.size(); ++k) {
    const Section& section = sections[k];
    html += "\n" + element("h2", numbered(k, section));
    for (const std::string& paragraph : section.paragraphs) html += element("p", paragraph);
    for (const std::string& gap : section.gaps) html += element("p", gap, "gap");
    for (const std::string& chart : to_svg_elements(section.charts)) html += chart;
    for (const Table& table : section.tables) html += to_html(table);
  }
  return html + "</html>\n";
}

std::string to_markdown(const std::vector<Section>& sections,
                        const std::vector<std::string>& failures) {
  std::string text = std::string("# ") + page_title + "\n";
  const auto add = [&](const char* mark, const std::string& line) {
    if (!line.empty()) text.append("\n").append(mark).append(escape_markdown(line)).append("\n");
  };
  add("", introduction(failures));
  for (const std::string& failure : failures) add("- ", failure);
  for (std::size_t k = 0; k < sections.size(); ++k) {
    add("## ", numbered(k, sections[k]));
    for (const std::string& paragraph : sections[k].paragraphs) add("", paragraph);
    for (const std::string& gap : sections[k].gaps) add("> ", gap);
    for (const Table& table : sections[k].tables) {
      add("### ", table.title);
      text += "\n" + to_markdown(table);
      add("", table.note);
    }
  }
  return text;
}

/// "4-grid-size.csv"
std::string csv_name(std::size_t section_index, const Table& table) {
  std::string name = std::to_string(section_index + 1) + "-";
  for (const unsigned char c : table.title) name += std::isalnum(c) ? std::tolower(c) : '-';
  return name + ".csv";
}

void write_file(const std::string& path, const std::string& text) {
  io::OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

void write_pages(const std::string& directory, const std::vector<Section>& sections,
                 const std::vector<std::string>& failures) {
  write_file(directory + "/report.html", to_html(sections, failures));
  write_file(directory + "/report.md", to_markdown(sections, failures));
  for (std::size_t k = 0; k < sections.size(); ++k) {
    for (const Table& table : sections[k].tables) {
      write_file(directory + "/" + csv_name(k, table), to_csv(table));
    }
  }
}

}  // namespace truevec::perf
