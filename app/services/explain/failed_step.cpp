#include <algorithm>

#include "app/services/explain/investigation.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/wording.h"
#include "core/feeds/generation/recipe.h"
#include "core/model/schema.h"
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
    const OperatorSchema* schema = findSchema(model_, node_);
    if (!schema || !node_.subgraphs().empty()) return {};
    std::set<ElementType> tried;
    for (size_t slot = 0; slot < inputs_.size(); ++slot) {
      const ElementType from = inputs_[slot].tensor.type();
      if (!inputs_[slot].isTensor() || !tried.insert(from).second) continue;
      for (const ElementType to : substituteTypes(from)) {
        if (runsWith(*schema, from, to)) return refusedType(node_.inputs[slot], from, to);
      }
    }
    return {};
  }

  Diagnostic unexplained(bool isRefusal) const {
    Diagnostic found{.code = isRefusal ? codes::unsupportedOperator : codes::runtimeFailure,
                     .message = isRefusal ? fmt::format("{} refuses this {}", analysis_.runtime.name, node_.opType)
                                          : fmt::format("{} fails in this {}", analysis_.runtime.name, node_.opType),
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
      addValueCauses(found);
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

  // Whether the node runs once those inputs hold one number throughout, at the same shapes.
  bool runsFilled(const std::vector<size_t>& slots, int64_t number) const {
    std::vector<Datum> filled = inputs_;
    for (const size_t slot : slots) {
      const Tensor& own = inputs_[slot].tensor;
      filled[slot] = generate(Recipe::constant(static_cast<double>(number)), own.type(), own.dims(), 0).value_or(own);
    }
    return filled != inputs_ &&
           Experiment::optional(investigation_.stepper->tryNode(node_.id, filled, investigation_.progress));
  }

  // The values are at fault only if the node runs on others.
  void addValueCauses(Diagnostic& found) const {
    constexpr size_t mostTried = 12;
    if (!node_.subgraphs().empty() || model_.functionOf(node_) || ranOutOfMemory(*investigation_.run.result.failure))
      return;
    std::vector<size_t> slots;
    for (size_t slot = 0; slot < inputs_.size(); ++slot) {
      if (inputs_[slot].isTensor()) slots.push_back(slot);
    }
    // A constant is the last to be suspected.
    std::ranges::stable_partition(slots, [&](size_t slot) { return !model_.constant(node_.inputs[slot]); });
    for (const size_t slot : std::span(slots).first(std::min(slots.size(), mostTried))) {
      for (const int64_t number : {1, 0}) {
        if (runsFilled({slot}, number)) return blameValues(node_.inputs[slot], number, found);
      }
    }
    if (runsFilled(slots, 1) || runsFilled(slots, 0)) {
      found.message = "it fails on the values that reach it";
    } else if (!slots.empty()) {
      found.details.emplace_back("it fails on zeros and on ones too, so look at the shapes and the attributes first");
    }
  }

  void blameValues(ValueId input, int64_t working, Diagnostic& found) const {
    const std::string& name = model_.value(input).name;
    found.message = "it fails on the values that reach it";
    found.causes.push_back(valueCause(model_, input, fmt::format("it runs when {} is all {}s", name, working)));
    const std::vector<ValueId> feeds = feedsBehind(model_, input);
    if (feeds.empty()) return;
    const std::string& feed = model_.value(feeds.front()).name;
    if (feeds.front() != input)
      found.causes.push_back(valueCause(model_, feeds.front(), fmt::format("{} is computed from {}", name, feed)));
    if (investigation_.run.feeds.generated.contains(feed))
      found.advice.push_back(fmt::format("{} was generated: feed real values for it", feed));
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
    std::erase(alike, node_.id);
    alike.insert(alike.begin(), node_.id);
    return missingKernelFault(model_, *analysis_.symbolic, analysis_.runtime.name, alike, input, from, to);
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
