#include <algorithm>

#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/ops/ops.h"
#include "core/passes/lowering/families.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/rewrite/queries.h"

// A node computes in another element type, between Casts.
namespace onnxscope::lowering {
namespace {

// Its results are elements of its inputs, or say how those compare.
bool onlySelects(const Node& node) {
  return quantized::movesValues(node) ||
         ops::isAnyOf(node,
                      {"ArgMax", "ArgMin",  "Clip",  "Equal",   "Greater", "GreaterOrEqual", "Less",      "LessOrEqual",
                       "Max",    "MaxPool", "Min",   "NonZero", "Pad",     "ReduceMax",      "ReduceMin", "Relu",
                       "Sign",   "TopK",    "Trilu", "Where"});
}

// On whole numbers it gives whole numbers, whatever the type.
bool keepsWholeNumbers(const Node& node) {
  return onlySelects(node) || ops::isAnyOf(node, {"Abs", "Add", "CumSum", "Einsum", "Gemm", "MatMul", "Mul", "Neg",
                                                  "ReduceProd", "ReduceSum", "Sub"});
}

// In a wider integer type, its result has the same low bits.
bool worksInAnyIntegers(const Node& node) {
  return keepsWholeNumbers(node) || ops::isAnyOf(node, {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot", "Div",
                                                        "Mod", "Range", "ScatterElements", "ScatterND"});
}

// The type of its result does not follow from the schema, or its result depends on the type.
bool dependsOnItsTypes(const Model& model, const Node& node) {
  return ops::has(node, ops::Quantizes) || ops::drawsRandomNumbers(model, node) ||
         ops::isAnyOf(node, {"BitCast", "Cast", "CastLike", "EyeLike"});
}

bool holdsConstant(const Builder& b, Var x, ElementType type) {
  const std::optional<Tensor> values = rewrite::smallConstant(b.rewriter, x.id);
  if (!values || !isInteger(x.type)) return true;
  const Result<Tensor> back = values->cast(type).and_then([&](const Tensor& there) { return there.cast(x.type); });
  return back && *back == *values;
}

Vars computedIn(Builder& b, ElementType to, bool (*isReplaced)(ElementType)) {
  const Node& node = b.node;
  const OperatorSchema* schema = findSchema(b.rewriter.base(), node);
  require(schema && node.domain.empty() && node.subgraphs().empty() && !dependsOnItsTypes(b.rewriter.base(), node),
          "its types cannot be changed");
  const auto isTensor = [&](ValueId id) { return !id || b.rewriter.shape(id).kind == ValueKind::Tensor; };
  require(std::ranges::all_of(node.inputs, isTensor) && std::ranges::all_of(node.outputs, isTensor),
          "it is not known to work on tensors");

  std::map<std::string, ElementType> replaced;  // By type variable.
  std::vector<ValueId> inputs;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    Var x = b.optionalInput(slot);
    const FormalParameter* formal = schema->input(slot);
    if (x && isReplaced(x.type) && takesType(formal, to)) {
      require(holdsConstant(b, x, to), "a constant does not fit the type");
      replaced[formal->typeVariable] = x.type;
      x = cast(x, to);
    }
    inputs.push_back(x.id);
  }
  require(!replaced.empty(), "it has no input of that type");

  b.rewriter.setInputs(node.id, std::move(inputs));
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    const FormalParameter* formal = schema->output(slot);
    if (!node.outputs[slot] || !formal || !replaced.contains(formal->typeVariable)) continue;
    const ValueId computed = b.rewriter.detach(node.outputs[slot]);
    ValueShape shape = b.rewriter.shape(computed);
    shape.element = to;
    b.rewriter.setShape(computed, std::move(shape));
    b.site.cast(computed, replaced.at(formal->typeVariable), node.outputs[slot]);
  }
  for (const ValueId input : node.inputs) b.rewriter.pruneConstant(input);
  return {};
}

Vars halvesInFloat32(Builder& b) {
  return computedIn(b, ElementType::Float32,
                    [](ElementType type) { return type == ElementType::Float16 || type == ElementType::BFloat16; });
}

Vars smallIntegersInInt32(Builder& b) {
  require(worksInAnyIntegers(b.node), "a wider type may change its result");
  return computedIn(b, ElementType::Int32, isSmallInteger);
}

Vars smallIntegersInFloat32(Builder& b) {
  require(onlySelects(b.node) || b.node.is("Shrink"), "a floating type may change its result");
  return computedIn(b, ElementType::Float32, isSmallInteger);
}

Vars wideIntegersInInt32(Builder& b) {
  require(worksInAnyIntegers(b.node), "a narrower type may change its result");
  return computedIn(b, ElementType::Int32, [](ElementType type) {
    return type == ElementType::Int64 || type == ElementType::UInt32 || type == ElementType::UInt64;
  });
}

Vars wideIntegersInFloat32(Builder& b) {
  require(keepsWholeNumbers(b.node), "a floating type may change its result");
  return computedIn(b, ElementType::Float32, [](ElementType type) { return isInteger(type) && bitWidth(type) > 16; });
}

Vars doublesInFloat32(Builder& b) {
  return computedIn(b, ElementType::Float32, [](ElementType type) { return type == ElementType::Float64; });
}

Vars storedInItsNewType(Builder& b) {
  const ElementType to = elementTypeFromNumber(b.integer("to", 0));
  b.ignore({"saturate", "round_mode"});
  require(b.rewriter.constant(b.input(0).id) && b.input(0).type != ElementType::String, "it casts no stored numbers");
  require(bitWidth(to) >= 16 && b.input(0).type != to, "the new type is no wide one");
  return {cast(b.input(0), to)};
}

}  // namespace

Family typeLowerings() {
  const auto retyping = [](std::string_view title, Formula formula, std::string_view assumption = {}) {
    constexpr int64_t firstOpsetWithTodaysCast = 6;
    return byFormula(title, {}, std::move(formula), assumption, firstOpsetWithTodaysCast);
  };
  return {
      byFormula("Store constants in the type that they are cast to", {"Cast"}, storedInItsNewType, {}, 0),
      retyping("Compute float16 in float32", halvesInFloat32),
      retyping("Compute small integers in int32", smallIntegersInInt32),
      retyping("Compute small integers in float32", smallIntegersInFloat32),
      retyping("Compute wide integers in int32", wideIntegersInInt32, "the integers fit in int32"),
      retyping("Compute integers in float32", wideIntegersInFloat32, "the integers stay within ±16,777,216"),
      retyping("Compute float64 in float32", doublesInFloat32, "float32 is precise enough"),
  };
}

}  // namespace onnxscope::lowering
