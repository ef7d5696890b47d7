#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/pasted/paste.h"
#include "core/diagnose/quotes.h"
#include "core/passes/repairs/branches.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope::pasted {
namespace {

std::vector<std::string> branchShapeLines(const Model& model, const Shapes& shapes, const Node& node) {
  std::vector<std::string> lines;
  for (const char* name : {"then_branch", "else_branch"}) {
    const GraphId branch = node.graphAttribute(name);
    if (!branch || model.graph(branch).outputs.empty() || !model.graph(branch).outputs.front()) continue;
    const ValueShape& result = shapes.of(model.graph(branch).outputs.front());
    if (result.shape) lines.push_back(fmt::format("{} gives {}", name, shapeText(result)));
  }
  return lines;
}

// A runtime that refuses one If would stop at the next, so all that are decided go at once.
Fix inliningOfDecided(const Paste& paste) {
  std::map<NodeId, bool> decided = knownConditions(paste.model, *paste.analysis.symbolic);
  std::string title = decided.size() == 1 ? "Replace the If by the branch that always runs"
                                          : fmt::format("Replace {} by the branches that always run",
                                                        counted(std::ssize(decided), "If node"));
  return Fix::certain(inlineBranches(std::move(title), std::move(decided)));
}

// Without feeds the first guess is then_branch, which for a squeeze is the one that squeezes.
std::vector<Fix> guessedInlinings(const Paste& paste, NodeId node) {
  const Analysis& analysis = paste.analysis;
  const bool likelier = !analysis.concrete || knownCondition(paste.model, *analysis.concrete, node).value_or(true);
  std::vector<Fix> fixes;
  for (const bool condition : {likelier, !likelier}) {
    fixes.push_back(
        Fix::guess(inlineBranches(fmt::format("Replace the If by its {}", condition ? "then_branch" : "else_branch"),
                                  {{node, condition}}),
                   fmt::format("its condition is {} for all your inputs", condition)));
  }
  return fixes;
}

// Of the node's types, the one that the message names or that runtimes lack most often.
ValueId inputOfRareType(const Paste& paste, const Node& node) {
  using enum ElementType;
  const auto typeOf = [&](ValueId id) { return id ? paste.analysis.symbolic->of(id).element : Undefined; };
  std::vector<ElementType> suspects{Float64, BFloat16, Float16};
  if (const std::vector<ElementType> quoted = quotedTypes(paste.text);
      !quoted.empty() && quoted.back() != Float32 && paste.says({"type"}))
    suspects.insert(suspects.begin(), quoted.back());
  for (const ElementType type : suspects) {
    if (const auto input = std::ranges::find(node.inputs, type, typeOf); input != node.inputs.end()) return *input;
  }
  return {};
}

Diagnostic refusedNode(const Paste& paste) {
  const Model& model = paste.model;
  const Shapes& shapes = *paste.analysis.symbolic;
  const Node& node = model.node(paste.location.node);
  std::vector<NodeId> alike = filtered(model.allNodes(), [&](NodeId id) {
    return model.node(id).opType == node.opType && model.node(id).domain == node.domain;
  });
  Diagnostic found{
      .code = codes::unsupportedOperator,
      .message = fmt::format("that runtime does not take this {}", node.opType),
      .details = inputLines(model, node.id, shapes, nullptr),
      .node = node.id,
      .causes = {nodeCause(
          model, node.id,
          fmt::format("the model has {} of version {} of {}", counted(std::ssize(alike), node.opType + " node"),
                      model.opsetOf(node), node.domain.empty() ? "ai.onnx" : node.domain))},
      .advice = {"try a newer or fuller build of that runtime, another opset (onnxscope edit --opset), or an export "
                 "without this operator"}};
  const ValueId input = inputOfRareType(paste, node);
  if (!input) return found;
  const ElementType type = shapes.of(input).element;
  found.causes.push_back(valueCause(
      model, input, fmt::format("{} is {}, for which it may have no kernel", model.value(input).name, typeName(type))));
  if (!isFloating(type)) return found;
  found.fixes.push_back(
      Fix::guess(computeIn(fmt::format("Compute {} in float32", counted(std::ssize(alike), node.opType + " node")),
                           alike, type, ElementType::Float32),
                 fmt::format("that runtime has {} for float32, and that this is precise enough", node.opType)));
  return found;
}

// "Unsupported ONNX data type: UINT8".
Explanation byRefusedType(const Paste& paste) {
  const auto rest = paste.textAfter({"Unsupported ONNX data type", "unsupported data type", "unsupported input type"});
  const std::vector<ElementType> types =
      rest ? quotedTypes(rest->substr(0, rest->find('\n'))) : std::vector<ElementType>{};
  if (types.empty()) return {};
  const auto values = paste.model.allValues();
  const auto first =
      std::ranges::find(values, types.front(), [&](ValueId id) { return paste.analysis.symbolic->of(id).element; });
  if (first == values.end()) return {};
  const std::string_view type = typeName(types.front());
  return paste.ledBy(
      {.code = codes::unsupportedOperator,
       .message = fmt::format("that runtime has no {}", type),
       .node = paste.model.producer(*first),
       .value = *first,
       .causes = {valueCause(paste.model, *first, fmt::format("{} is {}", paste.model.value(*first).name, type))},
       .advice = {"export the model with another type there, or use a newer version of that runtime"}});
}

// An execution provider that takes only part of the graph needs stored shapes at the cut.
Explanation byUnstoredShape(const Paste& paste) {
  const ValueId value = paste.location.value;
  if (!value || !paste.model.producer(value) || !paste.says({"has no shape specified"})) return {};
  const std::string& name = paste.model.value(value).name;
  Diagnostic found{.code = codes::unknownRank,
                   .message = "the runtime does not know the shape of " + name,
                   .value = value,
                   .causes = {valueCause(paste.model, value, "the file stores no shape for " + name)}};
  if (paste.analysis.symbolic->of(value).shape) {
    found.fixes.push_back(Fix::certain(storeInferredShapes()));
  } else {
    found.causes.front().details.push_back(paste.analysis.symbolic->whyUnknown(value));
  }
  return paste.ledBy(std::move(found));
}

}  // namespace

