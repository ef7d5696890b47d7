#include <algorithm>
#include <set>

#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/passes/finish_edit.h"
#include "core/passes/repairs/inputs.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

class Retyping {
 public:
  Retyping(const ModelPtr& model, const Shapes& shapes, ElementType from, ElementType to)
      : model_(*model), shapes_(shapes), from_(from), to_(to), rewriter_(model) {}

  Result<ModelPtr> apply(std::vector<NodeId> nodes) {
    std::erase_if(nodes, [&](NodeId id) { return !model_.contains(id) || !canRetype(model_.node(id)); });
    region_.insert(nodes.begin(), nodes.end());
    for (const NodeId id : region_) retypeOutputs(model_.node(id));
    for (const NodeId id : region_) retypeInputs(model_.node(id));
    return finishEdit(rewriter_);
  }

 private:
  bool changes(ValueId id, const FormalParameter* formal) const {
    return id && shapes_.of(id).element == from_ && takesType(formal, to_);
  }

  bool changesInput(const Node& node, size_t slot) const {
    return !node.is("Cast") ? changes(node.input(slot), findSchema(model_, node)->input(slot))
                            : node.input(0) && region_.contains(model_.producer(node.input(0))) &&
                                  converted_.contains({node.input(0), model_.value(node.input(0)).graph});
  }

  // An output changes only if it takes its type from an input that does, or from a Cast's attribute.
  bool changesOutput(const Node& node, size_t slot) const {
    const OperatorSchema& schema = *findSchema(model_, node);
    if (!changes(node.output(slot), schema.output(slot))) return false;
    if (node.is("Cast")) return true;
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (changesInput(node, input) && schema.input(input)->typeVariable == schema.output(slot)->typeVariable)
        return true;
    }
    return false;
  }

  bool canRetype(const Node& node) const { return findSchema(model_, node) && node.subgraphs().empty(); }

  bool isNeededAsItWas(ValueId id) const {
    return model_.isGraphOutput(id) || std::ranges::any_of(model_.uses(id), [&](Use use) {
             const Node& reader = model_.node(use.node);
             return !region_.contains(use.node) || (!reader.is("Cast") && !changesInput(reader, use.slot));
           });
  }

  void retypeOutputs(const Node& node) {
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (!changesOutput(node, slot)) continue;
      const ValueId old = node.outputs[slot];
      ValueId converted = old;
      if (isNeededAsItWas(old)) {
        converted = rewriter_.addValue(node.graph, fmt::format("{}_{}", model_.value(old).name, typeName(to_)));
        rewriter_.setOutput(node.id, static_cast<int>(slot), converted);
        rewriter_.editor().noteSuccessor(old, converted);
        NodeBuilder(rewriter_, node).cast(converted, from_, old);
      }
      converted_[{old, node.graph}] = converted;
      if (node.is("Cast"))
        rewriter_.editor().node(node.id).setAttribute(Attribute::ofInt("to", static_cast<int64_t>(to_)));
    }
  }

  void retypeInputs(const Node& node) {
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!changesInput(node, slot)) continue;
      const ValueId old = node.inputs[slot];
      const auto made = converted_.find({old, model_.value(old).graph});
      ValueId& converted = made != converted_.end() && region_.contains(model_.producer(old))
                               ? made->second
                               : converted_[{old, node.graph}];
      if (!converted) converted = NodeBuilder(rewriter_, node).cast(old, to_);
      rewriter_.setInput({node.id, static_cast<int>(slot)}, converted);
    }
  }

  const Model& model_;
  const Shapes& shapes_;
  ElementType from_;
  ElementType to_;
  Rewriter rewriter_;
  std::set<NodeId> region_;
  std::map<std::pair<ValueId, GraphId>, ValueId> converted_;  // A value in the new type, for the nodes of a graph.
};

}  // namespace

Edit computeIn(std::string title, std::vector<NodeId> nodes, ElementType from, ElementType to) {
  return {std::move(title), [nodes = std::move(nodes), from, to](const ModelPtr& model) {
            return inferShapes(*model).and_then(
                [&](const ShapesPtr& shapes) { return Retyping(model, *shapes, from, to).apply(nodes); });
          }};
}

}  // namespace onnxscope
