#include "app/cli/reports/shapes.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/shapes/requirement_text.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

void printTensors(const ShapeListing& listing) {
  constexpr size_t widestName = 60;
  ShapeWriter shapes([&](const Expr& size) { return listing.symbolic.shortText(size); });
  const std::vector<ValueId> values = listing.values();
  size_t width = 0;
  for (const ValueId id : values) width = std::max(width, std::min(listing.model.value(id).name.size(), widestName));
  std::string lastReason;
  for (const ValueId id : values) {
    const ValueShape& shape = listing.symbolic.of(id);
    std::string line = fmt::format("{:<{}}  {:<8} {}", styled(listing.model.value(id).name), width, typeText(shape),
                                   shapes.text(shape));
    if (listing.concrete && !shape.dims()) line += " = " + shapes.text(listing.concrete->of(id));
    if (shape.declared) line += styled("  as declared", Style::Muted);
    if (!shape.isComplete() && listing.symbolic.whyUnknown(id) != lastReason) {
      lastReason = listing.symbolic.whyUnknown(id);
      line += styled("  " + lastReason, Style::Muted);
    }
    print(line);
  }
}

void printSection(std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  print("\n" + styled(title, Style::Bold));
  for (const std::string& line : lines) print("  " + line);
}

std::vector<std::string> definitionLines(const ShapeListing& listing) {
  std::vector<std::string> lines;
  for (const Symbol& symbol : listing.symbolic.symbols()) {
    if (symbol.axes.empty()) {
      const std::string bound = symbol.atMost.isKnown() ? ", and is at most " + symbol.atMost.text() : "";
      lines.push_back(styled(fmt::format("{} is decided by {} as it runs{}", symbol.identifier,
                                         listing.model.displayName(symbol.dataNode), bound)));
    } else if (symbol.identifier != symbol.name) {
      lines.push_back(styled(fmt::format("{} is axis {} of {}", symbol.identifier, symbol.axes[0].index,
                                         listing.model.value(symbol.axes[0].value).name)));
    }
  }
  for (const Alias& alias : listing.symbolic.aliases()) lines.push_back(alias.name + " = " + alias.definition.text());
  return lines;
}

std::vector<std::string> requirementLines(const ShapeListing& listing, std::span<const Requirement> requirements) {
  std::vector<std::string> lines;
  for (const Requirement& requirement : requirements) {
    const Truth met = requirement.condition.evaluate(listing.sizes);
    const std::string mark = met == Truth::Yes  ? styled("✓ ", Style::Success)
                             : met == Truth::No ? styled("✕ ", Style::Failure)
                                                : "";
    lines.push_back(mark + styled(requirementSentence(listing.model, listing.symbolic, requirement.condition)) +
                    styled("  for " + listing.model.displayName(requirement.node), Style::Muted));
  }
  return lines;
}

std::vector<std::string> workingSizeLines(const ShapeListing& listing) {
  std::vector<std::string> lines;
  for (const Sizes& sizes :
       listing.concrete ? nearestWorkingSizes(listing.symbolic, listing.sizes) : std::vector<Sizes>()) {
    std::vector<std::string> changes;
    bool movesGivenSize = false;
    for (const auto& [symbol, size] : sizes) {
      const auto given = listing.sizes.find(symbol);
      if (given != listing.sizes.end() && given->second == size) continue;
      movesGivenSize = movesGivenSize || given != listing.sizes.end();
      changes.push_back(fmt::format("{} = {}", symbol, size));
    }
    if (movesGivenSize) lines.push_back(joined(changes));
  }
  return lines;
}

}  // namespace

void printShapes(const ShapeListing& listing) {
  printTensors(listing);
  printSection("Where", definitionLines(listing));
  const auto requirements = listing.symbolic.requirements();
  printSection("Requirements",
               requirements.empty() ? std::vector<std::string>{"none"} : requirementLines(listing, requirements));
  printSection("Requirements of branches that may not run",
               requirementLines(listing, listing.symbolic.branchRequirements()));
  std::vector<std::string> conflicts;
  for (const Conflict& conflict : listing.conflicts()) {
    conflicts.push_back(styled(fmt::format("{} {}: {}", listing.model.displayName(conflict.node),
                                           conflict.certain ? "fails" : "may fail", conflict.message),
                               conflict.certain ? Style::Failure : Style::Warning));
  }
  printSection("Conflicts", conflicts);
  printSection("Nearest sizes that work", workingSizeLines(listing));
}

}  // namespace onnxscope
