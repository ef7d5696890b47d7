#include "core/passes/repairs/mixed_types.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/passes/repairs/inputs.h"
#include "core/shapes/infer.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

// Which of two inputs keeps its type. A Cast that is missing before a layer wants the stored one.
enum class Keep { Wider, Computed, Stored };

bool takes(const FormalParameter& formal, ElementType type) {
  return formal.tensorTypes.empty() || takesType(&formal, type);
}

// Floats may round, but nothing may lose its fraction or become a truth value.
bool survives(const Model& model, ValueId id, ElementType from, ElementType to) {
  if (isFloating(to) || from == to || (isInteger(to) && !isFloating(from))) return true;
  return isConstantThatFits(model, id, to);
}

// The first type that the operator takes and that holds all of the operands' types: one of their own if possible.
std::optional<ElementType> widestOf(const FormalParameter& formal, const std::vector<ElementType>& operands) {
  using enum ElementType;
  std::vector<ElementType> types = operands;
  types.insert(types.end(), {Int64, Int32, UInt64, Float32, Float64});
  const auto found = std::ranges::find_if(types, [&](ElementType to) {
    return takes(formal, to) &&
           std::ranges::all_of(operands, [&](ElementType from) { return holdsEveryValue(to, from); });
  });
  return found == types.end() ? std::nullopt : std::optional(*found);
}

ElementType nearestTaken(const FormalParameter& formal, ElementType type) {
  using enum ElementType;
  const auto order =
      isFloating(type) ? std::array{Float32, Float64, Int64, Int32} : std::array{Int64, Int32, Float32, Bool};
  const auto found = std::ranges::find_if(order, [&](ElementType candidate) { return takes(formal, candidate); });
  return found == order.end() ? formal.tensorTypes.front() : *found;
}

// The type of the operand that is to be kept, if the others survive it.
ElementType keptType(const Model& model, const Node& node, const FormalParameter& formal, const std::vector<int>& slots,
                     std::span<const ElementType> types, Keep keep) {
  std::vector<int> candidates = slots;
  if (keep == Keep::Stored) std::ranges::reverse(candidates);
  std::ranges::stable_partition(
      candidates, [&](int slot) { return (model.storedData(node.inputs[slot]) != nullptr) == (keep == Keep::Stored); });
  std::set<ElementType> seen;
  std::erase_if(candidates, [&](int slot) { return !takes(formal, types[slot]) || !seen.insert(types[slot]).second; });
  if (candidates.empty()) return nearestTaken(formal, types[slots.front()]);
  const auto kept = std::ranges::find_if(candidates, [&](int candidate) {
    return std::ranges::all_of(slots,
                               [&](int s) { return survives(model, node.inputs[s], types[s], types[candidate]); });
  });
  return types[kept == candidates.end() ? candidates.front() : *kept];
}

void addConversions(const Model& model, const Node& node, const FormalParameter& formal, const std::vector<int>& slots,
                    std::span<const ElementType> types, Keep keep, std::vector<Conversion>& conversions) {
  const auto fits = [&](int slot) { return types[slot] == types[slots.front()] && takes(formal, types[slot]); };
  if (std::ranges::all_of(slots, fits)) return;
  std::vector<ElementType> operands;
  for (const int slot : slots) {
    if (std::ranges::count(operands, types[slot]) == 0) operands.push_back(types[slot]);
  }
  // Integers overflow without a sign of it, even where each operand would fit the narrower type.
  const bool widens = keep == Keep::Wider || std::ranges::all_of(operands, isInteger);
  const std::optional<ElementType> widest = widens ? widestOf(formal, operands) : std::nullopt;
  const ElementType to = widest ? *widest : keptType(model, node, formal, slots, types, keep);
  const auto kept = std::ranges::find(slots, to, [&](int slot) { return types[slot]; });
  for (const int slot : slots) {
    if (types[slot] == to) continue;
    const auto other = std::ranges::find_if(slots, [&](int s) { return types[s] != types[slot]; });
    const auto partner = kept != slots.end() ? kept : takes(formal, types[slot]) ? other : slots.end();
    conversions.push_back({node.inputs[slot],
                           {node.id, slot},
                           partner == slots.end() ? ValueId{} : node.inputs[*partner],
                           types[slot],
                           to});
  }
}

