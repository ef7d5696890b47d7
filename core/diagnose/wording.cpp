#include "core/diagnose/wording.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/text.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

// Breadth first against the flow. Each value maps to the one that it leads to; the starts map to none.
struct Ancestry {
  std::vector<ValueId> order;
  std::unordered_map<ValueId, ValueId> next;
};

Ancestry ancestryOf(const Model& model, std::span<const ValueId> starts) {
  Ancestry found;
  const auto reach = [&](std::span<const ValueId> values, ValueId from) {
    for (const ValueId id : values) {
      if (id && found.next.emplace(id, from).second) found.order.push_back(id);
    }
  };
  reach(starts, {});
  std::set<NodeId> expanded;
  for (size_t i = 0; i < found.order.size(); ++i) {
    const ValueId id = found.order[i];
    const NodeId producer = model.producer(id);
    const NodeId node = producer || model.value(id).weight ? producer : model.graph(model.value(id).graph).owner;
    if (!node || !expanded.insert(node).second) continue;
    reach(model.node(node).inputs, id);
    reach(model.captures(node), id);
  }
  return found;
}

// As dynamo, tf2onnx and Paddle number the axes that the user did not name.
bool isMadeUpName(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.size() < name.size() && (stem == "s" || stem == "unk__" || stem.ends_with("DynamicDimension."));
}

}  // namespace

std::string_view confidenceName(const Fix& fix) { return fix.isCertain() ? "certain" : "guess"; }

std::vector<std::string> assumptionLines(const Fix& fix) {
  if (fix.isCertain()) return {};
  std::vector<std::string> lines{"it assumes that " + fix.assumption};
  for (const std::string& objection : fix.objections) lines.push_back("but " + objection);
  return lines;
}

std::string nodeText(const Model& model, NodeId node) {
  return fmt::format("{} ({})", model.displayName(node), model.node(node).opType);
}

std::string operatorText(const Node& node) {
  return node.domain.empty() ? node.opType : node.domain + "." + node.opType;
}

std::string alikeText(size_t nodes) { return counted(static_cast<int64_t>(nodes), "node") + " are like this one"; }

std::string placeName(const Model& model, const Diagnostic& diagnostic) {
  if (model.contains(diagnostic.node)) return model.displayName(diagnostic.node);
  return model.contains(diagnostic.value) ? model.value(diagnostic.value).name : "";
}

std::string placeText(const Model& model, const Diagnostic& diagnostic) {
  if (!model.contains(diagnostic.node)) return placeName(model, diagnostic);
  const Graph& graph = model.graph(model.node(diagnostic.node).graph);
  const std::string node = nodeText(model, diagnostic.node);
  if (graph.function) return node + " in the function " + graph.name;
  return graph.owner ? node + " in " + nodeText(model, graph.owner) : node;
}

std::string axisText(const Model& model, Place axis) {
  return fmt::format("axis {} of {}", axis.index, model.value(axis.value).name);
}

std::string symbolText(const Model& model, const Symbol& symbol) {
  const bool isTelling = !symbol.axes.empty() && !symbol.isPlaceholder && !isMadeUpName(symbol.name);
  return isTelling ? symbol.name : placedSymbolText(model, symbol);
}

std::string placedSymbolText(const Model& model, const Symbol& symbol) {
  if (symbol.axes.empty()) return symbol.identifier;
  const std::string axis = axisText(model, symbol.axes.front());
  return symbol.isPlaceholder ? axis : fmt::format("{} ({})", symbol.name, axis);
}

std::string sizesText(const Model& model, const Shapes& shapes, const std::vector<std::string>& identifiers,
                      const Sizes& sizes, const SymbolNamer& nameOf) {
  std::vector<std::string> parts;
  for (const std::string& identifier : identifiers) {
    const Symbol* symbol = shapes.findSymbol(identifier);
    const auto size = sizes.find(identifier);
    if (!symbol || size == sizes.end()) continue;
    parts.push_back(fmt::format("{} is {}", nameOf(model, *symbol), size->second));
  }
  return listed(parts);
}

