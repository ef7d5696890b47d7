#include <algorithm>

#include "core/ops/ops.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite {
namespace {

std::vector<ValueId> inputsInOrder(const Node& node) {
  std::vector<ValueId> inputs = node.inputs;
  // Min and Max are left out, since the order may decide whether a NaN comes through.
  if (inputs.size() == 2 && ops::isCommutative(node) && !ops::has(node, ops::Orders)) std::ranges::sort(inputs);
  return inputs;
}

bool holdSameData(const WeightPtr& a, const WeightPtr& b) {
  if (a == b) return true;
  const Result<Tensor> first = a->read();
  const Result<Tensor> second = b->read();
  return first && second && *first == *second;
}

bool haveSameAttributes(const Node& a, const Node& b) {
  return a.attributes.size() == b.attributes.size() && std::ranges::all_of(a.attributes, [&](const Attribute& own) {
           const Attribute* other = b.attribute(own.name);
           const auto sameBits = [](float x, float y) { return std::memcmp(&x, &y, sizeof x) == 0; };
           return other && own.kind == other->kind && own.ints == other->ints && own.strings == other->strings &&
                  own.types == other->types && std::ranges::equal(own.floats, other->floats, sameBits) &&
                  std::ranges::equal(own.tensors, other->tensors, holdSameData);
         });
}

bool computeTheSame(const Node& a, const Node& b) {
  const auto bothOrNeither = [](ValueId x, ValueId y) { return static_cast<bool>(x) == static_cast<bool>(y); };
  return a.graph == b.graph && a.opType == b.opType && inputsInOrder(a) == inputsInOrder(b) &&
         std::ranges::equal(a.outputs, b.outputs, bothOrNeither) && haveSameAttributes(a, b);
}

size_t hashOfWork(const Node& node) {
  size_t hash = std::hash<std::string>()(node.opType) + node.graph.index;
  const auto mix = [&](size_t part) { hash = (hash ^ part) * 0x9e3779b97f4a7c15 + (hash >> 29); };
  for (const ValueId input : inputsInOrder(node)) mix(input.index);
  // A sum, because the order of attributes means nothing.
  size_t attributes = 0;
  for (const Attribute& attribute : node.attributes) attributes += std::hash<std::string>()(attributeText(attribute));
  mix(attributes);
  return hash;
}

// Quantisers repeat a QuantizeLinear or a DequantizeLinear on purpose, to give each reader one of its own.
bool mayBeShared(const Model& model, const Node& node) {
  return node.domain.empty() && !node.is("Constant") && !node.is("Identity") && node.subgraphs().empty() &&
         !model.functionOf(node) && !ops::has(node, ops::Quantizes) && !ops::isRandom(model, node);
}

}  // namespace

Rule mergeDuplicateNodes() {
  const auto seen = std::make_shared<std::unordered_multimap<size_t, NodeId>>();
  return {"Merge duplicate nodes", any(), [seen](Site& site) -> Replacement {
            Rewriter& rewriter = site.rewriter;
            const Node& node = site.root;
            if (!mayBeShared(rewriter.base(), node)) return refusal("two such nodes need not give the same");
            const size_t hash = hashOfWork(node);
            const auto [first, last] = seen->equal_range(hash);
            const auto twin = std::find_if(first, last, [&](const auto& entry) {
              return entry.second != node.id && rewriter.contains(entry.second) &&
                     computeTheSame(rewriter.node(entry.second), node);
            });
            if (twin == last) {
              seen->emplace(hash, node.id);
              return refusal("it is the first of its kind");
            }
            const std::vector<ValueId> outputs = node.outputs;
            const std::vector<ValueId> kept = rewriter.node(twin->second).outputs;
            rewriter.editor().noteSuccessor(node.id, twin->second);
            for (size_t slot = 0; slot < outputs.size(); ++slot) {
              if (!rewriter.isRead(outputs[slot])) continue;
              rewriter.replace(outputs[slot], kept[slot]);
              rewriter.prune(outputs[slot]);
            }
            return rewired;
          }};
}

}  // namespace onnxscope::rewrite
