#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/feeds/input_type.h"
#include "core/shapes/usual_sizes.h"

namespace onnxscope {
namespace {

// Each trial is an inference.
constexpr int mostTrials = 4;

// A cache may be fed to this operator as a buffer with room to spare, and the mask is then rightly shorter.
bool acceptsPreallocatedCaches(const Model& model) {
  return std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return model.node(id).opType == "GroupQueryAttention"; });
}

ShapesPtr inferResized(const Examination& exam, const Symbol& symbol, int64_t size) {
  InferenceOptions options = feedFacts(exam.model, exam.plan, exam.feedShapes);
  for (const Place axis : symbol.axes) {
    InputFact& fact = options.inputs[axis.value];
    if (axis.index < std::ssize(fact.dims)) fact.dims[axis.index] = size;
    fact.data.reset();
  }
  return exam.infer(exam.model, options);
}

void report(Examination& exam, const Symbol& symbol, const Expr& stated, int64_t size, const Shapes& resized) {
  const Model& model = exam.model;
  const Sizes& sizes = exam.feedShapes.sizes;
  const Place axis = symbol.axes.front();
  Diagnostic found{
      .code = codes::statedSize,
      .message = fmt::format("{} is {}, but must be {}", axisText(model, axis), sizes.at(symbol.identifier), size),
      .value = axis.value,
      .causes = {valueCause(model, axis.value, "that axis is declared " + symbol.name),
                 symbolCause(*exam.symbolic.findSymbol(stated.symbols().front()),
                             sizesText(model, exam.symbolic, stated.symbols(), sizes))}};
  if (const auto gone = exam.explainConflictsGoneFrom(resized); !gone.empty()) {
    found.node = gone.front()->node;
    found.details = {gone.front()->message};
  } else {
    found.details = {"nothing need fail, but the values are wrong"};
  }
  if (hasWord(model.value(axis.value).name, {"mask"})) {
    found.advice.emplace_back("a decoder's mask covers the cached tokens and the new ones: extend it at each step");
  }
  exam.explainedSymbols.insert(symbol.identifier);
  exam.report(std::move(found));
}

}  // namespace

// An axis named "past + length" is fed another size than that sum.
void checkStatedSizes(Examination& exam) {
  if (!exam.concrete) return;
  const FeedShapes& fed = exam.feedShapes;
  const auto isOurChoice = [&](const std::string& identifier) { return fed.chosen.contains(identifier); };
  int trials = 0;
  for (const Symbol& symbol : exam.symbolic.symbols()) {
    const Expr stated = statedSize(symbol, exam.symbolic);
    const auto size = stated.constant() ? std::nullopt : stated.evaluate(fed.sizes);
    if (!size || size < 0 || !fed.sizes.contains(symbol.identifier) || size == fed.sizes.at(symbol.identifier))
      continue;
    if (isOurChoice(symbol.identifier) || std::ranges::any_of(stated.symbols(), isOurChoice)) continue;
    ++trials;
    if (trials > mostTrials || acceptsPreallocatedCaches(exam.model)) return;
    // The name is what is wrong if the graph refuses that size: many say "past + 1" and take several tokens.
    const ShapesPtr resized = inferResized(exam, symbol, *size);
    if (resized->conflicts().empty()) report(exam, symbol, stated, *size, *resized);
  }
}

}  // namespace onnxscope
