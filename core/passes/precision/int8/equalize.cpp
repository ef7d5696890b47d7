#include "core/passes/precision/int8/equalize.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope::int8 {
namespace {

// Scaling a channel of its inputs by a positive factor scales that channel of its output.
bool carriesFactors(const Node& node) {
  return ops::isAnyOf(node, {"Relu", "LeakyRelu", "MaxPool", "AveragePool", "Add", "Identity"}) &&
         node.outputs.size() == 1;
}

// Values that such nodes connect, and the nodes at their borders.
struct ChannelGroup {
  std::vector<ValueId> values;
  std::vector<const Layer*> writers;
  std::vector<const Layer*> readers;
  std::vector<NodeId> pools;  // Global ones, whose few results are simply multiplied back.
  bool isClosed = true;       // Nothing else writes or reads the values.
};

class Equalizer {
 public:
  Equalizer(const Plan& plan, const Progress& progress)
      : plan_(plan), model_(*plan.model), progress_(progress), rewriter_(plan.model) {
    for (const Layer& layer : plan.layers)
      if (layer.kind == Layer::Kind::Convolution && !layer.isShared && plan.statisticsOf(layer))
        convolutions_[layer.reader.node] = &layer;
  }

  Equalized run() {
    for (const auto& [id, layer] : convolutions_) {
      const ValueId output = model_.node(id).output(0);
      if (seen_.contains(output)) continue;
      const ChannelGroup group = groupOf(output);
      if (const Channels factors = factorsFor(group); !factors.empty()) apply(group, factors);
    }
    Equalized result;
    for (const auto& [id, factors] : factors_) {
      rescale(*convolutions_.at(id), factors.first, factors.second);
      result.convolutions.push_back(id);
    }
    result.model = factors_.empty() ? plan_.model : rewriter_.finish();
    return result;
  }

 private:
  ChannelGroup groupOf(ValueId start) {
    ChannelGroup group;
    const auto add = [&](ValueId value) {
      if (seen_.insert(value).second) group.values.push_back(value);
    };
    const auto passThrough = [&](const Node& node) {
      group.isClosed &= carriesFactors(node) && node.graph == model_.mainGraph().id;
      if (!carriesFactors(node)) return;
      std::ranges::for_each(node.inputs, add);
      add(node.output(0));
    };
    add(start);
    for (size_t i = 0; i < group.values.size(); ++i) {
      const ValueId value = group.values[i];
      const NodeId producer = model_.producer(value);
      group.isClosed &= producer && !model_.isGraphOutput(value);
      if (convolutions_.contains(producer)) {
        group.writers.push_back(convolutions_.at(producer));
      } else if (producer) {
        passThrough(model_.node(producer));
      }
      for (const Use use : model_.uses(value)) {
        const Node& reader = model_.node(use.node);
        if (convolutions_.contains(use.node)) {
          group.readers.push_back(convolutions_.at(use.node));
        } else if (ops::isAnyOf(reader, {"GlobalAveragePool", "GlobalMaxPool"})) {
          group.pools.push_back(use.node);
        } else if (!ops::has(reader, ops::ReadsOnlyShape)) {
          passThrough(reader);
        }
      }
    }
    return group;
  }

  Channels factorsFor(const ChannelGroup& group) const {
    const Dims& dims = group.writers.front()->weight->dims();
    const auto fits = [&](const Layer* writer) {
      return writer->layout.rows == dims[0] && writer->weight->dims().size() == dims.size();
    };
    if (!group.isClosed || group.readers.empty() || !std::ranges::all_of(group.writers, fits)) return {};
    SmoothingGroup smoothing;
    for (const ValueId value : group.values) {
      const auto found = plan_.calibration.images.find(value);
      if (found == plan_.calibration.images.end()) continue;
      if (std::cmp_not_equal(found->second.channels(), dims[0])) return {};
      smoothing.activations.push_back(&found->second);
    }
    for (const Layer* reader : group.readers)
      smoothing.readers.push_back({plan_.statisticsOf(*reader), summarise(*reader, progress_)});
    return smoothingFactors(smoothing, true);
  }

  void markScaled(ValueId value) {
    ModelEditor& editor = rewriter_.editor();
    editor.value(value).name = editor.freshValueName(model_.value(value).name + "_scaled");
  }

  void apply(const ChannelGroup& group, const Channels& factors) {
    for (const Layer* reader : group.readers) factors_[reader->reader.node].first = factors;
    for (const Layer* writer : group.writers) factors_[writer->reader.node].second = factors;
    for (const ValueId value : group.values) markScaled(value);
    Dims dims(group.writers.front()->weight->dims().size() - 1, 1);
    dims[0] = std::ssize(factors);
    for (const NodeId id : group.pools) {
      const Node& pool = model_.node(id);
      NodeBuilder builder(rewriter_, pool);
      builder.add("Mul", {rewriter_.detach(pool.output(0)), builder.constant(Tensor::of(dims, factors))}, {},
                  pool.output(0));
    }
  }

  void replaceWeight(Use use, WeightPtr weight) {
    const ValueId old = model_.node(use.node).input(use.slot);
    const Value& value = model_.value(old);
    const ValueId scaled = rewriter_.addConstant(value.graph, value.name + "_scaled", std::move(weight));
    rewriter_.editor().noteSuccessor(old, scaled);
    rewriter_.setInput(use, scaled);
    rewriter_.prune(old);
  }

  void rescale(const Layer& layer, const Channels& ofInputs, const Channels& ofOutputs) {
    const auto compute = [=, weight = layer.weight, layout = layer.layout] {
      return weight->read().map(
          [&](const Tensor& all) { return withScaledChannels(all, layout, ofInputs, ofOutputs); });
    };
    replaceWeight(layer.reader, derivedWeight(ElementType::Float32, layer.weight->dims(), compute));
    const ValueId bias = model_.node(layer.bias.node).input(layer.bias.slot);
    if (!bias || ofOutputs.empty()) return;
    const RowLayout asRows{.rows = layer.layout.rows, .inputs = 1};
    replaceWeight(layer.bias,
                  Weight::of(withScaledChannels(orThrow(model_.constant(bias)->read()), asRows, {}, ofOutputs)));
  }

  const Plan& plan_;
  const Model& model_;
  const Progress& progress_;
  Rewriter rewriter_;
  std::map<NodeId, const Layer*> convolutions_;
  std::set<ValueId> seen_;
  std::map<NodeId, std::pair<Channels, Channels>> factors_;  // Of a convolution's inputs, and of its outputs.
};

}  // namespace

Equalized equalize(const Plan& calibrated, const Progress& progress) { return Equalizer(calibrated, progress).run(); }

}  // namespace onnxscope::int8
