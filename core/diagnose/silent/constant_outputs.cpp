// A trace records only what is done with tensors. A result that went through numpy, .item() or a Python list comes back
// as a constant, and the input that it was computed from leads nowhere.

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/dependence.h"
#include "core/diagnose/silent/queries.h"
#include "core/model/summaries.h"
#include "core/model/traversal.h"

namespace onnxscope::silent {
namespace {

constexpr const char* leftTheTraceAdvice =
    "a trace does not see what goes through numpy, .item(), .tolist() or a Python number: compute it with tensors, and "
    "export again";

// The inputs of which no output needs even the shape.
std::vector<ValueId> unusedInputs(const Model& model) {
  const std::vector<bool> isNeeded = nodesNeededFor(model, model.mainGraph().outputs);
  std::unordered_set<ValueId> captured;
  for (const NodeId id : model.mainGraph().nodes) {
    if (isNeeded[id.index]) captured.insert(model.captures(id).begin(), model.captures(id).end());
  }
  return filtered(model.feedInputs(), [&](ValueId input) {
    return !model.isGraphOutput(input) && !captured.contains(input) &&
           std::ranges::none_of(model.uses(input), [&](Use use) { return isNeeded[use.node.index]; });
  });
}

// Where an output that ignores the inputs' values gets its own.
struct ConstantSource {
  NodeId choice;   // A Softmax or an ArgMax over one position,
  ValueId stored;  // or else the largest constant behind it.
};

ConstantSource sourceOf(const Examination& exam, ValueId output, std::unordered_set<ValueId>& seen) {
  const Model& model = exam.model;
  ConstantSource source;
  for (std::vector<ValueId> pending{output}; !pending.empty();) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (!id || (!seen.insert(id).second && id != output)) continue;
    if (const WeightPtr weight = model.constant(id)) {
      if (!source.stored || weight->count() > model.constant(source.stored)->count()) source.stored = id;
    } else if (const NodeId producer = model.producer(id)) {
      const Node& node = model.node(producer);
      if (choosesAmongOne(model, exam.symbolic, node)) return {.choice = producer};
      for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (readsElements(node, slot)) pending.push_back(node.inputs[slot]);
      }
    }
  }
  return source;
}

void reportChoiceAmongOne(Examination& exam, ValueId output, const Node& choice) {
  const Model& model = exam.model;
  exam.report({.code = codes::constantOutput,
               .severity = Severity::Warning,
               .message = fmt::format("the output {} is the same whatever values are fed", model.value(output).name),
               .details = inputLines(model, choice.id, exam.symbolic, exam.concrete),
               .node = choice.id,
               .value = output,
               .causes = {nodeCause(model, choice.id, nodeText(model, choice.id) + " works along an axis of size 1")},
               .advice = {"name the axis of the classes, or use a sigmoid if there is only one score"}});
}

Diagnostic storedOutputs(const Examination& exam, const std::vector<ValueId>& outputs, ValueId stored,
                         const std::vector<ValueId>& unused) {
  const Model& model = exam.model;
  const std::string names = listed(valueNames(model, outputs), "and", 3);
  Diagnostic found{.code = codes::constantOutput,
                   .message = outputs.size() == 1 ? fmt::format("the output {} depends on no input's values", names)
                                                  : fmt::format("the outputs {} depend on no input's values", names),
                   .node = model.producer(outputs.front()),
                   .value = outputs.front()};
  if (stored) {
    const std::string& name = model.value(stored).name;
    found.causes.push_back(valueCause(
        model, stored,
        stored == found.value
            ? fmt::format("the output {} is a constant in the file", name)
            : fmt::format("the output {} is made from the constant {}", model.value(found.value).name, name)));
  }
  if (!unused.empty())
    found.causes.push_back(
        valueCause(model, unused.front(), "no output uses " + listed(valueNames(model, unused), "or", 3)));
  return found;
}

void reportUnusedInputs(Examination& exam, const std::vector<ValueId>& unused) {
  const Model& model = exam.model;
  const ValueId first = unused.front();
  const std::string& name = model.value(first).name;
  exam.report(
      {.code = codes::unusedInput,
       .severity = Severity::Warning,
       .message = fmt::format("what is fed to {} reaches no output", listed(valueNames(model, unused), "or", 3)),
       .value = first,
       .causes = {valueCause(model, first,
                             model.uses(first).empty() ? "no node reads " + name
                                                       : fmt::format("the nodes that read {} lead nowhere", name))},
       .advice = {"if the model has no need of it, remove the input",
                  "if it should count, see that the model's code uses it as a tensor"}});
}

}  // namespace

// A graph that was built by hand may return a constant, or ignore an input, on purpose.
void checkConstantOutputs(Examination& exam) {
  const Model& model = exam.model;
  const std::vector<ValueId>& outputs = model.mainGraph().outputs;
  if (outputs.empty() || exam.countOf(codes::danglingName) + exam.countOf(codes::duplicateName) > 0) return;
  const std::vector<Dependence> dependence = dependenceOnInputs(model, exam.symbolic);
  const bool ignoresAllValues =
      std::ranges::none_of(outputs, [&](ValueId id) { return dependence[id.index] == Dependence::Values; });
  const bool isTraced = wasTraced(model);

  std::vector<ValueId> constant;
  ValueId stored;
  std::unordered_set<ValueId> seen;
  for (const ValueId output : outputs) {
    if (dependence[output.index] == Dependence::Values) continue;
    const ConstantSource source = sourceOf(exam, output, seen);
    if (source.choice) {
      reportChoiceAmongOne(exam, output, model.node(source.choice));
      continue;
    }
    // Sizes, and anchors that are computed from them, are results like any other.
    const bool isStretched = ignoresAllValues && source.stored && model.constant(source.stored)->count() > 4 &&
                             model.constant(source.stored)->type() == exam.symbolic.of(output).element;
    if (dependence[output.index] == Dependence::InputShapes && !(isTraced && isStretched)) continue;
    if (constant.empty()) stored = source.stored;
    constant.push_back(output);
  }

  const bool isSuspect = isTraced || (constant.size() == outputs.size() && !model.mainGraph().nodes.empty());
  if (!isSuspect) return;
  const std::vector<ValueId> unused = unusedInputs(model);
  if (constant.empty()) {
    if (!unused.empty()) reportUnusedInputs(exam, unused);
    return;
  }
  Diagnostic found = storedOutputs(exam, constant, stored, unused);
  // An input that the export has dropped is the other end of the same fault.
  const auto stray = std::ranges::find(exam.found, codes::unknownFeed, &Diagnostic::code);
  if (stray != exam.found.end() && !found.causes.empty()) {
    stray->causes.resize(1);
    stray->causes.push_back(found.causes.front());
    stray->value = found.value;
    stray->details.push_back(found.message);
    stray->advice = {leftTheTraceAdvice};
    return;
  }
  found.severity = Severity::Warning;
  found.advice = {leftTheTraceAdvice};
  exam.report(std::move(found));
}

}  // namespace onnxscope::silent
