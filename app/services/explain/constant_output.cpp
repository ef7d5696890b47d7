// An output may rightly stay the same for two feeds, as when nothing passes a threshold. So it is reported only if the
// node where the change is lost should have passed it on, as a product or a rounding to int8 should.

#include <algorithm>

#include "app/services/explain/silent_values.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/silent/dependence.h"
#include "core/diagnose/silent/queries.h"
#include "core/diagnose/wording.h"
#include "core/ops/ops.h"
#include "core/tensor/statistics.h"

namespace onnxscope::explain {
namespace {

// The same elements in other places, so that indices stay within their tables, and floats at half their size. A few
// numbers are settings or sizes, and stay.
Datum variedFeed(const Datum& feed) {
  constexpr int64_t mostSettings = 4;
  const Tensor& tensor = feed.tensor;
  const bool isSetting = tensor.count() <= mostSettings && (tensor.rank() < 2 || !isFloating(tensor.type()));
  if (!feed.isTensor() || tensor.count() == 0 || isSetting || tensor.type() == ElementType::String) return feed;
  Tensor varied = orThrow(Tensor::allocate(tensor.type(), tensor.dims()));
  const int64_t shift = (tensor.count() / 3 + 1) * elementBytes(tensor.type());
  std::ranges::rotate_copy(tensor.bytes(), tensor.bytes().begin() + shift, varied.mutableBytes().begin());
  if (varied.type() == ElementType::Float32) {
    for (float& element : varied.mutableAs<float>()) element /= 2;
  }
  return varied;
}

class ConstantOutputSearch {
 public:
  explicit ConstantOutputSearch(Investigation& investigation)
      : investigation_(investigation), model_(investigation.model()), run_(investigation.run) {}

  std::optional<Diagnostic> run() {
    std::vector<ValueId> unchanged;
    for (const auto& [name, feed] : run_.feeds.data) {
      const Datum& varied = otherFeeds_[name] = variedFeed(feed);
      if (varied == feed) unchanged.push_back(model_.findValue(name));
    }
    if (unchanged.size() == otherFeeds_.size()) return {};
    const RunResult other =
        orThrow(investigation_.worker.run(run_.analysis->model, otherFeeds_, run_.config, {}, investigation_.progress));
    if (other.failure) return {};
    dependence_ = dependenceOnInputs(model_, *run_.analysis->symbolic, unchanged);
    for (const ValueId output : model_.mainGraph().outputs) {
      const std::string& name = model_.value(output).name;
      if (!mayChange(output) || !other.outputs.contains(name) || !isScores(other.outputs.at(name)) ||
          other.outputs.at(name) != run_.result.outputs.at(name))
        continue;
      if (auto found = explain(output)) return found;
    }
    return {};
  }

 private:
  // Unlike a class or a count, which two feeds often share.
  static bool isScores(const Datum& output) {
    const ElementType type = output.tensor.type();
    return output.isTensor() && output.tensor.count() > 0 &&
           (isFloating(type) || (isInteger(type) && bitWidth(type) == 8));
  }

  bool mayChange(ValueId id) const { return id && dependence_[id.index] == Dependence::Values; }

  bool changes(ValueId id) const {
    const auto other = Experiment::optional(otherSteps_->value(id, investigation_.progress));
    return other && !differenceBetween(investigation_.valueOf(id), *other).agrees();
  }

  std::optional<Diagnostic> explain(ValueId output) {
    if (!otherSteps_) {
      otherSteps_ = std::make_unique<Stepper>(investigation_.worker, run_.analysis->model, otherFeeds_, run_.config);
      orThrow(otherSteps_->advance({}, investigation_.progress));
    }
    if (investigation_.stepThrough().failure || otherSteps_->state().failure || changes(output)) return {};
    // Outputs share their past, and no node is looked at twice.
    for (ValueId id = output; model_.producer(id) && visited_.insert(model_.producer(id)).second;) {
      const Node& node = model_.node(model_.producer(id));
      std::vector<ValueId> inputs = node.inputs;
      std::erase_if(inputs, [&](ValueId input) { return !mayChange(input); });
      if (inputs.empty()) break;
      const auto changing = std::ranges::find_if(inputs, [&](ValueId input) { return changes(input); });
      if (changing != inputs.end()) return explainAt(node, *changing, output);
      id = inputs.front();
    }
    return {};
  }

  static bool chooses(const Node& node, const Datum& result) {
    using enum ops::Category;
    const ops::Category category = ops::describe(node).category;
    return category == Reduction || category == Indexing || category == Control || category == Other ||
           result.tensor.type() == ElementType::Bool || ops::has(node, ops::ReadsOnlyShape) ||
           ops::isAnyOf(node, {"Relu", "ThresholdedRelu", "Shrink", "Clip", "Max", "Min", "Where", "Sign", "Hardmax"});
  }

  // An operand of a product that holds only zeros.
  ValueId zeroFactorOf(const Node& node) const {
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const bool isFactor = node.is("Mul") || (node.is("Gather") && slot == 0) ||
                            (ops::describe(node).cost != ops::Cost::None && slot < 2);
      const Datum value = isFactor ? investigation_.valueOf(node.inputs[slot]) : Datum();
      if (value.isTensor() && statisticsOf(value.tensor).zeros == value.tensor.count()) return node.inputs[slot];
    }
    return {};
  }

  std::optional<Diagnostic> explainAt(const Node& node, ValueId input, ValueId output) const {
    // A few scores are often all at the end of their range.
    constexpr int64_t leastElements = 16;
    const Datum result = investigation_.valueOf(node.output(0));
    const Datum before = investigation_.valueOf(input);
    if (!before.isTensor() || !result.isTensor()) return {};
    Diagnostic found{
        .code = codes::constantOutput,
        .severity = Severity::Warning,
        .message = fmt::format("the output {} stays the same when the feeds change", model_.value(output).name),
        .node = node.id,
        .value = output};
    if (const ValueId zeros = zeroFactorOf(node)) {
      // A mask or a gate may be closed.
      if (!feedsBehind(model_, zeros).empty()) return {};
      // In a graph that was built by hand, they stand in for weights.
      if (!silent::wasTraced(model_)) found.severity = Severity::Note;
      found.causes.push_back(valueCause(model_, zeros, model_.value(zeros).name + " holds only zeros"));
      found.advice.emplace_back(
          "see that the trained weights were loaded before the export, and survived any conversion");
    } else {
      if (chooses(node, result) || result.tensor.count() < leastElements || !isUniform(result)) return {};
      found.causes = {
          nodeCause(model_, node.id,
                    fmt::format("{} gives {} for every element", nodeText(model_, node.id), result.tensor.text(0))),
          rangeCause(model_, input, statisticsOf(before.tensor))};
      found.advice.emplace_back(
          "see that the feeds are scaled as in training and calibration, or compute this node in a wider type");
    }
    return found;
  }

  Investigation& investigation_;
  const Model& model_;
  const DiagnosedRun& run_;
  NamedData otherFeeds_;
  std::unique_ptr<Stepper> otherSteps_;
  std::vector<Dependence> dependence_;
  std::set<NodeId> visited_;
};

}  // namespace

// Generated feeds may be far from what the model expects, and then say little about it.
std::optional<Diagnostic> findConstantOutput(Investigation& investigation) {
  return investigation.run.feeds.generated.empty() ? ConstantOutputSearch(investigation).run() : std::nullopt;
}

}  // namespace onnxscope::explain
