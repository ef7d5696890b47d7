#include "core/diagnose/node_faults.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/quotes.h"
#include "core/diagnose/wording.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/equations.h"
#include "core/shapes/stored.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

bool takesTuples(const Node& node) { return ops::has(node, ops::IndexesByTuples); }

struct StrayIndices {
  int64_t count = 0;
  int64_t first = 0;
  int64_t axis = 0;  // That the first looks up in.
  int64_t largest = 0;
};

StrayIndices strayIndices(const Node& node, const Dims& table, const Tensor& indices) {
  const auto start = indexedAxis(node, static_cast<int>(table.size()));
  const int64_t tuple = takesTuples(node) && indices.rank() > 0 ? indices.dims().back() : 1;
  if (!start || !isInteger(indices.type()) || tuple > std::ssize(table) - *start) return {};
  StrayIndices stray;
  for (int64_t i = 0; i < indices.count(); ++i) {
    const int64_t index = indices.integer(i);
    const int64_t axis = *start + i % tuple;
    if (index < table[axis] && index >= -table[axis]) continue;
    if (stray.count++ == 0) stray = {1, index, axis};
    stray.largest = std::max(stray.largest, index);
  }
  return stray;
}

// Whether a Range or a CumSum counts them, with a few steps of arithmetic after it.
bool arePositions(const Model& model, ValueId indices, int steps = 6) {
  if (!indices || !model.producer(indices) || steps == 0) return false;
  const Node& node = model.node(model.producer(indices));
  if (ops::isAnyOf(node, {"CumSum", "Range"})) return true;
  if (!ops::has(node, ops::Rearranges) && !ops::isAnyOf(node, {"Add", "Cast", "Expand", "Mul", "Sub"})) return false;
  return arePositions(model, node.input(0), steps - 1) ||
         (ops::isElementwise(node) && arePositions(model, node.input(1), steps - 1));
}

std::string tooLongText(const Dims& positions, int64_t excess) {
  const std::string text = "the indices are positions, so the input is too long";
  if (positions.empty() || positions.back() <= excess) return text;
  return fmt::format("{}: a length of {} works", text, positions.back() - excess);
}

// Under some providers a runtime cuts the graph, and the tensor at the cut needs a stored rank.
void explainUnstoredRank(const Analysis& analysis, ValueId value, Diagnostic& found) {
  const Model& model = *analysis.model;
  const std::string& name = model.value(value).name;
  found.code = codes::unknownRank;
  found.message = fmt::format("the runtime does not know the rank of {}", name);
  found.causes = {valueCause(model, value, fmt::format("the file stores no shape for {}", name))};
  const ValueShape& shape = analysis.symbolic->of(value);
  if (!shape.shape) {
    found.causes.front().details.push_back(analysis.symbolic->whyUnknown(value));
    return;
  }
  const Edit store = declareTypes(fmt::format("Store the shape of {}, {}", name, shapeText(shape)),
                                  {{value, toDeclared(shape, *analysis.symbolic)}});
  found.fixes.push_back(Fix::certain(store));
}

}  // namespace

std::optional<int> indexedAxis(const Node& node, int rank) {
  if (takesTuples(node))
    return static_cast<int>(std::clamp<int64_t>(node.intAttribute("batch_dims").value_or(0), 0, rank));
  if (!node.is("Gather") && !node.is("GatherElements") && !node.is("ScatterElements")) return {};
  const int64_t axis = node.intAttribute("axis").value_or(0);
  return axis >= -rank && axis < rank ? std::optional(static_cast<int>(axis < 0 ? axis + rank : axis)) : std::nullopt;
}

bool indicesFit(const Node& node, const Dims& table, const Tensor& indices) {
  return strayIndices(node, table, indices).count == 0;
}

