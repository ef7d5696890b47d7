#include <unordered_set>

#include "app/services/reports/json.h"
#include "app/services/reports/shape_listing.h"
#include "core/shapes/requirement_text.h"

namespace onnxscope {
namespace {

std::string dumped(const Json& json) { return jsonText(json, -1); }

Json axisJson(const Expr& size) {
  return size.constant() ? Json(*size.constant()) : size.isKnown() ? Json(size.text()) : Json();
}

Json requirementsJson(const ShapeListing& listing, std::span<const Requirement> requirements) {
  Json list = Json::array();
  for (const Requirement& requirement : requirements) {
    Json& entry = list.emplace_back(
        Json{{"condition", requirement.condition.text()},
             {"node", listing.model.displayName(requirement.node)},
             {"node_id", requirement.node.index},
             {"message", requirementSentence(listing.model, listing.symbolic, requirement.condition)}});
    const Truth met = requirement.condition.evaluate(listing.sizes);
    if (met != Truth::Unknown) entry["met"] = met == Truth::Yes;
  }
  return list;
}

Json conflictsJson(const ShapeListing& listing) {
  Json list = Json::array();
  for (const Conflict& conflict : listing.conflicts()) {
    list.push_back({{"node", listing.model.displayName(conflict.node)},
                    {"node_id", conflict.node.index},
                    {"message", conflict.message},
                    {"certain", conflict.certain}});
  }
  return list;
}

// An ordered object finds a key by scanning, so the tensors are written line by line instead.
void writeTensors(const ShapeListing& listing, const LineSink& print) {
  ShapeWriter shapes([](const Expr& size) { return dumped(axisJson(size)); });
  const std::vector<ValueId> values = listing.values();
  std::unordered_set<std::string_view> names(4 * values.size());
  for (const ValueId id : values) {
    const std::string& name = listing.model.value(id).name;
    const ValueShape& shape = listing.symbolic.of(id);
    std::string line = "    " + dumped(names.insert(name).second ? name : fmt::format("{}#{}", name, id.index));
    line.append(R"(: {"type": ")").append(typeText(shape)).append(R"(", "shape": )").append(shapes.text(shape));
    if (listing.concrete) line += R"(, "sizes": )" + shapes.text(listing.concrete->of(id));
    if (shape.declared) line += R"(, "declared": true)";
    if (!shape.isComplete()) line += R"(, "unknown_because": )" + dumped(listing.symbolic.whyUnknown(id));
    print(line.append(id == values.back() ? "}" : "},"));
  }
}

}  // namespace

void writeShapesJson(const ShapeListing& listing, const LineSink& print) {
  std::map<std::string, std::string> symbols;
  std::map<std::string, Json> dataSymbols;
  for (const Symbol& symbol : listing.symbolic.symbols()) {
    if (!symbol.axes.empty()) {
      symbols[symbol.identifier] = symbol.name;
    } else {
      dataSymbols[symbol.identifier] = {{"node", listing.model.displayName(symbol.dataNode)},
                                        {"at_most", axisJson(symbol.atMost)}};
    }
  }
  print("{\n  \"tensors\": {");
  writeTensors(listing, print);
  print("  },\n  \"requirements\": " + dumped(requirementsJson(listing, listing.symbolic.requirements())) + ",");
  print("  \"branch_requirements\": " + dumped(requirementsJson(listing, listing.symbolic.branchRequirements())) + ",");
  std::vector<std::string> assumptions;
  for (const Condition& assumption : listing.symbolic.assumptions()) assumptions.push_back(assumption.text());
  print("  \"assumptions\": " + dumped(assumptions) + ",");
  print("  \"conflicts\": " + dumped(conflictsJson(listing)) + ",");
  const auto namesOf = [&](std::span<const ValueId> values) {
    std::vector<std::string> names;
    for (const ValueId id : values) names.push_back(listing.model.value(id).name);
    return dumped(names);
  };
  print("  \"inputs\": " + namesOf(listing.model.feedInputs()) + ",");
  print("  \"outputs\": " + namesOf(listing.model.mainGraph().outputs) + ",");
  print("  \"data_symbols\": " + dumped(dataSymbols) + ",");
  print("  \"symbols\": " + dumped(symbols) + "\n}");
}

}  // namespace onnxscope
