#include "core/model/library/calls.h"

#include "core/base/guarded.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

class Expansion {
 public:
  explicit Expansion(const Model& model) : model_(model), sizes_(model.graphSlots()) {}

  struct Size {
    int64_t nodes = 0;
    int depth = 0;
    bool isOpen = false;
    bool isKnown = false;
  };

  const Size& measure(const Graph& graph, int depth) {
    Size& size = sizes_[graph.id.index];
    if (size.isOpen) refuse("function \"{}\" calls itself, which ONNX does not allow", graph.name);
    if (depth + size.depth > limits::callNesting)
      refuse("functions and subgraphs are nested more than {} deep, which is the limit", limits::callNesting);
    if (size.isKnown) return size;
    size.isOpen = true;
    for (const NodeId id : graph.nodes) {
      std::vector<GraphId> bodies = model_.node(id).subgraphs();
      if (const GraphId function = model_.functionOf(model_.node(id))) bodies.push_back(function);
      ++size.nodes;
      for (const GraphId body : bodies) {
        const Size& inner = measure(model_.graph(body), depth + 1);
        size.nodes += inner.nodes;
        size.depth = std::max(size.depth, inner.depth + 1);
      }
      if (size.nodes > limits::expandedFunctionNodes)
        refuse("the model's functions expand to more than {}, which is the limit",
               counted(limits::expandedFunctionNodes, "node"));
    }
    size.isOpen = false;
    size.isKnown = true;
    return size;
  }

 private:
  const Model& model_;
  std::vector<Size> sizes_;
};

}  // namespace

Result<> checkCalls(const Model& model) {
  if (model.functions().empty()) return {};
  return guarded([&] { Expansion(model).measure(model.mainGraph(), 0); });
}

}  // namespace onnxscope