std::vector<Conversion> conversionsAt(const Model& model, const Node& node, std::span<const ElementType> types,
                                      Keep keep) {
  const OperatorSchema* schema = findSchema(model, node);
  if (!schema) return {};
  std::map<std::string_view, std::vector<int>> slotsOfVariable;
  for (int slot = 0; slot < std::ssize(types); ++slot) {
    const FormalParameter* formal = schema->input(slot);
    if (!formal || !formal->homogeneous || types[slot] == ElementType::Undefined) continue;
    slotsOfVariable[formal->typeVariable].push_back(slot);
  }
  std::vector<Conversion> conversions;
  for (const auto& [variable, slots] : slotsOfVariable) {
    addConversions(model, node, *schema->input(slots.front()), slots, types, keep, conversions);
  }
  if (!conversions.empty() && isNewerThanKnown(model, node)) return {};
  return conversions;
}

ElementType tensorType(const ValueShape& shape) {
  return shape.kind == ValueKind::Tensor ? shape.element : ElementType::Undefined;
}

// The branches of an If must agree, on the type that is declared for the result if one of them has it.
void addBranchConversions(const Model& model, const Shapes& shapes, const Node& node,
                          std::vector<Conversion>& conversions) {
  const std::vector<GraphId> branches = node.subgraphs();
  if (branches.size() != 2) return;
  const auto& first = model.graph(branches[0]).outputs;
  const auto& second = model.graph(branches[1]).outputs;
  for (size_t i = 0; i < std::min({first.size(), second.size(), node.outputs.size()}); ++i) {
    ValueId kept = first[i];
    ValueId odd = second[i];
    const ElementType declared =
        node.outputs[i] ? model.value(node.outputs[i]).declared.element : ElementType::Undefined;
    const ElementType other = tensorType(shapes.of(odd));
    const bool isWider = holdsEveryValue(other, tensorType(shapes.of(kept))) && declared != tensorType(shapes.of(kept));
    if (other == declared || isWider) std::swap(kept, odd);
    conversions.push_back({odd, {}, kept, tensorType(shapes.of(odd)), tensorType(shapes.of(kept))});
  }
}

// What a Loop's body hands to its next turn keeps the type that it started with.
void addStateConversions(const Model& model, const Shapes& shapes, const Node& node,
                         std::vector<Conversion>& conversions) {
  const GraphId body = node.graphAttribute("body");
  for (size_t slot = 2; body && slot < std::min(node.inputs.size(), model.graph(body).outputs.size() + 1); ++slot) {
    const ValueId state = model.graph(body).outputs[slot - 1];
    if (!node.inputs[slot]) continue;
    conversions.push_back(
        {state, {}, node.inputs[slot], tensorType(shapes.of(state)), tensorType(shapes.of(node.inputs[slot]))});
  }
}

void addOutputConversions(const Model& model, const Shapes& shapes, std::vector<Conversion>& conversions) {
  const size_t before = conversions.size();
  for (const NodeId id : model.allNodes()) {
    if (model.node(id).is("If")) addBranchConversions(model, shapes, model.node(id), conversions);
    if (model.node(id).is("Loop")) addStateConversions(model, shapes, model.node(id), conversions);
  }
  std::erase_if(conversions, [&](const Conversion& c) {
    return c.from == c.to || c.from == ElementType::Undefined || c.to == ElementType::Undefined ||
           (!c.reader.node && !model.producer(c.value));
  });
  // The types after such a node are open until it is mended.
  if (conversions.size() > before) return;
  for (const ValueId id : model.mainGraph().outputs) {
    const DeclaredType& declared = model.value(id).declared;
    const ElementType actual = tensorType(shapes.of(id));
    if (declared.kind != ValueKind::Tensor || declared.element == ElementType::Undefined) continue;
    if (actual == ElementType::Undefined || actual == declared.element || !model.producer(id)) continue;
    conversions.push_back({.value = id, .from = actual, .to = declared.element});
  }
}

