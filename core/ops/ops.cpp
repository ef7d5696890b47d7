#include "core/ops/ops.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ops/descriptions.h"
#include "core/ops/operator_names.h"

namespace onnxscope::ops {
namespace {

struct Namesake {
  std::string_view domain;
  const Description* description;
};

// The operators of that name, the standard's first.
std::span<const Namesake> namesakesOf(std::string_view opType) {
  static const std::vector<DescribedOperators> rows = allDescriptions();
  static const auto table = [] {
    std::unordered_map<std::string_view, std::vector<Namesake>> byName;
    for (const DescribedOperators& row : rows) {
      for (const auto& [domain, name] : operatorsIn(row.operators)) byName[name].push_back({domain, &row.description});
    }
    for (auto& [name, namesakes] : byName) std::ranges::sort(namesakes, {}, &Namesake::domain);
    return byName;
  }();
  const auto found = table.find(opType);
  return found == table.end() ? std::span<const Namesake>() : found->second;
}

bool isConstantFalse(const Model& model, ValueId value) {
  const WeightPtr weight = model.constant(value);
  if (!weight || weight->type() != ElementType::Bool || weight->count() != 1) return false;
  const Result<Tensor> tensor = weight->read();
  return tensor && tensor->integer(0) == 0;
}

}  // namespace

const Operand& Description::operand(size_t slot) const {
  static const Operand data;
  return slot < operands.size() ? operands[slot] : data;
}

std::optional<size_t> Description::slotOf(Role role) const {
  const auto found = std::ranges::find(operands, role, &Operand::role);
  return found == operands.end() ? std::nullopt : std::optional<size_t>(found - operands.begin());
}

const Description* findDescription(std::string_view domain, std::string_view opType) {
  for (const Namesake& namesake : namesakesOf(opType)) {
    if (namesake.domain == domain) return namesake.description;
  }
  return nullptr;
}

const Description& describe(const Node& node) {
  static const Description custom;
  const Description* found = findDescription(node.domain, node.opType);
  return found ? *found : custom;
}

Category categoryOf(std::string_view opType) {
  const auto namesakes = namesakesOf(opType);
  return namesakes.empty() ? Category::Other : namesakes.front().description->category;
}

bool has(const Node& node, uint32_t traits) { return (describe(node).traits & traits) != 0; }

Role roleOf(const Node& node, size_t slot) { return describe(node).operand(slot).role; }

bool isElementwise(const Node& node) { return has(node, Elementwise) && !node.attribute("broadcast"); }

bool isCommutative(const Node& node) { return has(node, Commutative) && !node.attribute("broadcast"); }

bool drawsRandomNumbers(const Model& model, const Node& node) {
  if (!node.is("Dropout")) return has(node, Random);
  const ValueId trainingMode = node.input(2);
  return trainingMode && !isConstantFalse(model, trainingMode);
}

bool isRandom(const Model& model, const Node& node) {
  std::vector<const Node*> pending{&node};
  std::unordered_set<GraphId> seen;
  while (!pending.empty()) {
    const Node& next = *pending.back();
    pending.pop_back();
    if (drawsRandomNumbers(model, next)) return true;
    std::vector<GraphId> bodies = next.subgraphs();
    if (const GraphId function = model.functionOf(next)) bodies.push_back(function);
    for (const GraphId body : bodies) {
      if (!seen.insert(body).second) continue;
      for (const NodeId id : model.graph(body).nodes) pending.push_back(&model.node(id));
    }
  }
  return false;
}

bool isAnyOf(const Node& node, std::initializer_list<std::string_view> standardOperators) {
  return node.domain.empty() && std::ranges::find(standardOperators, node.opType) != standardOperators.end();
}

}  // namespace onnxscope::ops
