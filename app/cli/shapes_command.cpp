#include <unordered_map>
#include <unordered_set>

#include "app/cli/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/json.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/shapes/infer.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

struct Report {
  const Model& model;
  const Shapes& symbolic;
  ShapesPtr concrete;  // Null unless sizes were given.
  Sizes sizes;

  std::span<const Conflict> conflicts() const { return (concrete ? *concrete : symbolic).conflicts(); }
};

// Only the sizes that the user gave: the other symbols stay symbols.
Result<> addGivenSizes(const FeedPlan& plan, Report& report) {
  const FeedShapes planned = planShapes(report.model, report.symbolic, plan);
  InferenceOptions options{.sizes = planned.sizes};
  std::erase_if(options.sizes, [&](const auto& entry) { return planned.chosen.contains(entry.first); });
  for (const auto& [input, dims] : planned.inputs) {
    const std::string& name = report.model.value(input).name;
    if (const auto given = plan.given.find(name); given != plan.given.end() && given->second.isTensor()) {
      options.inputs[input] = {dims, given->second.tensor};
    } else if (plan.shapes.contains(name)) {
      options.inputs[input] = {dims};
    }
  }
  const auto concrete = inferShapes(report.model, options, terminal::progress());
  if (!concrete) return fail(concrete.error());
  report.concrete = *concrete;
  report.sizes = options.sizes;
  return {};
}

// Inputs, weights and then node outputs, graph by graph.
std::vector<ValueId> listedValues(const Model& model) {
  std::vector<ValueId> values;
  std::vector<bool> listed(model.valueSlots());
  const auto add = [&](std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (id && !listed[id.index]) values.push_back(id);
      if (id) listed[id.index] = true;
    }
  };
  for (const GraphId id : model.allGraphs()) {
    add(model.graph(id).inputs);
    add(model.graph(id).initializers);
    for (const NodeId node : model.sortedNodes(id)) add(model.node(node).outputs);
  }
  add(model.allValues());
  return values;
}

std::string typeText(const ValueShape& shape) {
  const std::string_view element = typeName(shape.element);
  switch (shape.kind) {
    case ValueKind::Sequence: return fmt::format("sequence of {}", element);
    case ValueKind::Optional: return fmt::format("optional {}", element);
    case ValueKind::Map: return "map";
    default: return std::string(element);
  }
}

// Thousands of tensors share a few expressions, so each is written once.
class ShapeWriter {
 public:
  explicit ShapeWriter(std::function<std::string(const Expr&)> axisText) : axisText_(std::move(axisText)) {}

  std::string text(const ValueShape& shape) {
    if (!shape.shape) return axisText_({});
    std::string text = "[";
    for (const Dim& dim : *shape.shape) {
      const auto [entry, isNew] = texts_.try_emplace(dim.expr);
      if (isNew) entry->second = axisText_(dim.expr);
      text.append(text.size() > 1 ? ", " : "").append(entry->second);
    }
    return text + "]";
  }

 private:
  std::function<std::string(const Expr&)> axisText_;
  std::unordered_map<Expr, std::string> texts_;
};

