#include <algorithm>
#include <numeric>

#include "app/services/convert/bench.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "core/passes/precision/casts.h"
#include "core/passes/precision/float16/choice.h"
#include "core/passes/precision/float16/masks.h"
#include "core/shapes/infer.h"

namespace onnxscope::convert {
namespace {

using float16::Reason;

class Float16Converter {
 public:
  explicit Float16Converter(const Task& task) : task_(task), bench_(task.bench), model_(task.model) {}

  Candidate convert() {
    constexpr int mostRounds = 8;
    clampMasks();
    shapes_ = orThrow(inferShapes(*model_, {}, bench_.quiet()));
    measureRanges();
    choice_.emplace(*model_, *shapes_, ranges_);
    for (int round = 1;; ++round) {
      nodes_ = choice_->nodesToConvert();
      if (nodes_.empty()) return {.hadCandidates = !choice_->keptNodes().empty()};
      bench_.progress().report("Converting");
      result_.model =
          orThrow(withFloatType(model_, nodes_, ElementType::Float32, ElementType::Float16, bench_.quiet()));
      if (round == mostRounds || !keepMore()) break;
    }
    describe();
    return result_;
  }

 private:
  struct Harm {
    ValueId value;
    double noise = 0;
    double cost = 0;
  };

  // Only if the outputs confirm that they are masks.
  void clampMasks() {
    constexpr double leastDecibels = 70;
    const auto [clamped, count] = float16::withClampedMasks(model_);
    if (count == 0) return;
    const BatchOutcome measured = bench_.measure(clamped, task_.tuning, Bench::Mode::Whole, "Clamping the masks");
    if (measured.failure || measured.accuracy.snrDb() < leastDecibels) return;
    model_ = clamped;
    result_.steps.push_back({"Clamp a mask to ±10,000", count});
  }

  void measureRanges() {
    const std::vector<ValueId> values = float16::valuesToMeasure(*model_, *shapes_);
    bench_.watch(model_, task_.calibration, values, [&](ValueId id, const Tensor& tensor) { ranges_[id].add(tensor); });
    for (const auto& [id, range] : ranges_)
      if (!range.isFinite()) result_.nonFiniteInOriginal.insert(model_->producer(id));
    const auto unseen = std::ranges::count_if(values, [&](ValueId id) {
      return !ranges_.contains(id) && model_->value(id).graph != model_->mainGraph().id && model_->producer(id);
    });
    if (unseen > 0) {
      result_.cautions.push_back(
          fmt::format("No sample reached the branches that compute {}, so nothing shows whether these overflow.",
                      counted(unseen, "tensor")));
    }
    float16::addRangesOfConstants(*model_, ranges_, bench_.progress());
  }

  // False if the model is good, or nothing is known that would make it better.
  bool keepMore() {
    const BatchOutcome measured =
        bench_.measure(result_.model, task_.tuning, Bench::Mode::Stepped, "Trying it in true float16");
    if (const auto& failure = measured.failure) return choice_->keep(failure->node, Reason::Refused);
    bool hasChanged = false;
    for (const NodeId id : measured.madeNonFinite) {
      if (!model_->contains(id) || result_.nonFiniteInOriginal.contains(id)) continue;
      for (const auto* values : {&model_->node(id).inputs, &model_->node(id).outputs})
        for (const ValueId value : *values)
          if (value && shapes_->of(value).element == ElementType::Float32)
            hasChanged |= choice_->keepAround(value, Reason::Overflow);
    }
    const double excess = excessNoise(measured.accuracy, task_.quality);
    return hasChanged || (excess > 1 && keepMostHarmful(excess));
  }

  std::vector<Rounding> roundings() const {
    const auto round = [](Rewriter&, NodeBuilder& builder, ValueId exact) {
      return builder.cast(builder.cast(exact, ElementType::Float16), ElementType::Float32);
    };
    std::vector<Rounding> all;
    std::map<ValueId, size_t> indices;
    for (const NodeId id : nodes_) {
      const Node& node = model_->node(id);
      for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
        const ValueId value = node.inputs[slot];
        const ops::Role role = ops::roleOf(node, slot);
        const bool isNumbers = role == ops::Role::Data || role == ops::Role::Weight;
        if (!value || !isNumbers || shapes_->of(value).element != ElementType::Float32) continue;
        const auto [index, isNew] = indices.try_emplace(value, all.size());
        if (isNew) all.push_back({.value = value, .round = round});
        all[index->second].readers.push_back({id, slot});
      }
    }
    return all;
  }

