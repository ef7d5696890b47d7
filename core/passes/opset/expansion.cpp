#include "core/passes/opset/expansion.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope::opsets {
namespace {

std::vector<DeclaredType> inputTypes(const Rewriter& rewriter, const Node& node) {
  std::vector<DeclaredType> types;
  for (const ValueId input : node.inputs) {
    DeclaredType& type = types.emplace_back();
    if (!input || rewriter.shape(input).element == ElementType::Undefined) continue;
    const ValueShape& shape = rewriter.shape(input);
    type = {.kind = ValueKind::Tensor, .element = shape.element};
    if (!shape.shape) continue;
    type.shape.emplace();
    for (const Dim& dim : *shape.shape) type.shape->push_back({.size = dim.expr.constant()});
  }
  return types;
}

// A body may be written for a later opset, in operators that have only gained element types since.
bool fitsOpset(const Model& body, const Node& node, int64_t opset) {
  const OperatorSchema* written = findSchema(body, node);
  const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
  if (!written || !schema || !node.subgraphs().empty()) return false;
  // Their newer attributes matter only to the float8 types.
  if (node.is("Cast") || node.is("CastLike"))
    if (std::ranges::all_of(node.attributes,
                            [&](const Attribute& of) { return hasAttribute(node.opType, opset, of.name); }))
      return true;
  const auto sameAttribute = [](const FormalAttribute& a, const FormalAttribute& b) {
    return a.name == b.name && a.defaultValue == b.defaultValue;
  };
  return schema == written || (schema->inputs.size() == written->inputs.size() &&
                               std::ranges::equal(schema->attributes, written->attributes, sameAttribute));
}

}  // namespace

void expandIntoFunctionBody(Rewriter& rewriter, NodeId id, int64_t opset) {
  const Node node = rewriter.node(id);
  const std::string lack = fmt::format("the operator is new in opset {}", opset);
  if (!findSchema("", node.opType, opset)->hasFunctionBody) refuse("{}", lack);
  if (std::ranges::any_of(node.attributes, [](const Attribute& of) { return !of.reference.empty(); }))
    refuse("{}, and takes attributes from the caller of its function", lack);
  const Result<ModelPtr> expanded = expandStandardFunction(node, opset, inputTypes(rewriter, node));
  if (!expanded) refuse("{}, and its parts depend on types that are not known here", lack);
  const Model& body = **expanded;
  for (const NodeId part : body.mainGraph().nodes) {
    const Node& piece = body.node(part);
    if (!fitsOpset(body, piece, opset)) refuse("{}, and the {} in its definition is newer still", lack, piece.opType);
  }

  std::unordered_map<ValueId, ValueId> values{{ValueId{}, ValueId{}}};
  const auto bind = [&](const std::vector<ValueId>& formal, std::vector<ValueId> actual) {
    std::erase(actual, ValueId{});
    for (size_t i = 0; i < formal.size(); ++i) values[formal[i]] = actual.at(i);
  };
  bind(body.mainGraph().inputs, node.inputs);
  bind(body.mainGraph().outputs, node.outputs);

  rewriter.removeNode(id);
  NodeBuilder builder(rewriter, node);
  std::vector<ValueId> inner;
  for (const NodeId part : body.mainGraph().nodes) {
    const Node& piece = body.node(part);
    if (piece.is("Constant") && !values.contains(piece.output(0))) {
      inner.push_back(builder.constant(orThrow(body.constant(piece.output(0))->read())));
      values[piece.output(0)] = inner.back();
      continue;
    }
    std::vector<ValueId> inputs;
    for (const ValueId input : piece.inputs) inputs.push_back(values.at(input));
    const ValueId first = builder.add(piece.opType, std::move(inputs), piece.attributes, values[piece.output(0)]);
    inner.push_back(first);
    values[piece.output(0)] = first;
    for (int slot = 1; slot < std::ssize(piece.outputs); ++slot) {
      ValueId& output = values[piece.outputs[slot]];
      if (!output && piece.outputs[slot]) output = rewriter.addValue(node.graph, rewriter.value(first).name);
      rewriter.setOutput(rewriter.producer(first)->id, slot, output);
    }
  }
  // What served only the optional outputs that the node leaves out.
  for (const ValueId value : inner)
    if (std::ranges::count(node.outputs, value) == 0) rewriter.prune(value);
  for (const ValueId input : node.inputs) rewriter.pruneConstant(input);
}

}  // namespace onnxscope::opsets