Result<std::vector<Conversion>> conversionsKeeping(const Model& model, Keep keep, const Progress& progress) {
  std::map<NodeId, std::vector<Conversion>> atNodes;
  InferenceOptions options;
  options.rewrite = [&](Node& node, std::vector<ValueShape>& inputs) {
    std::vector<ElementType> types;
    std::ranges::transform(inputs, std::back_inserter(types), tensorType);
    std::vector<Conversion> found = conversionsAt(model, node, types, keep);
    for (const Conversion& conversion : found) inputs[conversion.reader.slot].element = conversion.to;
    if (!found.empty()) atNodes[node.id] = std::move(found);
  };
  return inferShapes(model, options, progress).map([&](const ShapesPtr& shapes) {
    std::vector<Conversion> all;
    for (const auto& [node, found] : atNodes) all.insert(all.end(), found.begin(), found.end());
    addOutputConversions(model, *shapes, all);
    return all;
  });
}

// The output keeps its name, and the nodes that read it keep its old type.
void castOutput(Rewriter& rewriter, ValueId output, ElementType to) {
  const Node& source = *rewriter.producer(output);
  const ValueId inner = rewriter.detach(output);
  rewriter.replace(output, inner);
  NodeBuilder(rewriter, source).cast(inner, to, output);
  rewriter.editor().value(output).declared.element = to;
}

}  // namespace

bool holdsEveryValue(ElementType to, ElementType from) {
  if (to == from) return true;
  if (bitWidth(to) <= bitWidth(from)) return false;
  if (isFloating(from)) return isFloating(to) && bitWidth(to) >= 32;
  return isInteger(from) && isInteger(to) && (isSigned(to) || !isSigned(from));
}

bool isConstantThatFits(const Model& model, ValueId value, ElementType type) {
  const auto data = readIfSmall(model.constant(value));
  // The way back shows rounding, but not a -1 that has wrapped around.
  return data &&
         castExactly(*data, type).and_then([&](const Tensor& cast) { return cast.cast(data->type()); }) == *data;
}

bool hasMixedTypes(const Model& model, const Shapes& shapes) {
  std::vector<Conversion> atOutputs;
  addOutputConversions(model, shapes, atOutputs);
  std::vector<ElementType> types;
  return !atOutputs.empty() || std::ranges::any_of(model.allNodes(), [&](NodeId id) {
    types.clear();
    for (const ValueId input : model.node(id).inputs) {
      types.push_back(input ? tensorType(shapes.of(input)) : ElementType::Undefined);
    }
    return !conversionsAt(model, model.node(id), types, Keep::Computed).empty();
  });
}

Result<std::vector<Conversion>> planConversions(const Model& model, const Progress& progress) {
  auto wider = conversionsKeeping(model, Keep::Wider, progress);
  if (!wider || std::ranges::all_of(*wider, [](const Conversion& c) { return holdsEveryValue(c.to, c.from); }))
    return wider;
  auto computed = conversionsKeeping(model, Keep::Computed, progress);
  auto stored = conversionsKeeping(model, Keep::Stored, progress);
  if (!computed || !stored) return cancelled();
  return stored->size() < computed->size() ? stored : computed;
}

ModelPtr withConversions(const ModelPtr& model, const std::vector<Conversion>& conversions) {
  Rewriter rewriter(model);
  std::map<std::tuple<ValueId, GraphId, ElementType>, ValueId> casts;
  for (const auto& [value, reader, partner, from, to] : conversions) {
    if (!reader.node) continue;
    const Node& node = model->node(reader.node);
    const auto data = readIfSmall(model->constant(value));
    if (const auto converted = data ? data->cast(to) : fail("not a constant")) {
      setConstantInput(rewriter, reader, *converted);
      continue;
    }
    ValueId& cast = casts[{value, node.graph, to}];
    if (!cast) cast = NodeBuilder(rewriter, node).cast(value, to);
    rewriter.setInput(reader, cast);
  }
  std::map<ValueId, ElementType> outputs;
  for (const Conversion& conversion : conversions) {
    if (!conversion.reader.node) outputs.emplace(conversion.value, conversion.to);
  }
  for (const auto& [output, to] : outputs) castOutput(rewriter, output, to);
  return rewriter.finish();
}

}  // namespace onnxscope
