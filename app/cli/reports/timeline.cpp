#include "app/cli/reports/timeline.h"

#include <algorithm>

#include "app/cli/reports/diagnostics.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

using StepCells = std::vector<std::string>;

StepCells cellsOfStep(const Timeline& timeline, const TimelineStep& step) {
  StepCells cells{std::to_string(step.number), "failed", "", timeline.sizesText(step), "", ""};
  if (step.hasFailed) return cells;
  cells[1].clear();
  cells[4] = fmt::format("{:.2f} ms", step.ran.seconds * 1000);
  if (step.ran.rows.empty()) return cells;
  const LoopRow& row = step.ran.rows.front();
  cells[1] = timeline.resultText(row);
  cells[2] = Timeline::chanceText(row);
  cells[5] = timeline.othersText(row);
  return cells;
}

void printStepTable(const Timeline& timeline) {
  constexpr int64_t atEachEnd = 20;
  const bool hasTokens = timeline.loop.choosesTokens();
  std::vector<StepCells> table{
      {"step", hasTokens ? "token" : "output", "", "sizes", "time", hasTokens ? "others" : ""}};
  const int64_t count = std::ssize(timeline.steps);
  for (int64_t index = 0; index < count; ++index) {
    const TimelineStep& step = timeline.steps[index];
    const bool hasFinding = std::ranges::count(timeline.findings, step.number, &StepFinding::step) > 0;
    if (index < atEachEnd || index >= count - atEachEnd || hasFinding) {
      table.push_back(cellsOfStep(timeline, step));
    } else if (table.back().front() != "…") {
      table.push_back({"…", "", "", "", "", ""});
    }
  }
  std::vector<size_t> widths(table.front().size());
  const auto widthOf = [](const std::string& cell) {
    return static_cast<size_t>(std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; }));
  };
  for (const StepCells& cells : table) {
    for (size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], widthOf(cells[column]));
  }
  for (const StepCells& cells : table) {
    std::string line;
    for (size_t column = 0; column < cells.size(); ++column) {
      if (widths[column] > 0) line += cells[column] + std::string(widths[column] + 2 - widthOf(cells[column]), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print(styled(line, &cells == &table.front() ? Style::Muted : Style::Plain));
  }
  print();
}

// Line breaks stay, and other control characters show.
std::string styledLines(std::string_view text, Style style) {
  std::string lines;
  for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1))
    lines += styled(text.substr(0, end), style) + '\n';
  return lines + styled(text, style);
}

void printNewText(const Timeline& timeline) {
  const auto tokens = timeline.newTokens();
  for (size_t row = 0; row < timeline.prompts.size(); ++row) {
    const std::string label = timeline.prompts.size() > 1 ? fmt::format("Row {}: ", row) : "";
    std::vector<std::string> ids;
    for (const int64_t token : tokens[row]) ids.push_back(std::to_string(token));
    if (row < timeline.newTexts.size()) {
      print(styledLines(label + timeline.promptTexts[row], Style::Muted) +
            styledLines(timeline.newTexts[row], Style::Bold));
    } else if (!ids.empty()) {
      print(styled(label, Style::Muted) + styled(joined(ids, " "), Style::Bold));
    }
  }
  if (!timeline.prompts.empty()) print();
}

}  // namespace

void printLoop(const Timeline& timeline, bool inFull) {
  const decoding::Loop& loop = timeline.loop;
  std::set<decoding::Role> shown;
  for (const auto& [name, binding] : loop.inputs) {
    const bool standsForOthers = binding.isCache() && !inFull;
    if (standsForOthers && !shown.insert(binding.role).second) continue;
    const int64_t others =
        std::ranges::count(loop.inputs, binding.role, [](const auto& input) { return input.second.role; }) - 1;
    const std::string likewise = standsForOthers && others > 0 ? fmt::format(", and {} more likewise", others) : "";
    print(styled(fmt::format("{} ← {}{}", name, decoding::bindingSentence(loop, binding), likewise), Style::Muted));
  }
  if (loop.choosesTokens()) print(styled("The next token is the likeliest in " + loop.logits, Style::Muted));
  if (!timeline.generated.empty()) print(styled("Generated " + listed(timeline.generated), Style::Muted));
  if (timeline.forecast) {
    print(styled(timeline.forecastText(),
                 timeline.forecast->step <= timeline.plannedSteps ? Style::Warning : Style::Muted));
  } else if (inFull) {
    print(styled(fmt::format("No failure is foreseen from the sizes of {}", counted(timeline.plannedSteps, "step"))));
    print(
        styled("Not checked: indices that shape inference cannot work out, those of ScatterND, all other values, and "
               "what only a runtime refuses",
               Style::Muted));
  }
  if (!inFull) print();
  terminal::flush();
}

void printTimeline(const Timeline& timeline) {
  if (!timeline.steps.empty()) printStepTable(timeline);
  printNewText(timeline);
  Diagnostics all;
  for (const StepFinding& found : timeline.findings) {
    print(styled(found.step > 0 ? fmt::format("At step {}:", found.step) : "In the encoder:", Style::Bold));
    printDiagnostics(*found.model, {found.diagnostic});
    all.push_back(found.diagnostic);
  }
  for (const std::string& note : timeline.notes) print(styled(note));
  print(styled(timeline.summary() + (all.empty() ? "" : ": " + tallyText(all))));
}

}  // namespace onnxscope
