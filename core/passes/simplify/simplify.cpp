#include "core/passes/simplify/simplify.h"

#include <algorithm>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/model/schema.h"
#include "core/model/traversal.h"
#include "core/model/weight_data.h"
#include "core/passes/cycles.h"
#include "core/passes/simplify/final_shapes.h"
#include "core/passes/simplify/rules.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace rewrite {
namespace {

// A round infers shapes once. The second sees what the first made, and a third rarely finds more.
constexpr int mostRounds = 5;
constexpr int64_t oldestOpset = 7;
constexpr int64_t leastGrowthBytes = 512 << 10;
constexpr int64_t mostHeldBytes = 256 << 20;

int64_t rewriteCount(const Tally& tally) {
  int64_t count = 0;
  for (const auto& [title, times] : tally.applied) count += times;
  return count;
}

void refuseBrokenWiring(const Model& model) {
  for (const ValueId id : model.allValues())
    if (model.isDangling(id)) refuse("nothing defines {}, so the model must be repaired first", model.value(id).name);
  refuseCycles(model);
}

FoldingBudget foldingBudgetOf(const Model& model) {
  return {.fileBytes = leastGrowthBytes + weightBytes(model) / 20, .memoryBytes = mostHeldBytes};
}

// By index: the nodes, and all that they are computed from.
std::vector<bool> nodesAndTheirSources(const Model& model, std::span<const NodeId> nodes) {
  std::vector<ValueId> outputs;
  for (const NodeId id : nodes)
    std::ranges::copy_if(model.node(id).outputs, std::back_inserter(outputs),
                         [](ValueId output) { return bool(output); });
  return nodesNeededFor(model, outputs);
}

class Simplifier {
 public:
  Simplifier(const ModelPtr& model, const SimplifyOptions& options, const Progress& progress)
      : model_(model),
        options_(options),
        progress_(progress),
        quiet_(quietly(progress)),
        budget_(foldingBudgetOf(*model)),
        allowedGrowth_(budget_.fileBytes) {}

  Simplification run() {
    const ModelPtr original = model_;
    // Runtimes may skip dead nodes, so what those demand of sizes must not count as a fact.
    removeDeadNodes();
    // Older operators broadcast in another way.
    const bool isTooOld = model_->opset() != 0 && model_->opset() < oldestOpset;
    if (isTooOld) tally_.needNewerOpset[{"Everything else", oldestOpset}] = std::ssize(model_->allNodes());
    ShapesPtr finalShapes;
    for (int round = 0; !isTooOld && round < mostRounds; ++round) {
      progress_.report("Simplifying", 1 - 1.0 / (round + 1));
      const int64_t before = rewriteCount(tally_);
      const ShapesPtr shapes = runRound();
      if (rewriteCount(tally_) > before) continue;
      if (options_.trustsAxisNames && shapes->assumptions().empty()) finalShapes = shapes;
      break;
    }
    if (rewriteCount(tally_) == 0) return report(original);
    return report(orThrow(withFinalShapes(model_, finalShapes)));
  }

 private:
  void removeDeadNodes() {
    Rewriter rewriter(model_);
    const std::vector<NodeId> nodes = rewritableNodes(rewriter);
    for (const NodeId id : nodes)
      for (const ValueId output : model_->node(id).outputs) rewriter.prune(output);
    int64_t removed = std::ranges::count_if(nodes, [&](NodeId id) { return !rewriter.contains(id); });
    for (const ValueId id : model_->mainGraph().initializers) {
      rewriter.prune(id);
      if (!rewriter.value(id).weight) ++removed;
    }
    if (removed > 0) tally_.applied["Remove what no output needs"] += removed;
    if (removed > 0 || !std::ranges::equal(model_->mainGraph().nodes, model_->sortedNodes(model_->mainGraph().id)))
      model_ = rewriter.finish();
  }