bool refusesOperator(const Paste& paste) {
  return paste.says({"Could not find an implementation", "not a registered function", "No Op registered",
                     "Failed to find kernel", "cannot resolve operator", "No importer registered", "Plugin not found",
                     "could not find plugin", "Cannot find plugin", "UNSUPPORTED_NODE", "No conversion rule",
                     "Can't create layer", "unsupported op"});
}

Explanation byBranches(const Paste& paste) {
  const Model& model = paste.model;
  const NodeId id = paste.location.node;
  // An If that fails while it runs only passes on the failure of a node inside.
  if (!id || !model.node(id).is("If") || !model.node(id).input(0) || paste.says({"while running"})) return {};
  const Node& node = model.node(id);
  const Shapes& shapes = *paste.analysis.symbolic;
  const std::optional<bool> condition = knownCondition(model, shapes, id);
  const bool isAboutShapes = paste.says({"IIfConditional", "same shape", "same rank"});
  if (!isAboutShapes && !condition) return {};
  const std::string& flag = model.value(node.input(0)).name;
  Diagnostic found{.code = isAboutShapes ? codes::branchShapes : codes::unsupportedOperator,
                   .message = isAboutShapes ? "that runtime needs both branches to give the same shape"
                                            : "that runtime does not take this If",
                   .details = branchShapeLines(model, shapes, node),
                   .node = id};
  const auto& elements = shapes.of(node.input(0)).elements;
  if (condition) {
    found.causes = {valueCause(
        model, node.input(0), fmt::format("its condition {} is always {}, so the If is not needed", flag, *condition))};
    found.fixes = {inliningOfDecided(paste)};
  } else if (elements && elements->size() == 1 && elements->front().expr.isKnown()) {
    found.causes = {
        valueCause(model, node.input(0),
                   fmt::format("its condition {} depends on {}", flag, listed(elements->front().expr.symbols())))};
    found.fixes = guessedInlinings(paste, id);
  } else {
    found.causes = {valueCause(model, node.input(0), fmt::format("its condition {} depends on the data", flag))};
    found.advice.emplace_back("make both branches give one shape, or export each branch as a model of its own");
  }
  const GraphId then = node.graphAttribute("then_branch");
  if (then &&
      std::ranges::any_of(model.graph(then).nodes, [&](NodeId inner) { return model.node(inner).is("Squeeze"); }))
    found.advice.emplace_back(
        "squeeze(dim) is exported as such an If: take index 0 of that axis instead, as in x[:, 0]");
  return paste.ledBy(std::move(found));
}

Explanation byRefusal(const Paste& paste) {
  if (Explanation found = byUnstoredShape(paste)) return found;
  if (!paste.location.node) return byRefusedType(paste);
  const bool isRefusal =
      refusesOperator(paste) || paste.says({"not supported", "does not support", "unsupported", "NOT_IMPLEMENTED"});
  // OpenVINO's "doesn't support … dynamic rank" is about a tensor.
  if (!isRefusal || paste.says({"dynamic rank"})) return {};
  return paste.ledBy(refusedNode(paste));
}

}  // namespace onnxscope::pasted