std::string dumped(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

Json axisJson(const Expr& size) {
  return size.constant() ? Json(*size.constant()) : size.isKnown() ? Json(size.text()) : Json();
}

Json requirementsJson(const Report& report, std::span<const Requirement> requirements) {
  Json list = Json::array();
  for (const Requirement& requirement : requirements) {
    Json& entry = list.emplace_back(Json{{"condition", requirement.condition.text()},
                                         {"node", report.model.displayName(requirement.node)},
                                         {"node_id", requirement.node.index},
                                         {"message", requirement.condition.sentence()}});
    const Truth met = requirement.condition.evaluate(report.sizes);
    if (met != Truth::Unknown) entry["met"] = met == Truth::Yes;
  }
  return list;
}

Json conflictsJson(const Report& report) {
  Json list = Json::array();
  for (const Conflict& conflict : report.conflicts()) {
    list.push_back({{"node", report.model.displayName(conflict.node)},
                    {"node_id", conflict.node.index},
                    {"message", conflict.message},
                    {"certain", conflict.certain}});
  }
  return list;
}

// An ordered object finds a key by scanning, so the tensors are written line by line instead.
void printTensorsAsJson(const Report& report) {
  ShapeWriter shapes([](const Expr& size) { return dumped(axisJson(size)); });
  const std::vector<ValueId> values = listedValues(report.model);
  std::unordered_set<std::string_view> names(values.size());
  for (const ValueId id : values) {
    const std::string& name = report.model.value(id).name;
    const ValueShape& shape = report.symbolic.of(id);
    std::string line = "    " + dumped(names.insert(name).second ? name : fmt::format("{}#{}", name, id.index));
    line.append(R"(: {"type": ")").append(typeText(shape)).append(R"(", "shape": )").append(shapes.text(shape));
    if (report.concrete) line += R"(, "sizes": )" + shapes.text(report.concrete->of(id));
    if (shape.declared) line += R"(, "declared": true)";
    if (!shape.isComplete()) line += R"(, "unknown_because": )" + dumped(report.symbolic.whyUnknown(id));
    print(line.append(id == values.back() ? "}" : "},"));
  }
}

void printAsJson(const Report& report) {
  std::map<std::string, std::string> symbols;
  std::map<std::string, Json> dataSymbols;
  for (const Symbol& symbol : report.symbolic.symbols()) {
    if (!symbol.axes.empty()) {
      symbols[symbol.identifier] = symbol.name;
    } else {
      dataSymbols[symbol.identifier] = {{"node", report.model.displayName(symbol.dataNode)},
                                        {"at_most", axisJson(symbol.atMost)}};
    }
  }
  print("{\n  \"tensors\": {");
  printTensorsAsJson(report);
  print("  },\n  \"requirements\": " + dumped(requirementsJson(report, report.symbolic.requirements())) + ",");
  print("  \"branch_requirements\": " + dumped(requirementsJson(report, report.symbolic.branchRequirements())) + ",");
  print("  \"conflicts\": " + dumped(conflictsJson(report)) + ",");
  print("  \"data_symbols\": " + dumped(dataSymbols) + ",");
  print("  \"symbols\": " + dumped(symbols) + "\n}");
}

void printTensors(const Report& report) {
  constexpr size_t widestName = 60;
  ShapeWriter shapes([&](const Expr& size) { return report.symbolic.shortText(size); });
  const std::vector<ValueId> values = listedValues(report.model);
  size_t width = 0;
  for (const ValueId id : values) width = std::max(width, std::min(report.model.value(id).name.size(), widestName));
  std::string lastReason;
  for (const ValueId id : values) {
    const ValueShape& shape = report.symbolic.of(id);
    std::string line = fmt::format("{:<{}}  {:<8} {}", styled(report.model.value(id).name), width, typeText(shape),
                                   shapes.text(shape));
    if (report.concrete && !shape.dims()) line += " = " + shapes.text(report.concrete->of(id));
    if (shape.declared) line += styled("  as declared", Style::Muted);
    if (!shape.isComplete() && report.symbolic.whyUnknown(id) != lastReason) {
      lastReason = report.symbolic.whyUnknown(id);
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

std::vector<std::string> definitionLines(const Report& report) {
  std::vector<std::string> lines;
  for (const Symbol& symbol : report.symbolic.symbols()) {
    if (symbol.axes.empty()) {
      const std::string bound = symbol.atMost.isKnown() ? ", and is at most " + symbol.atMost.text() : "";
      lines.push_back(styled(fmt::format("{} is decided by {} as it runs{}", symbol.identifier,
                                         report.model.displayName(symbol.dataNode), bound)));
    } else if (symbol.identifier != symbol.name) {
      lines.push_back(styled(fmt::format("{} is axis {} of {}", symbol.identifier, symbol.axes[0].index,
                                         report.model.value(symbol.axes[0].value).name)));
    }
  }
  for (const Alias& alias : report.symbolic.aliases()) lines.push_back(alias.name + " = " + alias.definition.text());
  return lines;
}

std::vector<std::string> requirementLines(const Report& report, std::span<const Requirement> requirements) {
  std::vector<std::string> lines;
  for (const Requirement& requirement : requirements) {
    const Truth met = requirement.condition.evaluate(report.sizes);
    const std::string mark = met == Truth::Yes  ? styled("✓ ", Style::Success)
                             : met == Truth::No ? styled("✕ ", Style::Failure)
                                                : "";
    lines.push_back(mark + requirement.condition.sentence() +
                    styled("  for " + report.model.displayName(requirement.node), Style::Muted));
  }
  return lines;
}

std::vector<std::string> workingSizeLines(const Report& report) {
  std::vector<std::string> lines;
  for (const Sizes& sizes :
       report.concrete ? nearestWorkingSizes(report.symbolic, report.sizes) : std::vector<Sizes>()) {
    std::vector<std::string> changes;
    bool movesGivenSize = false;
    for (const auto& [symbol, size] : sizes) {
      const auto given = report.sizes.find(symbol);
      if (given != report.sizes.end() && given->second == size) continue;
      movesGivenSize = movesGivenSize || given != report.sizes.end();
      changes.push_back(fmt::format("{} = {}", symbol, size));
    }
    if (movesGivenSize) lines.push_back(joined(changes));
  }
  return lines;
}

void printAsText(const Report& report) {
  printTensors(report);
  printSection("Where", definitionLines(report));
  const auto requirements = report.symbolic.requirements();
  printSection("Requirements",
               requirements.empty() ? std::vector<std::string>{"none"} : requirementLines(report, requirements));
  printSection("Requirements of branches that may not run",
               requirementLines(report, report.symbolic.branchRequirements()));
  std::vector<std::string> conflicts;
  for (const Conflict& conflict : report.conflicts()) {
    conflicts.push_back(styled(fmt::format("{} {}: {}", report.model.displayName(conflict.node),
                                           conflict.certain ? "fails" : "may fail", conflict.message),
                               conflict.certain ? Style::Failure : Style::Warning));
  }
  printSection("Conflicts", conflicts);
  printSection("Nearest sizes that work", workingSizeLines(report));
}

}  // namespace

Result<Verdict> shapesCommand(const Options& options) {
  const auto model = openModel(options);
  if (!model) return fail(model.error());
  const auto symbolic = inferShapes(**model, {}, terminal::progress());
  if (!symbolic) return fail(symbolic.error());
  const auto plan = feedPlanOf(options, **model, **symbolic);
  if (!plan) return fail(plan.error());

  Report report{**model, **symbolic};
  if (!plan->saysNothingOfSizes()) {
    if (const auto added = addGivenSizes(*plan, report); !added) return fail(added.error());
  }
  options.json ? printAsJson(report) : printAsText(report);
  return Verdict::Clean;
}

}  // namespace onnxscope