  Rules rules() {
    Rules all = noOpRules();
    const auto append = [&](const Rules& more) { all.insert(all.end(), more.begin(), more.end()); };
    append({foldKnownSizes(), foldConstants(options_, budget_), foldDecidedIf(), mergeDuplicateNodes()});
    append(chainRules());
    append({cancelAroundElementwise()});
    if (options_.mayRoundDifferently) append(fusionRules());
    return all;
  }

  // Returns the shapes that it started from.
  ShapesPtr runRound() {
    using Symbols = InferenceOptions::Symbols;
    const Symbols symbols = options_.trustsAxisNames ? Symbols::AsDeclared : Symbols::FreshPerDynamicAxis;
    const ShapesPtr shapes = orThrow(inferShapes(*model_, {.symbols = symbols}, quiet_));
    Rewriter rewriter(model_, orThrow(inferExactShapes(*model_, {.symbols = symbols}, shapes, quiet_)));
    orThrow(applyRules(rewriter, rules(), tally_, quiet_));
    orThrow(rewriteSizes(rewriter, *shapes, tally_, quiet_));
    // Folding would undo a smaller one.
    orThrow(mergeDuplicateWeights(rewriter, 2 * allowedGrowth_, tally_, quiet_));
    tally_.needNewerOpset.clear();
    orThrow(applyRules(rewriter, rules(), tally_, quiet_));
    model_ = rewriter.finish();
    return shapes;
  }

  Simplification report(ModelPtr model) const {
    Simplification result{std::move(model)};
    for (const auto& [title, count] : tally_.applied) result.steps.push_back({std::string(title), count});
    std::ranges::stable_sort(result.steps, std::greater(), &Simplification::Step::count);
    for (const auto& [rule, count] : tally_.needNewerOpset)
      result.omissions.push_back({.title = std::string(rule.first), .count = count, .opset = rule.second});
    return result;
  }

  ModelPtr model_;
  const SimplifyOptions& options_;
  const Progress& progress_;
  Progress quiet_;
  FoldingBudget budget_;
  int64_t allowedGrowth_;
  Tally tally_;
};

}  // namespace
}  // namespace rewrite

Result<Simplification> simplify(const ModelPtr& model, const SimplifyOptions& options, const Progress& progress) {
  return guarded([&] {
    const int64_t opset = model->opset();
    if (opset > newestKnownOpset())
      refuse("the model has opset {}, and onnxscope knows what operators do only up to {}", opset, newestKnownOpset());
    rewrite::refuseBrokenWiring(*model);
    return rewrite::Simplifier(model, options, progress).run();
  });
}

Result<ModelPtr> foldConstantsFor(const ModelPtr& model, std::span<const NodeId> nodes, const Evaluator& evaluate,
                                  const Progress& progress) {
  using namespace rewrite;
  return guarded([&]() -> ModelPtr {
    refuseBrokenWiring(*model);
    const SimplifyOptions options{.evaluate = evaluate};
    FoldingBudget budget = foldingBudgetOf(*model);
    std::vector<bool> isSource = nodesAndTheirSources(*model, nodes);
    for (const NodeId id : model->allNodes()) {
      if (const NodeId outer = outermost(*model, id); outer && isSource[outer.index]) isSource[id.index] = true;
    }
    Rules rules{foldKnownSizes(), foldConstants(options, budget), foldDecidedIf()};
    for (Rule& rule : rules) {
      rule.rewrite = [&isSource, fold = rule.rewrite](Site& site) -> Replacement {
        const auto index = static_cast<size_t>(site.root.id.index);
        return index >= isSource.size() || isSource[index] ? fold(site) : refusal("the nodes do not need it");
      };
    }
    ModelPtr folded = model;
    for (int round = 0; round < mostRounds; ++round) {
      const ShapesPtr shapes = orThrow(inferShapes(*folded, {}, progress));
      Rewriter rewriter(folded, orThrow(inferExactShapes(*folded, {}, shapes, progress)));
      Tally tally;
      orThrow(applyRules(rewriter, rules, tally, progress));
      if (tally.applied.empty()) break;
      folded = rewriter.finish();
    }
    return folded == model ? nullptr : orThrow(withFinalShapes(folded, nullptr));
  });
}

}  // namespace onnxscope
