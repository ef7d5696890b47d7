#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/objections.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/input_type.h"
#include "core/passes/repairs/baked_sizes.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

// What an input gets. A generated one has its shape but no elements yet.
std::optional<Tensor> feedOf(const Examination& exam, const Value& input) {
  if (const auto given = exam.plan.given.find(input.name); given != exam.plan.given.end()) {
    return given->second.isTensor() ? std::optional(given->second.tensor) : std::nullopt;
  }
  const auto dims = exam.plan.shapes.find(input.name);
  if (dims == exam.plan.shapes.end()) return {};
  return Tensor::wrap(elementTypeFor(fedType(exam.model, input.id)), dims->second, nullptr);
}

Diagnostic misfit(const Model& model, const Value& input, const Tensor& fed) {
  const auto pattern = patternOf(fedType(model, input.id));
  const std::vector<Adaptation> adaptations = adaptationsFor(model, input.id, fed);
  Diagnostic found{.code = fits(fed.dims(), pattern)              ? codes::feedType
                           : pattern->size() != fed.dims().size() ? codes::feedRank
                           : adaptations.empty()                  ? codes::feedSize
                                                                  : codes::feedLayout,
                   .message = misfitText(model, input.id, fed),
                   .value = input.id,
                   .causes = {valueCause(
                       model, input.id,
                       fmt::format("{} is declared {}, and is fed {} {}", input.name, declaredTypeText(input.declared),
                                   typeName(fed.type()), dimsText(fed.dims())))}};
  for (Adaptation adaptation : adaptations) {
    adaptation.title.front() = static_cast<char>(std::tolower(adaptation.title.front()));
    found.advice.push_back(fmt::format("{}: {}", adaptation.title, adaptation.python));
  }
  // With more axes, an adaptation offers that.
  if (fed.type() == ElementType::UInt8 && fed.rank() < 3 && isFloating(input.declared.element)) {
    found.advice.emplace_back(
        "if it is an image, also scale it from 0–255 as in training: a cast alone gives wrong results");
  }
  return found;
}

// Tries the model with the axes dynamic, and with whatever had baked their sizes in following them.
std::optional<Fix> tryFreeing(const Examination& exam, const std::map<Place, int64_t>& wanted, Diagnostic& found) {
  const std::vector<AxisChange> changes = freeAxes(exam.model, wanted);
  const auto freed = changeAxes(changes).apply(exam.snapshot);
  if (!freed) return {};
  const ShapesPtr shapes = exam.infer(**freed);
  Tracing tracing;
  std::vector<std::string> axes;
  std::vector<ValueId> inputs;
  for (const auto& [input, axis, to] : changes) {
    const Symbol* symbol = shapes->findSymbol(to.name);
    if (!symbol) return {};
    tracing.symbols.insert(symbol->identifier);
    tracing.sizes[symbol->identifier] = *exam.model.value(input).declared.shape->at(axis).size;
    axes.push_back(axisText(exam.model, {input, axis}));
    if (inputs.empty() || inputs.back() != input) inputs.push_back(input);
  }
  tracing.sizes = chooseSizes(*shapes, tracing.sizes).value_or(tracing.sizes);
  const auto repair = freeBakedSizes(*freed, *shapes, tracing, exam.progress);
  if (!repair) throw Examination::Cancelled{};
  const bool isFree = *repair && (*repair)->freed == tracing.symbols;
  const ModelPtr repaired = isFree ? (*repair)->model : *freed;
  if (const ShapesPtr onFeeds = exam.inferOnFeeds(*repaired); !onFeeds->conflicts().empty()) {
    const Conflict& conflict = onFeeds->conflicts().front();
    if (!exam.model.contains(conflict.node)) return {};
    found.causes.push_back(
        nodeCause(exam.model, conflict.node, nodeText(exam.model, conflict.node) + " needs the declared size"));
    found.causes.back().details = {conflict.message};
    return {};
  }
  if (!isFree) return {};

  const size_t sites = (*repair)->sites.size();
  found.advice.push_back(dynamicAxesAdvice(*repaired, inputs));
  std::string title = "Free " + listed(axes, "and", 3);
  if (sites > 0) title += fmt::format(", and make {} follow", counted(static_cast<int64_t>(sites), "baked size"));
  return freeingGuess(exam, std::move(title), **repair, tracing);
}

// Inputs that differ only in fixed sizes are one fault, since a batch comes through all of them.
void reportSizes(Examination& exam, Diagnostics misfits, const std::map<Place, int64_t>& wanted, bool mayFree) {
  Diagnostic found = misfits.front();
  for (size_t i = 1; i < misfits.size(); ++i) {
    found.details.push_back(misfits[i].message);
    if (i < 3) found.causes.push_back(misfits[i].causes.front());
  }
  found.details = shortened(found.details);
  if (const auto fix = mayFree ? tryFreeing(exam, wanted, found) : std::nullopt) {
    found.code = codes::fixedAxis;
    found.fixes.push_back(*fix);
  } else {
    const Value& input = exam.model.value(found.value);
    found.advice.push_back(fmt::format("feed {} as {}", input.name, declaredTypeText(input.declared)));
  }
  exam.report(std::move(found));
}

}  // namespace

void checkFeeds(Examination& exam) {
  Diagnostics sizeMisfits;
  std::map<Place, int64_t> wanted;
  bool shapesFit = true;
  for (const ValueId id : exam.model.feedInputs()) {
    const Value& input = exam.model.value(id);
    const auto fed = feedOf(exam, input);
    if (!fed || misfitText(exam.model, id, *fed).empty()) continue;
    Diagnostic found = misfit(exam.model, input, *fed);
    if (found.code != codes::feedSize || input.declared.kind != ValueKind::Tensor) {
      shapesFit &= found.code == codes::feedType;
      exam.report(std::move(found));
      continue;
    }
    sizeMisfits.push_back(std::move(found));
    const Pattern pattern = *patternOf(input.declared);
    for (int axis = 0; axis < fed->rank(); ++axis) {
      if (pattern[axis] != anySize && pattern[axis] != fed->dims()[axis]) wanted[{id, axis}] = fed->dims()[axis];
    }
  }
  if (!sizeMisfits.empty()) reportSizes(exam, sizeMisfits, wanted, shapesFit);
  if (!shapesFit || !sizeMisfits.empty()) exam.concrete = nullptr;
}

}  // namespace onnxscope
