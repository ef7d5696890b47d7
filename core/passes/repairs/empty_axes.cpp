#include <algorithm>
#include <set>

#include "core/passes/change_opset.h"
#include "core/passes/finish_edit.h"
#include "core/passes/repairs/inputs.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/equations.h"
#include "core/shapes/infer.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr int64_t firstOpsetWithAllowZero = 14;

// A size of the output as a product of the input's axes and a number; "none" if it is no such product.
ValueId productOfAxes(NodeBuilder& builder, const std::function<ValueId(int)>& axisSize, const std::vector<Dim>& axes,
                      Expr size) {
  std::vector<int> factors;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    const Expr rest = exactQuotient(size, axes[axis].expr);
    if (axes[axis].expr.constant() || !rest.isKnown()) continue;
    factors.push_back(axis);
    size = rest;
  }
  if (!size.constant()) return {};
  ValueId product = factors.empty() || size.constant() != 1 ? builder.list({*size.constant()}) : ValueId{};
  for (const int axis : factors) {
    const ValueId factor = axisSize(axis);
    product = product ? builder.add("Mul", {product, factor}) : factor;
  }
  return product;
}

// With allowzero a written 0 no longer copies, and a -1 cannot be worked out beside a 0: both are spelled out.
void spellOutTarget(Rewriter& rewriter, const Node& node, const Shapes& shapes) {
  const std::vector<Dim>& target = *shapes.of(node.input(1)).elements;
  const std::vector<Dim> input = shapes.of(node.input(0)).shape.value_or(std::vector<Dim>{});
  const bool copies = node.intAttribute("allowzero").value_or(0) == 0;
  const auto isSpecial = [&](const Dim& size) {
    return size.expr.constant() == -1 || (copies && size.expr.constant() == 0);
  };
  if (std::ranges::none_of(target, isSpecial)) return;

  NodeBuilder builder(rewriter, node);
  ValueId inputShape;
  const auto axisSize = [&](int axis) {
    if (!inputShape) inputShape = builder.add("Shape", {node.input(0)});
    return builder.element(inputShape, axis);
  };
  std::vector<ValueId> sizes;
  for (int i = 0; i < std::ssize(target); ++i) {
    ValueId size;
    if (target[i].expr == -1) size = productOfAxes(builder, axisSize, input, sizeAt(shapes, {node.output(0), i}));
    if (target[i].expr == 0 && copies) size = axisSize(i);
    sizes.push_back(size ? size : builder.element(node.input(1), i));
  }
  replaceInput(rewriter, {node.id, 1}, builder.concat(std::move(sizes)));
}

Result<ModelPtr> withEmptyAxesAllowed(const ModelPtr& model, const std::vector<NodeId>& reshapes) {
  const auto shapes = inferShapes(*model);
  if (!shapes) return fail(shapes.error());
  Rewriter rewriter(model);
  for (const NodeId id : std::set(reshapes.begin(), reshapes.end())) {
    if (!model->contains(id)) continue;
    const Node& node = model->node(id);
    if (!node.is("Reshape") || !node.input(0) || !node.output(0) || !(*shapes)->of(node.input(1)).elements) continue;
    spellOutTarget(rewriter, node, **shapes);
    rewriter.editor().node(id).setAttribute(Attribute::ofInt("allowzero", 1));
  }
  return finishEdit(rewriter);
}

}  // namespace

Edit allowEmptyAxes(std::vector<NodeId> reshapes) {
  std::string title = reshapes.size() == 1 ? "Let the Reshape take an empty axis"
                                           : fmt::format("Let {} Reshape nodes take an empty axis", reshapes.size());
  return {
      std::move(title), [reshapes = std::move(reshapes)](const ModelPtr& model) -> Result<ModelPtr> {
        const auto recent = model->opset() >= firstOpsetWithAllowZero
                                ? Result<ModelPtr>(model)
                                : changeOpset(firstOpsetWithAllowZero).apply(model);
        return recent.and_then([&](const ModelPtr& converted) { return withEmptyAxesAllowed(converted, reshapes); });
      }};
}

}  // namespace onnxscope
