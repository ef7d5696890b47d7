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

// The size that is fed, for each fixed axis that is fed another than it declares.
using WantedSizes = std::map<Place, int64_t>;

int64_t declaredSizeAt(const Model& model, Place axis) {
  return *model.value(axis.value).declared.shape->at(axis.index).size;
}

struct Freeing {
  ModelPtr model;  // With the axes declared dynamic, and repaired if there is a repair.
  Tracing tracing;
  std::optional<BakedSizeRepair> repair;  // Only if it frees all the axes.
};

// Makes the axes dynamic, and whatever had baked their sizes in follow them.
std::optional<Freeing> freeingOf(const Examination& exam, const WantedSizes& wanted) {
  const std::vector<AxisChange> changes = freeAxes(exam.model, wanted);
  const auto freed = changeAxes(changes).apply(exam.snapshot);
  if (!freed) return {};
  const ShapesPtr shapes = exam.infer(**freed);
  Tracing tracing;
  for (const auto& [input, axis, to] : changes) {
    const Symbol* symbol = shapes->findSymbol(to.name);
    if (!symbol) return {};
    tracing.symbols.insert(symbol->identifier);
    tracing.sizes[symbol->identifier] = declaredSizeAt(exam.model, {input, axis});
  }
  tracing.sizes = chooseSizes(*shapes, tracing.sizes).value_or(tracing.sizes);
  const auto repair = freeBakedSizes(*freed, *shapes, tracing, exam.progress);
  if (!repair) throw Examination::Cancelled{};
  if (!*repair || (*repair)->freed != tracing.symbols) return Freeing{*freed, tracing, std::nullopt};
  return Freeing{(*repair)->model, tracing, *repair};
}

// The repair that frees all the axes, or else the node that is in the way as a cause of `found`.
std::optional<Fix> tryFreeing(const Examination& exam, const WantedSizes& wanted, Diagnostic& found) {
  const std::optional<Freeing> freeing = freeingOf(exam, wanted);
  if (!freeing) return {};
  if (const ShapesPtr onFeeds = exam.inferOnFeeds(*freeing->model); !onFeeds->conflicts().empty()) {
    const Conflict& conflict = onFeeds->conflicts().front();
    if (!exam.model.contains(conflict.node)) return {};
    found.causes.push_back(
        nodeCause(exam.model, conflict.node, nodeText(exam.model, conflict.node) + " needs the declared size"));
    found.causes.back().details = {conflict.message};
    return {};
  }
  if (!freeing->repair) return {};

  std::vector<std::string> axes;
  std::vector<ValueId> inputs;
  for (const auto& [axis, size] : wanted) {
    axes.push_back(axisText(exam.model, axis));
    if (inputs.empty() || inputs.back() != axis.value) inputs.push_back(axis.value);
  }
  const size_t sites = freeing->repair->sites.size();
  found.advice.push_back(dynamicAxesAdvice(*freeing->model, inputs));
  std::string title = "Free " + listed(axes, "and", 3);
  if (sites > 0) title += fmt::format(", and make {} follow", counted(static_cast<int64_t>(sites), "baked size"));
  return freeingGuess(exam, std::move(title), *freeing->repair, freeing->tracing);
}

// The axes that would get one name, such as the batch of every input, form a group.
std::vector<WantedSizes> groupedByName(const Model& model, const WantedSizes& wanted) {
  std::vector<WantedSizes> groups;
  std::map<std::string, size_t> groupOfName;
  for (const auto& [input, index, to] : freeAxes(model, wanted)) {
    const auto [named, isNew] = groupOfName.try_emplace(to.name, groups.size());
    if (isNew) groups.emplace_back();
    const Place axis{input, index};
    groups[named->second][axis] = wanted.at(axis);
  }
  return groups;
}

// Whether there would be a repair for the group if the `kept` axes were fed their declared sizes.
bool canFreeAlone(const Examination& exam, const WantedSizes& group, const std::vector<Place>& kept) {
  const std::optional<Freeing> freeing = freeingOf(exam, group);
  if (!freeing || !freeing->repair) return false;
  InferenceOptions facts = feedFacts(exam.model, {}, exam.feedShapes);
  for (const Place axis : kept) {
    const auto fact = facts.inputs.find(axis.value);
    if (fact == facts.inputs.end() || axis.index >= std::ssize(fact->second.dims)) return false;
    fact->second.dims[axis.index] = declaredSizeAt(exam.model, axis);
  }
  return exam.infer(*freeing->model, facts)->conflicts().empty();
}

// When the axes cannot all be freed: which of them could be, and what to do about the others.
void adviseOnEachAxis(const Examination& exam, const WantedSizes& wanted, Diagnostic& found) {
  constexpr size_t mostGroups = 4;  // Each takes several passes of inference.
  const std::vector<WantedSizes> groups = groupedByName(exam.model, wanted);
  if (groups.size() > mostGroups) return;
  std::vector<std::string> stuck;
  for (const WantedSizes& group : groups) {
    const std::string name = axisText(exam.model, group.begin()->first);
    std::vector<Place> kept;
    for (const auto& [axis, size] : wanted) {
      if (!group.contains(axis)) kept.push_back(axis);
    }
    if (kept.empty() || !canFreeAlone(exam, group, kept)) {
      stuck.push_back(name);
      continue;
    }
    found.advice.push_back(fmt::format("{} can be freed alone: to get that repair, keep {} at {}{}", name,
                                       axisText(exam.model, kept.front()), declaredSizeAt(exam.model, kept.front()),
                                       kept.size() > 1 ? ", and the other fixed axes at their sizes too" : ""));
  }
  if (stuck.empty()) return;
  found.advice.push_back(
      fmt::format("{} could not be freed: if your program takes other sizes there, use a model from before any "
                  "pinning and simplifying, or export it again with dynamic axes",
                  listed(stuck)));
}

// Inputs that differ only in fixed sizes are one fault, since a batch comes through all of them.
void reportSizes(Examination& exam, Diagnostics misfits, const WantedSizes& wanted, bool mayFree) {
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
    if (mayFree) adviseOnEachAxis(exam, wanted, found);
  }
  exam.report(std::move(found));
}

}  // namespace

void checkFeeds(Examination& exam) {
  Diagnostics sizeMisfits;
  WantedSizes wanted;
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
