// A quantised tensor has one scale, which its largest values set. Where a Concat joins boxes of hundreds of pixels with
// scores below 1, the scores fall between its steps.

#include <algorithm>
#include <cmath>

#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/model/queries.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/silent_faults.h"
#include "core/tensor/rounding.h"

namespace onnxscope::silent {
namespace {

constexpr int mostNodesBack = 16;

// One of the tensors that share a scale, and the largest size that its values can have.
struct JoinedPart {
  ValueId value;
  double limit = INFINITY;
};

class ScaleCheck {
 public:
  explicit ScaleCheck(Examination& exam) : exam_(exam), model_(exam.model) {}

  void checkQuantize(const Node& quantize) {
    const Node* concat = concatBehind(quantize.input(0));
    if (!concat) return;
    std::vector<JoinedPart> parts;
    for (const ValueId input : concat->inputs) parts.push_back({input, limitOf(input)});
    checkSteps(quantize, *concat, parts);
  }

  // After the output's scale and zero point come each part with its own.
  void checkQuantizedConcat(const Node& concat) {
    std::vector<JoinedPart> parts;
    for (size_t slot = 2; slot + 2 < concat.inputs.size(); slot += 3)
      parts.push_back({concat.inputs[slot], limitOfQuantized(concat, slot)});
    checkSteps(concat, concat, parts);
  }

 private:
  const Node* concatBehind(ValueId value) const {
    const Node* node = producerNode(model_, value);
    for (int step = 0; node && step < mostNodesBack && ops::has(*node, ops::Rearranges); ++step)
      node = producerNode(model_, node->input(0));
    return node && node->is("Concat") ? node : nullptr;
  }

  // Of the integers at that slot, whose scale and zero point follow them.
  double limitOfQuantized(const Node& node, size_t slot) const {
    const ElementType type = exam_.symbolic.of(node.input(slot)).element;
    const auto scale = fixedNumber(model_, node.input(slot + 1));
    const auto zero = node.input(slot + 2) ? fixedNumber(model_, node.input(slot + 2)) : 0.0;
    if (!scale || !zero || !isInteger(type)) return INFINITY;
    const auto [lowest, highest] = limitsOf(type);
    return *scale * std::max(*zero - lowest, highest - *zero);
  }

  double limitOf(ValueId value) const {
    double limit = INFINITY;
    const Node* node = producerNode(model_, value);
    for (int step = 0; node && step < mostNodesBack; ++step) {
      if (ops::isAnyOf(*node, {"Sigmoid", "HardSigmoid", "Softmax", "Tanh"})) return std::min(limit, 1.0);
      if (ops::isDequantize(*node)) limit = std::min(limit, limitOfQuantized(*node, 0));
      if (!ops::has(*node, ops::Quantizes | ops::Rearranges) && !ops::isAnyOf(*node, {"Slice", "Split", "Gather"}))
        break;
      node = producerNode(model_, node->input(0));
    }
    return limit;
  }

  // Leaving the Concat in float helps only if the part has not lost its steps before.
  bool canLeaveInFloat(const Node& quantize, const JoinedPart& part, double scale) const {
    const Node* producer = producerNode(model_, part.value);
    if (!ops::isQuantize(quantize) ||
        (producer && ops::isDequantize(*producer) && fixedNumber(model_, producer->input(1)) >= scale))
      return false;
    const ValueId result = quantize.output(0);
    return result && !model_.isGraphOutput(result) && std::ranges::all_of(model_.uses(result), [&](Use use) {
             return use.slot == 0 && ops::isDequantize(model_.node(use.node)) && model_.node(use.node).output(0);
           });
  }

  void checkSteps(const Node& quantize, const Node& concat, const std::vector<JoinedPart>& parts) {
    constexpr double leastSteps = 8;
    constexpr double leastRatio = 16;
    const ValueId holder = quantize.input(ops::isQuantize(quantize) ? 1 : 0);
    const auto scale = fixedNumber(model_, holder);
    if (!scale || *scale <= 0 || parts.empty() || !isInteger(exam_.symbolic.of(quantize.output(0)).element)) return;
    const auto [small, large] = std::ranges::minmax(parts, {}, &JoinedPart::limit);
    const double steps = small.limit / *scale;
    if (!(steps < leastSteps) || !(large.limit >= small.limit * leastRatio)) return;

    const std::string& name = model_.value(small.value).name;
    Diagnostic found{
        .code = codes::sharedScale,
        .severity = Severity::Warning,
        .message = steps < 0.5 ? fmt::format("it rounds every value of {} to 0", name)
                               : fmt::format("it leaves {} only {:.0f} steps besides 0", name, std::round(steps)),
        .details = {fmt::format("those values reach {:.3g}, and one step is {:.3g}", small.limit, *scale)},
        .node = quantize.id,
        .causes = {nodeCause(model_, concat.id,
                             fmt::format(
                                 "{} joins them with {}{}", nodeText(model_, concat.id), model_.value(large.value).name,
                                 std::isfinite(large.limit) ? fmt::format(", which reaches {:.3g}", large.limit) : "")),
                   valueCause(model_, holder, fmt::format("{} is one scale for both", model_.value(holder).name))},
        .advice = {
            fmt::format("return the parts as separate outputs, scale them alike, or exclude {} from quantisation",
                        model_.displayName(concat.id))}};
    if (canLeaveInFloat(quantize, small, *scale))
      found.fixes.push_back(Fix::guess(leaveUnquantized(quantize.id), "your target can compute this Concat in float"));
    exam_.report(std::move(found));
  }

  Examination& exam_;
  const Model& model_;
};

}  // namespace

void checkSharedScales(Examination& exam) {
  ScaleCheck check(exam);
  for (const NodeId id : exam.model.allNodes()) {
    const Node& node = exam.model.node(id);
    if (ops::isQuantize(node)) check.checkQuantize(node);
    if (node.opType == "QLinearConcat") check.checkQuantizedConcat(node);
  }
}

}  // namespace onnxscope::silent
