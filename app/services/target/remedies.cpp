#include "app/services/target/remedies.h"

#include <algorithm>

#include "app/services/simplify.h"
#include "app/services/target/reasons.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"
#include "core/model/traversal.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/change_opset.h"
#include "core/passes/lowering/lowering.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/infer.h"
#include "providers/api/node_model.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope::target {
namespace {

// The first opset that most importers take whole, the first with LayerNormalization, and a recent one.
constexpr int64_t opsetsToTry[] = {13, 17, 21};
constexpr size_t mostChangesTriedAlone = 4;
constexpr int64_t mostElementsOfSetting = 16;

// Part of the interface that becomes a constant.
struct Narrowing {
  Edit edit;
  std::string name;
  std::string value;
};

// Without nodes, all that can be folded is.
Result<ModelPtr> foldedFor(const ModelPtr& model, const std::vector<NodeId>& nodes, const Progress& progress) {
  return foldConstantsFor(model, nodes.empty() ? model->mainGraph().nodes : nodes, eigen::evaluate, progress);
}

// The small inputs that steer the nodes, such as their axes or an If's condition, and carry none of their data.
std::vector<Narrowing> settingsOf(const Question& question, const Refused& refused,
                                  const std::set<std::string, std::less<>>& chosenInputs) {
  const Model& model = *question.model;
  std::set<ValueId> steering;
  std::set<ValueId> data;
  for (const NodeId id : refused.nodes) {
    const Node& node = model.node(id);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.inputs[slot]) continue;
      const std::vector<ValueId> feeds = feedsBehind(model, node.inputs[slot]);
      (slot > 0 || node.is("If") || node.is("Loop") ? steering : data).insert(feeds.begin(), feeds.end());
    }
  }
  std::vector<Narrowing> settings;
  for (const ValueId input : steering) {
    const std::string& name = model.value(input).name;
    const auto feed = question.feeds.find(name);
    if (data.contains(input) || chosenInputs.contains(name) || feed == question.feeds.end()) continue;
    const Tensor& values = feed->second.tensor;
    if (!feed->second.isTensor() || values.rank() > 1 || values.count() > mostElementsOfSetting) continue;
    std::vector<std::string> elements;
    for (int64_t i = 0; i < values.count(); ++i) elements.push_back(values.text(i));
    settings.push_back({freezeInput(input, values), "the input " + name,
                        values.rank() == 0 ? elements.front() : '[' + joined(elements) + ']'});
  }
  if (settings.size() == model.feedInputs().size()) settings.clear();
  return settings;
}

std::vector<Narrowing> dynamicAxesOf(const Question& question, const Shapes& shapes) {
  const Model& model = *question.model;
  std::vector<Narrowing> axes;
  for (const Symbol& symbol : shapes.symbols()) {
    std::vector<AxisChange> changes;
    for (const Place axis : symbol.axes) {
      const auto feed = question.feeds.find(model.value(axis.value).name);
      if (feed != question.feeds.end() && axis.index < feed->second.tensor.rank())
        changes.push_back({axis.value, axis.index, {.size = feed->second.tensor.dims()[axis.index]}});
    }
    if (changes.empty()) continue;
    const std::string size = std::to_string(*changes.front().to.size);
    axes.push_back({changeAxes(std::move(changes)), symbolText(model, symbol), size});
  }
  for (const ValueId input : model.feedInputs()) {
    const Value& value = model.value(input);
    const auto feed = question.feeds.find(value.name);
    if (value.declared.shape || feed == question.feeds.end() || !feed->second.isTensor()) continue;
    axes.push_back({declareTypes("Declare a shape", {{input, typeOf(feed->second, true)}}),
                    "the shape of " + value.name, dimsText(feed->second.tensor.dims())});
  }
  return axes;
}

Remedy narrowed(const std::vector<Narrowing>& narrowings, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  std::vector<std::string> claims;
  for (const Narrowing& narrowing : narrowings) {
    names.push_back(narrowing.name);
    claims.push_back(fmt::format("{} is always {}", narrowing.name, narrowing.value));
  }
  const auto apply = [narrowings, nodes](ModelPtr model, const Progress& progress) {
    return guarded([&] {
      for (const Narrowing& narrowing : narrowings) model = orThrow(narrowing.edit.apply(model, progress));
      const ModelPtr folded = orThrow(foldedFor(model, nodes, progress));
      return folded ? folded : model;
    });
  };
  return {{fmt::format("Make {} constant", listed(names)), apply},
          listed(claims, "and", claims.size()) + ", which the model's interface then demands"};
}

// Each alone, since the least that helps is the best guess, and then all.
void addNarrowed(const std::vector<Narrowing>& narrowings, const std::vector<NodeId>& nodes,
                 std::vector<Remedy>& remedies) {
  if (narrowings.size() <= mostChangesTriedAlone) {
    for (const Narrowing& narrowing : narrowings) remedies.push_back(narrowed({narrowing}, nodes));
  }
  if (narrowings.size() > 1) remedies.push_back(narrowed(narrowings, nodes));
}

void addChangesOfWholeModel(const Model& model, const Refused& refused, std::vector<Remedy>& remedies) {
  remedies.push_back({storeInferredShapes()});
  remedies.push_back(
      {{"Simplify the model", [](const ModelPtr& whole, const Progress& progress) {
          return simplifyModel(whole, progress).map([](const Simplification& simple) { return simple.model; });
        }}});
  if (lacksOperator(refused.message)) return;
  for (const int64_t opset : opsetsToTry) {
    if (opset != model.opset()) remedies.push_back({changeOpset(opset)});
  }
}

}  // namespace

std::vector<Remedy> remediesFor(const Question& question, const Refused& refused,
                                const std::set<std::string, std::less<>>& chosenInputs) {
  const ShapesPtr shapes = orThrow(inferShapes(*question.model));
  const std::vector<NodeId>& nodes = refused.nodes;
  std::vector<Remedy> remedies;
  remedies.push_back(
      {.edit = {"Fold constants",
                [nodes](const ModelPtr& model, const Progress& progress) { return foldedFor(model, nodes, progress); }},
       .mayBeRepeated = true});
  for (const Lowering& lowering : lowerings()) {
    const auto apply = [&lowering, shapes, nodes](const ModelPtr& model, const Progress& progress) {
      return lower(model, shapes, lowering, nodes, progress);
    };
    remedies.push_back({{std::string(lowering.rule.title), apply}, std::string(lowering.assumption), true});
  }
  // Folding seldom helps a node whose operator is missing, and would change more than it has to.
  if (lacksOperator(refused.message) || refused.isLeftToCpu) std::ranges::rotate(remedies, remedies.begin() + 1);
  if (!refused.isLeftToCpu) {
    addChangesOfWholeModel(*question.model, refused, remedies);
    std::vector<Narrowing> settings = settingsOf(question, refused, chosenInputs);
    const std::vector<Narrowing> axes = dynamicAxesOf(question, *shapes);
    addNarrowed(settings, nodes, remedies);
    addNarrowed(axes, nodes, remedies);
    if (!settings.empty() && !axes.empty()) {
      settings.insert(settings.end(), axes.begin(), axes.end());
      remedies.push_back(narrowed(settings, nodes));
    }
  }
  std::ranges::stable_partition(remedies, [](const Remedy& remedy) { return remedy.assumption.empty(); });
  return remedies;
}

}  // namespace onnxscope::target
