#include "core/model/node_finder.h"

#include <algorithm>

#include "core/model/model.h"

namespace onnxscope {
namespace {

constexpr std::string_view digits = "0123456789";

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

NodeFinder::NodeFinder(const Model& model) : model_(model) {
  for (const NodeId id : model.allNodes()) nodes_[model.node(id).name].push_back(id);
}

NodeId NodeFinder::named(std::string_view name, std::string_view opType, NodeId around) const {
  if (name.empty()) return {};
  const auto entry = nodes_.find(name);
  if (entry == nodes_.end()) return name.starts_with('#') ? model_.findNode(name) : NodeId{};
  const auto fit = [&](NodeId id) {
    const Node& node = model_.node(id);
    return (node.opType == opType ? 2 : 0) + (model_.graph(node.graph).owner == around ? 1 : 0);
  };
  return *std::ranges::max_element(entry->second, {}, fit);
}

ValueId NodeFinder::value(std::string_view name) const { return model_.findValue(name); }

// ONNX Runtime writes _inlfunc_FUNCTION_NODE, with token_7_ before NODE from the function's second call on.
NodeId NodeFinder::inlined(std::string_view name, std::string_view opType) const {
  if (!consume(name, "_inlfunc_")) return {};
  for (const GraphId function : model_.functions()) {
    std::string_view rest = name;
    if (!consume(rest, model_.graph(function).name) || !consume(rest, "_")) continue;
    if (consume(rest, "token_")) rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(digits) + 1));
    if (const auto entry = nodes_.find(rest); entry != nodes_.end()) {
      const auto inside = std::ranges::find(entry->second, function, [&](NodeId id) { return model_.node(id).graph; });
      if (inside != entry->second.end()) return *inside;
    }
    if (const NodeId node = named(rest, opType)) return node;
  }
  return {};
}

// Optimisers add to the name of a node or of its output: N/MatMulAddFusion, fused N, TENSOR_nchwc.
NodeId NodeFinder::derived(std::string_view name, NodeId around) const {
  consume(name, "fused ");
  for (size_t end = name.size(); end != 0 && end != std::string_view::npos;
       end = name.find_last_of("/_ .:+", end - 1)) {
    // Add_7 is another node than Add, and not one made from it.
    const bool numbered = end + 1 < name.size() && digits.find(name[end + 1]) != std::string_view::npos;
    if (numbered) continue;
    const std::string_view stem = name.substr(0, end);
    if (const NodeId node = named(stem, {}, around)) return node;
    if (const NodeId node = inlined(stem, {})) return node;
    if (const ValueId output = model_.findValue(stem); output && model_.producer(output))
      return model_.producer(output);
  }
  return {};
}

// A Conv fused with its bias and activation is named after the last of them.
NodeId NodeFinder::firstOfFusion(NodeId last, std::string_view opType) const {
  constexpr int longestFusion = 4;
  NodeId id = last;
  for (int i = 0; id && i < longestFusion; ++i) {
    const Node& node = model_.node(id);
    if (opType.ends_with(node.opType)) return id;
    id = node.input(0) ? model_.producer(node.input(0)) : NodeId{};
  }
  return last;
}

ErrorLocation NodeFinder::find(std::string_view name, std::string_view opType, NodeId around) const {
  NodeId node = named(name, opType, around);
  if (!node) node = inlined(name, opType);
  if (node) return {.node = node, .exact = opType.empty() || model_.node(node).opType == opType};
  return {.node = firstOfFusion(derived(name, around), opType)};
}

}  // namespace onnxscope
