#include "core/idioms/idioms.h"

#include "core/idioms/collector.h"

namespace onnxscope {

Idioms findIdioms(const Model& model, const Shapes& shapes, const Progress& progress) {
  idioms::Collector collector(model, shapes);
  // Small idioms come first, since a layer takes in the activation that follows it.
  std::vector<const Node*> nodes;
  bool attends = false;
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId id : model.sortedNodes(graph)) {
      const Node& node = model.node(id);
      attends = attends || node.is("Softmax") || node.opType.ends_with("Attention");
      if (collector.graph.isData(node.output(0)) && !collector.graph.converts(id)) nodes.push_back(&node);
    }
  }
  for (const auto find : {idioms::findFormula, idioms::findHeads, idioms::findAttention, idioms::findSqueezeExcitation,
                          idioms::findLayer}) {
    if (find == idioms::findHeads && !attends) continue;
    for (const Node* node : nodes) {
      if (progress.cancelled()) return collector.finish();
      if (collector.isFree(*node)) find(collector, *node);
    }
  }
  return collector.finish();
}

ops::Category categoryOf(IdiomKind kind) {
  switch (kind) {
    case IdiomKind::Activation: return ops::Category::Activation;
    case IdiomKind::Normalization: return ops::Category::Normalization;
    case IdiomKind::RotaryEmbedding: return ops::Category::Arithmetic;
    case IdiomKind::SqueezeExcitation: return ops::Category::Reduction;
    case IdiomKind::Attention:
    case IdiomKind::Linear:
    case IdiomKind::Convolution: return ops::Category::Layer;
    case IdiomKind::RepeatHeads:
    case IdiomKind::SplitHeads:
    case IdiomKind::MergeHeads: break;
  }
  return ops::Category::Layout;
}

}  // namespace onnxscope