  // The share of the nodes, and of the weights, that would stay in float32.
  double costOfKeeping(const Rounding& rounding, double allBytes) const {
    std::vector<NodeId> nodes;
    if (const NodeId producer = model_->producer(rounding.value)) nodes.push_back(producer);
    for (const Use use : rounding.readers) nodes.push_back(use.node);
    double cost = static_cast<double>(nodes.size()) / static_cast<double>(nodes_.size());
    for (const NodeId id : nodes)
      for (const ValueId input : model_->node(id).inputs)
        if (const WeightPtr weight = input ? model_->constant(input) : nullptr)
          cost += static_cast<double>(weight->byteSize()) / allBytes;
    return cost;
  }

  void measureHarms() {
    constexpr int64_t firstOpsetWithWhere = 9;
    const std::vector<Rounding> all = roundings();
    if (all.empty() || model_->opset() < firstOpsetWithWhere) return;
    const std::vector<double> work = workOfNodes(*model_, bench_.read(task_.tuning.samples, 0), bench_.quiet());
    const std::vector<double> harms =
        bench_.harmsOf(makeRoundingProbe(model_, all), task_.tuning, std::accumulate(work.begin(), work.end(), 0.0));
    const auto allBytes = static_cast<double>(weightBytes(*model_) + 1);
    for (size_t i = 0; i < all.size(); ++i)
      if (harms[i] > 0) harms_.push_back({all[i].value, harms[i], costOfKeeping(all[i], allBytes)});
    std::ranges::sort(harms_, {}, [](const Harm& harm) { return harm.noise / harm.cost; });
  }

  bool keepMostHarmful(double excess) {
    if (!std::exchange(hasMeasuredHarms_, true)) measureHarms();
    double noise = 0;
    for (const Harm& harm : harms_) noise += harm.noise;
    // The measured noise can be far larger than the sum of its parts, as when one rounding gives NaN.
    const double wanted = noise / std::min(excess, 10.0);
    bool hasChanged = false;
    for (; !harms_.empty() && (noise > wanted || !hasChanged); harms_.pop_back()) {
      hasChanged |= choice_->keepAround(harms_.back().value, Reason::Harm);
      noise -= harms_.back().noise;
    }
    return hasChanged;
  }

  void addStep(std::string_view title, std::vector<NodeId> nodes) {
    std::erase_if(nodes, [&](NodeId id) { return !result_.model->contains(id); });
    if (!nodes.empty()) result_.steps.push_back({std::string(title), std::ssize(nodes), std::move(nodes)});
  }

  void describe() {
    const Model& converted = *result_.model;
    const std::vector<ConvertedModel::Step> earlier = std::exchange(result_.steps, {});
    addStep("Compute in float16", nodes_);
    for (auto& [reason, nodes] : choice_->keptNodes()) addStep(float16::reasonText(reason), std::move(nodes));
    std::vector<NodeId> added;
    std::ranges::copy_if(converted.allNodes(), std::back_inserter(added),
                         [&](NodeId id) { return !model_->contains(id) && converted.node(id).is("Cast"); });
    addStep("Add a Cast", std::move(added));
    result_.steps.insert(result_.steps.end(), earlier.begin(), earlier.end());
  }

  const Task& task_;
  const Bench& bench_;
  ModelPtr model_;  // In float32.
  ShapesPtr shapes_;
  float16::ValueRanges ranges_;
  std::optional<float16::Choice> choice_;
  std::vector<NodeId> nodes_;
  bool hasMeasuredHarms_ = false;
  std::vector<Harm> harms_;  // Of the values that are still rounded. The one most worth keeping comes last.
  Candidate result_;
};

}  // namespace

Candidate convertToFloat16(const Task& task) { return Float16Converter(task).convert(); }

}  // namespace onnxscope::convert
