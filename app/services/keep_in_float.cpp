#include "app/services/keep_in_float.h"

#include <algorithm>

#include "app/services/culprits/counterparts.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/passes/precision/keep_in_float.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope {
namespace {

struct FloatChoice {
  std::vector<size_t> roundings;
  std::vector<NodeId> halfNodes;
};

Edit editTakingBack(std::string title, FloatOriginal original, std::function<FloatChoice(const Roundings&)> choose) {
  return {
      std::move(title),
      [original = std::move(original), choose = std::move(choose)](const ModelPtr& model, const Progress& progress) {
        return guarded([&] {
          const Roundings roundings = orThrow(findRoundings(model, narrowTypesOf(*model), progress));
          const FloatChoice choice = choose(roundings);
          Counterparts counterparts;
          if (original.model) {
            counterparts = culprits::rescaled(culprits::findCounterparts(roundings, *original.model, progress),
                                              roundings, original.rescaling);
          }
          const ModelPtr edited = orThrow(withoutRoundings(roundings, withCompanions(roundings, choice.roundings),
                                                           counterparts, eigen::evaluate, choice.halfNodes, progress));
          if (edited == model) refuse("Nothing there is quantised or computes in float16.");
          return edited;
        });
      }};
}

}  // namespace

Edit keepNodesInFloat(std::vector<NodeId> nodes, FloatOriginal original) {
  std::string title = fmt::format("Keep {} in float", counted(std::ssize(nodes), "node"));
  return editTakingBack(std::move(title), std::move(original), [nodes = std::move(nodes)](const Roundings& roundings) {
    FloatChoice choice{roundingsAt(roundings, nodes)};
    // A float16 weight's other readers stay as they are.
    if (std::erase_if(choice.roundings, [&](size_t index) { return roundings.all[index].isHalf(); }) > 0)
      choice.halfNodes = nodes;
    return choice;
  });
}

Edit keepCulpritsInFloat(const std::vector<Culprit>& culprits, FloatOriginal original) {
  std::unordered_set<ValueId> keys;
  std::vector<NodeId> halfNodes;
  for (const Culprit& culprit : culprits) {
    keys.insert(culprit.key);
    if (isHalfType(culprit.type)) halfNodes.insert(halfNodes.end(), culprit.nodes.begin(), culprit.nodes.end());
  }
  const std::string what = culprits.size() == 1 ? culprits.front().tensor : counted(std::ssize(culprits), "tensor");
  return editTakingBack(fmt::format("Keep {} in float", what), std::move(original), [=](const Roundings& roundings) {
    FloatChoice choice{.halfNodes = halfNodes};
    for (size_t index = 0; index < roundings.all.size(); ++index) {
      if (keys.contains(roundings.all[index].key) && !roundings.all[index].isHalf()) choice.roundings.push_back(index);
    }
    return choice;
  });
}

}  // namespace onnxscope
