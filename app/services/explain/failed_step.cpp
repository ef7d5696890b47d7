#include <algorithm>

#include "app/services/explain/investigation.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/wording.h"
#include "core/model/schema.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/equations.h"
#include "providers/api/exhaustion.h"

namespace onnxscope::explain {
namespace {

class FailedStep {
 public:
  FailedStep(Investigation& investigation, const Analysis& analysis, NodeId id)
      : investigation_(investigation), analysis_(analysis), model_(*analysis.model), node_(model_.node(id)) {
    for (const ValueId input : node_.inputs) inputs_.push_back(investigation.valueOf(input));
  }

  std::optional<Diagnostic> badIndex() const {
    return hasTwoTensors() ? indexFault(model_, node_.id, inputs_[0].tensor.dims(), inputs_[1].tensor) : std::nullopt;
  }

  // A size that depends on data, such as the number of detections, is 0.
  std::optional<Diagnostic> emptyAxis() const {
    if (!node_.is("Reshape") || !hasTwoTensors() || inputs_[0].tensor.count() != 0) return {};
    Sizes zeros;
    for (int axis = 0; axis < inputs_[0].tensor.rank(); ++axis) {
      if (inputs_[0].tensor.dims()[axis] != 0) continue;
      for (const std::string& symbol : sizeAt(*analysis_.symbolic, {node_.input(0), axis}).symbols()) zeros[symbol] = 0;
    }
    const std::vector<int64_t> target = inputs_[1].tensor.integers();
    const auto zero = std::ranges::find(target, 0);
    if (zero == target.end()) return {};
    std::vector<NodeId> reshapes{node_.id};
    for (const auto& [other, element] : reshapesOfEmpty(model_, *analysis_.symbolic, zeros)) {
      if (other != node_.id) reshapes.push_back(other);
    }
    Diagnostic found =
        emptyAxisFault(model_, *analysis_.symbolic, node_.id, static_cast<int>(zero - target.begin()), reshapes);
    found.details = {
        fmt::format("the input is {} and the target {}", dimsText(inputs_[0].tensor.dims()), dimsText(target))};
    return found;
  }

  // The node runs once its inputs of one type have another.
  std::optional<Diagnostic> missingKernel() const {
    using enum ElementType;
    const OperatorSchema* schema = findSchema(model_, node_);
    if (!schema || !node_.subgraphs().empty()) return {};
    std::set<ElementType> tried;
    for (size_t slot = 0; slot < inputs_.size(); ++slot) {
      const ElementType from = inputs_[slot].tensor.type();
      if (!inputs_[slot].isTensor() || from == String || from == Float32 || !tried.insert(from).second) continue;
      auto types = isFloating(from) ? std::vector{Float32} : std::vector{Int64, Int32, Float64, Float32};
      std::ranges::stable_partition(types, [&](ElementType to) { return holdsEveryValue(to, from); });
      for (const ElementType to : types) {
        if (to != from && runsWith(*schema, from, to)) return refusedType(node_.inputs[slot], from, to);
      }
    }
    return {};
  }

  Diagnostic unexplained(bool isRefusal) const {
    Diagnostic found{.code = isRefusal ? codes::unsupportedOperator : codes::runtimeFailure,
                     .message = isRefusal ? fmt::format("{} refuses this {}", analysis_.runtime.name, node_.opType)
                                          : "it fails on the values that reach it",
                     .node = node_.id};
    for (size_t slot = 0; slot < inputs_.size(); ++slot) {
      if (inputs_[slot].kind != Datum::Kind::None)
        found.details.push_back(
            fmt::format("{} is {}", model_.value(node_.inputs[slot]).name, valueText(inputs_[slot])));
    }
    found.details = shortened(found.details);
    if (isRefusal) {
      found.advice.emplace_back("try another provider, or export the model without this operator");
    } else {
      addDataCauses(found);
    }
    return found;
  }

 private:
  bool hasTwoTensors() const { return inputs_.size() >= 2 && inputs_[0].isTensor() && inputs_[1].isTensor(); }