std::optional<Diagnostic> indexFault(const Model& model, NodeId id, const Dims& table, const Tensor& indices) {
  const Node& node = model.node(id);
  const auto [count, index, axis, largest] = strayIndices(node, table, indices);
  if (count == 0) return {};

  const int64_t size = table[axis];
  const std::string& tableName = model.value(node.input(0)).name;
  Diagnostic found{
      .code = codes::indexOutOfRange,
      .message = fmt::format(
          "index {} is outside {}, which has {}", index, tableName,
          axis == 0 ? counted(size, "row") : fmt::format("{} along axis {}", counted(size, "position"), axis)),
      .details = {fmt::format("out of range: {} of {}", count, counted(indices.count(), "index", "indices"))},
      .node = id};
  const std::vector<ValueId> feeds = feedsBehind(model, node.input(1));
  const ValueId source = feeds.empty() ? node.input(1) : feeds.front();
  found.causes.push_back(valueCause(model, source, "the indices come from " + model.value(source).name));
  found.causes.push_back(valueCause(model, node.input(0), fmt::format("{} is {}", tableName, dimsText(table))));
  if (const auto computed = computingNode(model, node.input(1))) {
    found.causes.push_back(nodeCause(model, computed, nodeText(model, computed) + " computes them"));
  }
  const bool isPastEmbedding = node.is("Gather") && model.storedData(node.input(0)) && index > 0 && size > 0;
  if (isPastEmbedding && arePositions(model, node.input(1))) {
    found.advice.push_back(tooLongText(indices.dims(), largest - size + 1));
    return found;
  }
  if (size > 0) found.advice.push_back(fmt::format("indices from 0 to {} work", size - 1));
  if (index == -100) {
    found.advice.emplace_back("-100 is PyTorch's ignore_index, which this node does not know: mask those labels first");
  } else if (isPastEmbedding && !computingNode(model, node.input(1))) {
    found.advice.emplace_back("if they are tokens, check that the tokenizer is this model's");
  }
  return found;
}

std::map<NodeId, int> reshapesOfEmpty(const Model& model, const Shapes& symbolic, const Sizes& zeros) {
  std::map<NodeId, int> reshapes;
  const auto isZero = [&](const Expr& size) { return !size.constant() && substitute(size, zeros).constant() == 0; };
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.is("Reshape") || !node.input(0) || !node.input(1) || !node.output(0)) continue;
    const auto target = symbolic.of(node.input(1)).elements.value_or(std::vector<Dim>{});
    const bool copies = node.intAttribute("allowzero").value_or(0) == 0;
    const bool infers = std::ranges::count(target, Expr(-1), &Dim::expr) > 0;
    for (int i = 0; i < std::ssize(target); ++i) {
      const Expr axis = sizeAt(symbolic, {node.input(0), i});
      const bool readsAsCopy = copies && isZero(target[i].expr) && !isZero(axis);
      const bool hidesInferred = infers && isZero(copies && target[i].expr == 0 ? axis : target[i].expr);
      if (readsAsCopy || hidesInferred) reshapes.emplace(id, i);
    }
  }
  return reshapes;
}

Diagnostic emptyAxisFault(const Model& model, const Shapes& symbolic, NodeId id, int element,
                          std::vector<NodeId> reshapes) {
  const Node& node = model.node(id);
  const Place entry{node.input(1), element, Place::Part::Element};
  const auto target = symbolic.of(entry.value).elements.value_or(std::vector<Dim>{});
  const bool infers = std::ranges::count(target, Expr(-1), &Dim::expr) > 0;
  const Expr own = sizeAt(symbolic, {node.input(0), element});
  const Expr size = sizeAt(symbolic, entry) == 0 ? own : sizeAt(symbolic, entry);
  Diagnostic found{.code = codes::emptyAxis,
                   .message = infers && size == own ? "it cannot work out the -1 of its target beside an empty axis"
                                                    : "it reads the 0 of an empty axis as \"copy the input's axis\"",
                   .node = id};
  for (const std::string& identifier : size.symbols()) {
    const Symbol* symbol = symbolic.findSymbol(identifier);
    if (!symbol || !found.causes.empty() || substitute(size, Sizes{{identifier, 0}}).constant() != 0) continue;
    if (symbol->dataNode) {
      found.causes.push_back(nodeCause(model, symbol->dataNode, nodeText(model, symbol->dataNode) + " found nothing"));
      continue;
    }
    found.causes.push_back(symbolCause(*symbol, symbolText(model, *symbol) + " is 0"));
    const ValueId input = symbol->axes.front().value;
    found.causes.push_back(valueCause(model, input, model.value(input).name + " is empty"));
  }
  found.causes.push_back(valueCause(model, entry.value,
                                    fmt::format("element {} of {} is that 0", element, model.value(entry.value).name)));
  found.fixes.push_back(Fix::certain(allowEmptyAxes(std::move(reshapes))));
  return found;
}

