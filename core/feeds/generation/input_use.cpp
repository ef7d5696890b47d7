#include "core/feeds/generation/input_use.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/feeds/generation/operand_needs.h"

namespace onnxscope {
namespace {

// What gives an input its meaning is near it. The bound keeps many inputs times a long chain from being slow.
constexpr int mostUses = 2000;

// A value whose elements are scale * x + offset, for the input's elements x.
struct Trace {
  ValueId value;
  double scale = 1;
  double offset = 0;
  bool isTruth = false;  // It has been through a comparison, so that holds only where x is 0 or 1.

  Trace then(ValueId next, double factor = 1, double shift = 0) const {
    return {next, scale * factor, offset * factor + shift, isTruth};
  }
  double inputFor(double element) const { return (element - offset) / scale + 0.0; }
};

class InputUseFinder {
 public:
  InputUseFinder(const Model& model, const Shapes& symbolic, const Sizes& sizes, ValueId input)
      : model_(model), symbolic_(symbolic), needs_(model, symbolic, sizes), input_(input) {}

  InputUse run() {
    reach({input_});
    int budget = mostUses;
    for (size_t i = 0; i < traces_.size(); ++i) {
      const Trace trace = traces_[i];
      for (const Use& use : model_.uses(trace.value)) {
        if (--budget < 0) return use_;
        const Node& node = model_.node(use.node);
        note(trace, node, use.slot);
        follow(trace, node, use.slot);
      }
    }
    return use_;
  }

 private:
  bool isFloatInput() const { return isFloating(symbolic_.of(input_).element); }

  void reach(const Trace& trace) {
    const bool isUsable = std::isnormal(trace.scale) && std::isfinite(trace.offset);
    if (trace.value && isUsable && seen_.insert(trace.value).second) traces_.push_back(trace);
  }

  void note(const Trace& trace, const Node& node, int slot) {
    if (const auto size = needs_.tableSize(node, slot); size && !trace.isTruth) {
      const double first = trace.inputFor(0);
      const double last = trace.inputFor(static_cast<double>(*size) - 1);
      use_.indexStart = std::max(use_.indexStart, std::ceil(std::min(first, last)));
      use_.indexEnd = std::min(use_.indexEnd.value_or(INFINITY), std::floor(std::max(first, last)) + 1);
    }
    if (const Attribute* known = categoriesOf(node, ElementType::String); known && use_.words.empty())
      use_.words = known->strings;
    if (!use_.values.empty()) return;
    std::vector<double> values = needs_.workingValues(node, slot);
    if (const auto choice = choiceOfBranch(trace, node, slot)) values = {*choice};
    for (double& value : values) value = trace.inputFor(value);
    const auto isPossible = [&](double value) {
      return trace.isTruth ? value == 0 || value == 1 : isFloatInput() || value == std::floor(value);
    };
    if (std::ranges::all_of(values, isPossible)) use_.values = std::move(values);
  }

  // A number that is compared with a constant to pick a branch, as a sample rate is, should be that constant.
  std::optional<double> choiceOfBranch(const Trace& trace, const Node& node, int slot) const {
    if (!node.is("Equal") || slot > 1 || trace.isTruth || needs_.count(input_) != 1) return std::nullopt;
    const auto constant = needs_.scalar(node.input(1 - slot));
    return constant > 1 ? constant : std::nullopt;
  }

  void follow(const Trace& trace, const Node& node, int slot) {
    const ValueId output = node.output(0);
    if (node.is("Cast") && node.intAttribute("to") == static_cast<int>(ElementType::Bool))
      return followTruth(trace.then(output));
    if (node.is("Not")) return reach(trace.then(output, -1, 1));
    if ((slot == 0 && (movesElements(node) || node.is("Clip") || node.is("Abs") || node.is("Mod"))) ||
        (slot > 0 && node.is("Where")) || node.is("Concat") || node.is("Min") || node.is("Max") || node.is("And")) {
      for (const ValueId each : node.outputs) reach(trace.then(each));
      return;
    }
    const GraphId body = node.is("Loop") || node.is("Scan") ? node.graphAttribute("body") : model_.functionOf(node);
    if (body && slot < std::ssize(model_.graph(body).inputs) && !(node.is("Loop") && slot < 2)) {
      return reach(trace.then(model_.graph(body).inputs[slot]));
    }
    if (slot < 2 && node.inputs.size() == 2) followArithmetic(trace, node, slot);
  }

  // Comparing floats with zero says nothing of what they should be.
  void followTruth(Trace trace) {
    trace.isTruth = true;
    if (!isFloatInput()) reach(trace);
  }

  void followArithmetic(const Trace& trace, const Node& node, int slot) {
    const bool isFollowed = node.is("Add") || node.is("Sub") || node.is("Mul") || node.is("Equal");
    const auto constant = isFollowed ? needs_.scalar(node.input(1 - slot)) : std::nullopt;
    if (!constant) return;
    const ValueId output = node.output(0);
    if (node.is("Add")) reach(trace.then(output, 1, *constant));
    if (node.is("Sub")) reach(slot == 0 ? trace.then(output, 1, -*constant) : trace.then(output, -1, *constant));
    if (node.is("Mul")) reach(trace.then(output, *constant));
    if (node.is("Equal") && *constant == 0) followTruth(trace.then(output, -1, 1));
    if (node.is("Equal") && *constant == 1) followTruth(trace.then(output));
  }

  const Model& model_;
  const Shapes& symbolic_;
  OperandNeeds needs_;
  ValueId input_;
  std::vector<Trace> traces_;
  std::unordered_set<ValueId> seen_;
  InputUse use_;
};

}  // namespace

InputUse useOf(const Model& model, const Shapes& symbolic, const Sizes& sizes, ValueId input) {
  return InputUseFinder(model, symbolic, sizes, input).run();
}

}  // namespace onnxscope