  static std::string valueText(const Datum& value) {
    if (!value.isTensor() || value.tensor.count() == 0 || value.tensor.count() > 6 || !isInteger(value.tensor.type()))
      return datumText(value);
    return fmt::format("{} = {}", datumText(value), dimsText(value.tensor.integers()));
  }

  // Inference saw no fault, so if a size is to blame it is one that data decides.
  void addDataCauses(Diagnostic& found) const {
    std::set<std::string> seen;
    for (const ValueId input : node_.inputs) {
      if (!input) continue;
      const ValueShape& shape = analysis_.symbolic->of(input);
      for (const auto& sizes : {shape.shape, shape.elements}) {
        for (const Dim& size : sizes.value_or(std::vector<Dim>{})) {
          for (const std::string& identifier : size.expr.symbols()) {
            const Symbol* symbol = analysis_.symbolic->findSymbol(identifier);
            if (!symbol || !symbol->dataNode || seen.size() == 2 || !seen.insert(identifier).second) continue;
            found.causes.push_back(
                nodeCause(model_, symbol->dataNode,
                          fmt::format("a size of {} depends on the data, at {}", model_.value(input).name,
                                      nodeText(model_, symbol->dataNode))));
          }
        }
      }
    }
  }

  bool runsWith(const OperatorSchema& schema, ElementType from, ElementType to) const {
    std::vector<Datum> converted = inputs_;
    for (size_t slot = 0; slot < converted.size(); ++slot) {
      const FormalParameter* formal = schema.input(slot);
      if (!formal || converted[slot].tensor.type() != from || std::ranges::count(formal->tensorTypes, to) == 0)
        continue;
      converted[slot] = converted[slot].tensor.cast(to).value_or(Tensor{});
    }
    return converted != inputs_ &&
           Experiment::optional(investigation_.stepper->tryNode(node_.id, converted, investigation_.progress));
  }

  Diagnostic refusedType(ValueId input, ElementType from, ElementType to) const {
    std::vector<NodeId> alike;
    std::ranges::copy_if(model_.allNodes(), std::back_inserter(alike), [&](NodeId id) {
      const Node& other = model_.node(id);
      return other.opType == node_.opType && other.domain == node_.domain &&
             std::ranges::any_of(other.inputs,
                                 [&](ValueId value) { return value && analysis_.symbolic->of(value).element == from; });
    });
    Diagnostic found{
        .code = codes::unsupportedOperator,
        .message = fmt::format("{} has no {} for {}", analysis_.runtime.name, node_.opType, typeName(from)),
        .details = {fmt::format("the node runs in {}", typeName(to))},
        .node = node_.id,
        .causes = {valueCause(model_, input, fmt::format("{} is {}", model_.value(input).name, typeName(from)))}};
    if (const auto origin = typeOriginCause(model_, *analysis_.symbolic, input)) found.causes.push_back(*origin);
    std::string title =
        fmt::format("Compute {} in {}", counted(std::ssize(alike), node_.opType + " node"), typeName(to));
    found.fixes.push_back(
        Fix::certainIf(holdsEveryValue(to, from), computeIn(std::move(title), alike, from, to),
                       fmt::format("{} is wide enough for the {} values that reach it", typeName(to), typeName(from))));
    return found;
  }

  Investigation& investigation_;
  const Analysis& analysis_;
  const Model& model_;
  const Node& node_;
  std::vector<Datum> inputs_;
};

}  // namespace

Diagnostic explainStep(Investigation& investigation, const Analysis& analysis, NodeId node, bool isRefusal) {
  const FailedStep step(investigation, analysis, node);
  std::optional<Diagnostic> found = step.badIndex();
  if (!found) found = step.emptyAxis();
  // A division by zero also goes away in floats, and a lack of memory in a narrower type.
  const bool mayLackKernel =
      (isRefusal || !analysis.model->node(node).is("Div")) && !ranOutOfMemory(*investigation.run.result.failure);
  if (!found && mayLackKernel) found = step.missingKernel();
  return found ? *found : step.unexplained(isRefusal);
}

}  // namespace onnxscope::explain
