#include <algorithm>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// Operators that make a tensor from attributes or sizes.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

void constant(Op& op) {
  const Attribute& value = op.node().attributes.at(0);
  const auto dimsOf = [&](AttributeKind single, size_t count) {
    if (value.kind == single && count != 1) Op::giveUp("has no value");
    return value.kind == single ? Dims{} : Dims{static_cast<int64_t>(count)};
  };
  Engine& engine = op.engine();
  switch (value.kind) {
    case AttributeKind::Int:
    case AttributeKind::Ints:
      op.out() = engine.knownOf(Tensor::of(dimsOf(AttributeKind::Int, value.ints.size()), value.ints));
      break;
    case AttributeKind::Float:
    case AttributeKind::Floats:
      op.out() = engine.knownOf(Tensor::of(dimsOf(AttributeKind::Float, value.floats.size()), value.floats));
      break;
    case AttributeKind::String:
    case AttributeKind::Strings:
      op.setType(String);
      op.setShape(shapeOf(dimsOf(AttributeKind::String, value.strings.size())));
      break;
    default: op.out() = engine.knownOf(*value.tensors.at(0));
  }
}

void constantOfShape(Op& op) {
  const Attribute* value = op.node().attribute("value");
  const Known fill =
      value ? op.engine().knownOf(*value->tensors.at(0)) : Known{{ValueKind::Tensor, Float32, {}, Shape{{0}}}};
  op.setType(fill.element);
  op.setShape(sizesIn(op, 0));
  if (!fill.elements) return;
  const Dim& element = fill.elements->at(0);
  fillElements(op, [&](const Dims&) { return element; });
  if (element.expr.isKnown()) op.setExtremes({element, element});
}

void shape(Op& op) {
  op.setType(Int64);
  if (!op.hasRank(0)) return op.setShape({Dim{}});
  const Axes axes = op.shape(0);
  const auto clamped = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + axes.size() : index, 0, axes.size());
  };
  const int64_t end = clamped(op.integer("end", axes.size()));
  const Axes part = axes.before(end).from(std::min(clamped(op.integer("start", 0)), end));
  op.setShape({{part.size()}});
  op.out().elements = part.copy();
}

void size(Op& op) {
  op.setType(Int64);
  op.setShape({});
  op.out().elements = Shape{op.product(op.shape(0))};
}

void range(Op& op) {
  const Dim start = op.scalar(0);
  const Dim limit = op.scalar(1);
  const Dim delta = op.has(2) ? op.scalar(2) : Dim{1};
  const bool integral = start.fraction < 0 && limit.fraction < 0 && delta.fraction < 0;
  const Expr steps = integral
                         ? ceilDiv(limit - start, delta)
                         : divide(subtract(op.real(limit), op.real(start), op.type(0)), op.real(delta), Float64).ceil();
  const Dim count = op.orFromData(op.derive(maximum(steps, 0), {limit, start, delta}));
  op.setShape({count});
  if (!isInteger(op.type(0))) return;

  fillElements(op, [&](const Dims& at) { return op.derive(start + delta * at[0], {limit, start, delta}); });
  const Dim last = op.derive(start + delta * (steps - 1), {limit, start, delta});
  if (!delta.expr.constant() || !last.expr.isKnown()) return;
  const bool rises = delta.expr.constant() > 0;
  op.setExtremes({rises ? start : last, rises ? last : start, delta.expr == 1});
}

void random(Op& op) {
  op.setType(op.typeAttribute("dtype", Float32));
  if (const auto dims = op.node().intsAttribute("shape")) op.setShape(shapeOf(*dims));
}

void multinomial(Op& op) {
  op.setType(op.typeAttribute("dtype", Int32));
  op.setShape({op.shape(0, 2)[0], {op.integer("sample_size", 1)}});
}

void oneHot(Op& op) {
  op.setType(op.type(2));
  const Axes indices = op.shape(0);
  const int axis = op.axis(op.integer("axis", -1), indices.size() + 1);
  const Dim depth = op.orFromData(op.derive(op.real(op.scalar(1)).trunc(), {op.scalar(1)}));
  op.setShape(join({indices.before(axis), {depth}, indices.from(axis)}));
}

}  // namespace

Family generatorRules() {
  return {
      {"Constant", constant},
      {"ConstantOfShape", constantOfShape},
      {"Shape", shape},
      {"Size", size},
      {"Range ms:Range", range},
      {"RandomNormal RandomUniform", random},
      {"Multinomial", multinomial},
      {"OneHot", oneHot},
  };
}

}  // namespace onnxscope::shapes