std::vector<ElementType> substituteTypes(ElementType type) {
  using enum ElementType;
  if (type == Float32 || !(isFloating(type) || isWhole(type))) return {};
  auto types = isFloating(type) ? std::vector{Float32} : std::vector{Int64, Int32, Float64, Float32};
  std::erase(types, type);
  std::ranges::stable_partition(types, [&](ElementType to) { return holdsEveryValue(to, type); });
  return types;
}

Diagnostic missingKernelFault(const Model& model, const Shapes& symbolic, const std::string& runtime,
                              const std::vector<NodeId>& nodes, ValueId input, ElementType from, ElementType to) {
  std::vector<std::string> operators;
  for (const NodeId id : nodes) {
    if (std::ranges::count(operators, model.node(id).opType) == 0) operators.push_back(model.node(id).opType);
  }
  Diagnostic found{
      .code = codes::unsupportedOperator,
      .message = fmt::format("{} has no {} for {}", runtime, listed(operators, "or"), typeName(from)),
      .details = {fmt::format("it has {} for {}", operators.size() == 1 ? "one" : "them", typeName(to))},
      .node = nodes.front(),
      .causes = {valueCause(model, input, fmt::format("{} is {}", model.value(input).name, typeName(from)))}};
  if (const auto origin = typeOriginCause(model, symbolic, input)) found.causes.push_back(*origin);
  found.causes.push_back(nodeCause(model, found.node, nodeText(model, found.node) + " computes in that type"));
  const std::string noun = operators.size() == 1 ? operators.front() + " node" : "node";
  std::string title = fmt::format("Compute {} in {}", counted(std::ssize(nodes), noun), typeName(to));
  // An operator that takes truth values only compares or moves them.
  const bool isExact = holdsEveryValue(to, from) || from == ElementType::Bool;
  found.fixes.push_back(
      Fix::certainIf(isExact, computeIn(std::move(title), nodes, from, to),
                     fmt::format("{} is wide enough for the {} values that reach it", typeName(to), typeName(from))));
  return found;
}

void placeAtFailure(Diagnostic& fault, const Analysis& analysis, NodeId node, std::string_view message) {
  fault.severity = Severity::Error;
  if (!node) return;
  const Model& model = *analysis.model;
  const std::string runtime = analysis.runtime.trustsStoredShapes ? analysis.runtime.name : "the runtime";
  const ValueId output = model.node(node).output(0);
  const auto real = output && analysis.concrete ? analysis.concrete->of(output).dims() : std::nullopt;
  const std::vector<Dims> quoted = quotedShapes(message);
  fault.node = node;
  if (quoted.size() == 2 && quoted[0] != quoted[1] && quoted[1] == real) {
    fault.message = runtime + " re-used a buffer of the wrong size";
    fault.details = {
        fmt::format("the output is {}, but its buffer was planned as {}", dimsText(*real), dimsText(quoted[0]))};
  } else {
    if (fault.code != codes::staleShape) fault.details.insert(fault.details.begin(), fault.message);
    fault.message = runtime + " fails here on sizes that it took from the file";
    std::ranges::copy(inputLines(model, node, *analysis.symbolic, analysis.concrete.get()),
                      std::back_inserter(fault.details));
  }
  fault.path.clear();
  fillPath(model, fault);
}

Diagnostic unexplainedFailure(const Analysis& analysis, NodeId node, ValueId value, std::string_view message) {
  const Model& model = *analysis.model;
  Diagnostic found{.code = codes::runtimeFailure,
                   .message = node ? "the runtime fails here, for a reason that the graph does not show"
                                   : "the runtime fails, and names no node",
                   .node = node,
                   .value = value};
  if (node) found.details = inputLines(model, node, *analysis.symbolic, analysis.concrete.get());
  if (message.find("rank") == std::string_view::npos) return found;
  const auto lacksRank = [&](ValueId id) { return id && !analysis.symbolic->of(id).shape; };
  const std::vector<ValueId> inputs = node ? model.node(node).inputs : std::vector<ValueId>{};
  if (const auto unknown = std::ranges::find_if(inputs, lacksRank); unknown != inputs.end()) {
    explainUnstoredRank(analysis, *unknown, found);
  } else if (message.find("dynamic rank") != std::string_view::npos) {
    const ValueId named = value || !node ? value : model.node(node).output(0);
    if (named && !model.value(named).declared.shape) explainUnstoredRank(analysis, named, found);
  }
  return found;
}

}  // namespace onnxscope