std::vector<std::string> inputLines(const Model& model, NodeId node, const Shapes& symbolic, const Shapes* concrete) {
  std::vector<std::string> lines;
  for (const ValueId id : model.node(node).inputs) {
    if (!id) continue;
    const ValueShape& shape = symbolic.of(id);
    std::vector<std::string> axes;
    for (const Dim& dim : shape.shape.value_or(std::vector<Dim>{})) axes.push_back(symbolic.shortText(dim.expr));
    std::string line = fmt::format("{} is {} {}", model.value(id).name, typeName(shape.element),
                                   shape.shape ? "[" + joined(axes) + "]" : "of unknown rank");
    const auto dims = concrete ? concrete->of(id).dims() : std::nullopt;
    if (dims && dims != shape.dims()) line += " = " + compactDimsText(*dims);
    lines.push_back(std::move(line));
  }
  return shortened(std::move(lines));
}

std::vector<std::string> shortened(std::vector<std::string> lines, size_t most) {
  if (lines.size() <= most) return lines;
  const size_t rest = lines.size() - most + 1;
  lines.resize(most - 1);
  lines.push_back(fmt::format("and {} more", rest));
  return lines;
}

Cause valueCause(const Model& model, ValueId value, std::string message) {
  return {.kind = isFed(model, value) ? Cause::Kind::Input : Cause::Kind::Tensor,
          .name = model.value(value).name,
          .message = std::move(message),
          .node = model.producer(value),
          .values = {value}};
}

Cause nodeCause(const Model& model, NodeId node, std::string message) {
  return {.kind = Cause::Kind::Node, .name = model.displayName(node), .message = std::move(message), .node = node};
}

Cause symbolCause(const Symbol& symbol, std::string message) {
  Cause cause{.kind = Cause::Kind::Symbol,
              .name = symbol.name.empty() ? symbol.identifier : symbol.name,
              .message = std::move(message),
              .node = symbol.dataNode};
  for (const Place axis : symbol.axes) {
    if (cause.values.empty() || cause.values.back() != axis.value) cause.values.push_back(axis.value);
  }
  return cause;
}

std::vector<ValueId> feedsBehind(const Model& model, ValueId value) {
  std::vector<ValueId> feeds = ancestryOf(model, {&value, 1}).order;
  std::erase_if(feeds, [&](ValueId id) { return !isFed(model, id); });
  return feeds;
}

NodeId computingNode(const Model& model, ValueId value) {
  for (int steps = model.nodeSlots(); model.producer(value) && steps > 0; --steps) {
    const Node& node = model.node(model.producer(value));
    if (!ops::has(node, ops::Rearranges | ops::Casts)) return node.id;
    value = node.input(0);
  }
  return {};
}

std::optional<Cause> typeOriginCause(const Model& model, const Shapes& shapes, ValueId value) {
  const ElementType type = shapes.of(value).element;
  ValueId origin = value;
  for (int steps = model.nodeSlots(); model.producer(origin) && steps > 0; --steps) {
    const Node& node = model.node(model.producer(origin));
    const auto same =
        std::ranges::find_if(node.inputs, [&](ValueId id) { return id && shapes.of(id).element == type; });
    if (same == node.inputs.end() || node.is("Cast")) break;
    origin = *same;
  }
  if (origin == value) return {};
  const NodeId maker = model.producer(origin);
  return valueCause(
      model, origin,
      fmt::format("the {} comes from {}", typeName(type), maker ? nodeText(model, maker) : model.value(origin).name));
}

void fillPath(const Model& model, Diagnostic& diagnostic) {
  if (!diagnostic.path.empty() || diagnostic.causes.empty() || (!diagnostic.node && !diagnostic.value)) return;
  const Ancestry ancestry =
      ancestryOf(model, diagnostic.node ? model.node(diagnostic.node).inputs : std::vector{diagnostic.value});
  std::set<ValueId> walked;
  const auto walkFrom = [&](ValueId id) {
    for (; ancestry.next.contains(id) && walked.insert(id).second; id = ancestry.next.at(id)) {
      if (const NodeId producer = model.producer(id)) diagnostic.path.push_back(producer);
    }
  };
  for (const Cause& cause : diagnostic.causes) {
    std::ranges::for_each(cause.values, walkFrom);
    if (cause.node) std::ranges::for_each(model.node(cause.node).outputs, walkFrom);
  }
  if (diagnostic.node && !walked.empty()) diagnostic.path.push_back(diagnostic.node);
}

}  // namespace onnxscope
