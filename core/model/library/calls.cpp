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
    isRecursive_ = size.isOpen;
    if (isRecursive_) refuse("function \"{}\" calls itself, which ONNX does not allow", graph.name);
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

  bool isRecursive() const { return isRecursive_; }

 private:
  const Model& model_;
  std::vector<Size> sizes_;
  bool isRecursive_ = false;
};

}  // namespace

Result<> checkCalls(const Model& model) {
  if (model.functions().empty()) return {};
  return guarded([&] { Expansion(model).measure(model.mainGraph(), 0); });
}

Result<> checkCallLimits(const Model& model) {
  if (model.functions().empty()) return {};
  Expansion expansion(model);
  const Result<> measured = guarded([&] { expansion.measure(model.mainGraph(), 0); });
  return expansion.isRecursive() ? Result<>() : measured;
}

}  // namespace onnxscope
