#include "app/cli/reports/comparison.h"

#include <algorithm>

#include "app/cli/reports/accuracy.h"
#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

constexpr size_t mostNodesPrinted = 8;

void printFinding(const std::string& headline, bool isFault, const std::vector<std::string>& explanation) {
  print(styled(headline, isFault ? Style::Failure : Style::Success));
  for (const std::string& line : explanation) print("  " + styled(line));
}

void printLossOfAccuracy(const Comparison& comparison) {
  print(styled(comparison.headline(), comparison.missesQuality() ? Style::Failure : Style::Bold));
  for (const std::string& line : comparison.explanation()) print("  " + styled(line));
  if (comparison.culprits->ranked.empty()) return;
  print(styled("Culprits, with the outputs' signal to noise if only that one were rounded", Style::Bold));
  printCulprits(*comparison.model, comparison.culprits->ranked);
}

}  // namespace

void printComparison(const Comparison& comparison) {
  const Model& model = *comparison.model;
  if (comparison.culprits) return printLossOfAccuracy(comparison);
  printFinding(comparison.headline(), !comparison.agrees(), comparison.explanation());
  if (!comparison.outputs.empty()) print(styled("Outputs", Style::Bold));
  for (const auto& [value, difference] : comparison.outputs)
    print(fmt::format("  {}: {}", styled(model.value(value).name), styled(difference.text())));

  std::vector<const NodeDifference*> makers;
  for (const NodeDifference& node : comparison.nodes)
    if (node.own && !node.own->agrees()) makers.push_back(&node);
  if (!makers.empty()) print(styled("Nodes that differ on the same inputs", Style::Bold));
  for (const NodeDifference* node : firstOf(makers, mostNodesPrinted))
    print(styled(
        fmt::format("  {} ({}): {}", model.displayName(node->node), model.node(node->node).opType, node->own->text())));
  printOmitted(makers.size(), mostNodesPrinted);
}

void printBlame(const Blame& blame) {
  printFinding(blame.headline(), blame.outcome != Blame::Outcome::NoChange, blame.explanation());
  if (blame.found()) print(styled("To turn it off", Style::Bold));
  for (const auto& [where, setting] : blame.settings()) print(fmt::format("  {:<10} {}", where, styled(setting)));
}

}  // namespace onnxscope
