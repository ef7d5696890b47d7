#include "core/diagnose/examination.h"

#include <algorithm>
#include <cstdio>

#include "core/base/cancelling.h"
#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"

namespace onnxscope {
namespace {

constexpr int mostOfOneCode = 32;
constexpr int64_t smallFeedElements = 16;

// Only ONNX Runtime has its contributed operators.
bool isRefusedBy(const RuntimeTraits& runtime, Caveat caveat) {
  std::pair<int, int> version;
  if (!runtime.hasContribOperators ||
      std::sscanf(runtime.version.c_str(), "%9d.%9d", &version.first, &version.second) != 2)
    return false;
  return caveat == Caveat::OnlyOnnxRuntime || (caveat == Caveat::OlderOnnxRuntime && version <= std::pair(1, 26)) ||
         (caveat == Caveat::NewerOnnxRuntime && version >= std::pair(1, 32));
}

std::string_view caveatText(Caveat caveat) {
  switch (caveat) {
    case Caveat::None: break;
    case Caveat::MayNotRun: return "it fails if the branch or the loop that it is in runs";
    case Caveat::MayBeEmpty: return "it fails unless the data leaves the tensor empty";
    case Caveat::StoredShape: return "it fails if the shape that the file stores after an unknown operator is right";
    case Caveat::NewerOpset: return "it fails unless the model's opset has changed the operator";
    case Caveat::OnlyOnnxRuntime: return "ONNX Runtime refuses this, although other runtimes may take it";
    case Caveat::OlderOnnxRuntime: return "ONNX Runtime 1.26 and older refuse this, and 1.32 takes it";
    case Caveat::NewerOnnxRuntime: return "ONNX Runtime 1.32 refuses this, and 1.24 takes it";
  }
  return {};
}

}  // namespace

void Examination::report(Diagnostic diagnostic) {
  report(diagnostic.code, diagnostic.severity, [&] { return diagnostic; });
}

void Examination::report(const std::string& code, Severity severity, const std::function<Diagnostic()>& make) {
  if (++counts[{code, severity}] > mostOfOneCode) return;
  Diagnostic& diagnostic = found.emplace_back(make());
  diagnostic.code = code;
  diagnostic.severity = severity;
  fillPath(model, diagnostic);
}

void Examination::offerForAll(const std::string& code, size_t count, const std::function<Fix()>& make,
                              const std::function<bool(const Diagnostic&)>& covers) {
  if (count <= mostRepairedSingly) return;
  const Fix fix = make();
  for (Diagnostic& diagnostic : found) {
    if (diagnostic.code == code && covers(diagnostic)) diagnostic.fixes.insert(diagnostic.fixes.begin(), fix);
  }
}

int Examination::countOf(const std::string& code) const {
  int total = 0;
  for (const auto& [kind, count] : counts) total += kind.first == code ? count : 0;
  return total;
}

std::vector<NodeId> Examination::withFocusFirst(std::vector<NodeId> nodes) const {
  std::ranges::stable_partition(nodes, [&](NodeId id) { return id == focus; });
  return nodes;
}

ShapesPtr Examination::infer(const Model& other, const InferenceOptions& options) const {
  auto inferred = inferShapes(other, options, quietly(progress));
  if (!inferred) throw Cancelled{};
  return *inferred;
}

ShapesPtr Examination::inferOnFeeds(const Model& other) const {
  return infer(other, concrete ? feedFacts(model, plan, feedShapes) : InferenceOptions{});
}

std::vector<const Conflict*> Examination::openConflicts() const {
  std::vector<const Conflict*> open;
  for (const Conflict& conflict : shapes().conflicts()) {
    if (!explainedNodes.contains(conflict.node)) open.push_back(&conflict);
  }
  std::ranges::stable_sort(open, {}, [&](const Conflict* c) { return c->node == focus ? 0 : c->certain ? 1 : 2; });
  return open;
}

std::vector<const Conflict*> Examination::explainConflictsGoneFrom(const Shapes& repaired) {
  std::unordered_set<NodeId> remaining;
  for (const Conflict& conflict : repaired.conflicts()) remaining.insert(conflict.node);
  std::vector<const Conflict*> gone = openConflicts();
  std::erase_if(gone, [&](const Conflict* conflict) { return remaining.contains(conflict->node); });
  for (const Conflict* conflict : gone) explainedNodes.insert(conflict->node);
  return gone;
}

void Examination::describe(const Conflict& conflict, Diagnostic& diagnostic) const {
  diagnostic.node = conflict.node;
  diagnostic.message = conflict.message;
  if (conflict.certain) return;
  const bool fails = conflict.node == focus || isRefusedBy(runtime, conflict.caveat);
  if (!fails) diagnostic.severity = Severity::Warning;
  if (!fails || conflict.caveat >= Caveat::OnlyOnnxRuntime)
    diagnostic.details.emplace_back(caveatText(conflict.caveat));
}

InferenceOptions feedFacts(const Model& model, const FeedPlan& plan, const FeedShapes& feedShapes) {
  InferenceOptions options;
  for (const auto& [input, dims] : feedShapes.inputs) {
    InputFact& fact = options.inputs[input] = {.dims = dims};
    const auto given = plan.given.find(model.value(input).name);
    if (given == plan.given.end() || !given->second.isTensor()) continue;
    if (given->second.tensor.count() <= smallFeedElements) fact.data = given->second.tensor;
  }
  return options;
}

Result<Diagnostics> examine(const Analysis& analysis, NodeId focus, const Progress& progress) {
  Examination examination{analysis.model,     *analysis.model,      analysis.plan,           analysis.runtime,
                          *analysis.symbolic, analysis.feedShapes,  analysis.concrete.get(), focus,
                          progress,           analysis.loader.get()};
  try {
    for (const auto check : allChecks) {
      if (progress.cancelled()) return cancelled();
      check(examination);
    }
  } catch (const Examination::Cancelled&) {
    return cancelled();
  }
  Diagnostics found = std::move(examination.found);
  for (auto last = found.rbegin(); last != found.rend(); ++last) {
    const int unlisted = std::exchange(examination.counts[{last->code, last->severity}], 0) - mostOfOneCode;
    if (unlisted > 0) last->details.push_back(counted(unlisted, "more like it is", "more like it are") + " not listed");
  }
  std::ranges::stable_sort(found, {}, &Diagnostic::severity);
  return found;
}

}  // namespace onnxscope
