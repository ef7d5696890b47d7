// A Reshape or a Transpose, then elementwise operators, then the reverse: the operators do as well without the two.
#include <algorithm>
#include <map>

#include "core/ops/ops.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite {
namespace {

constexpr size_t largestRegion = 16;

class ElementwiseRegion {
 public:
  explicit ElementwiseRegion(Site& site)
      : site_(site), rewriter_(site.rewriter), order_(site.root.intsAttribute("perm").value_or(Dims())) {}

  Replacement rewrite() {
    const bool hasOrder = !order_.empty() && std::ranges::all_of(order_, [&](int64_t axis) {
      return axis >= 0 && axis < std::ssize(order_);
    });
    if (site_.root.is("Transpose") && !hasOrder) return refusal("its order is not stated");
    if (!collect(site_.root.input(0)) || nodes_.empty() || !hasEntry_) return refusal("nothing before it undoes it");
    const auto isInside = [&](const Use& use) {
      return use.node == site_.root.id || std::ranges::count(nodes_, use.node) > 0;
    };
    for (const NodeId id : nodes_) {
      const ValueId output = rewriter_.node(id).output(0);
      if (rewriter_.isOutput(output) || !std::ranges::all_of(rewriter_.uses(output), isInside))
        return refusal("another node needs a value in between");
    }
    return rebuilt(site_.root.input(0));
  }

 private:
  bool undoesRoot(const Node& node) const {
    if (order_.empty()) {
      return ops::isAnyOf(node, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}) &&
             haveSameShape(rewriter_, node.input(0), site_.root.output(0)) &&
             haveSameShape(rewriter_, node.output(0), site_.root.input(0));
    }
    return node.is("Transpose") && undoesTranspose(site_.root, node);
  }

  // Around a view, a list still lies along the last axis if the view leaves that alone.
  bool canFollow(const Weight& constant) const {
    if (constant.dims().empty()) return true;
    if (!order_.empty()) return constant.dims().size() <= order_.size() && constant.byteSize() <= 64 << 10;
    const auto inner = axesOf(rewriter_, site_.root.input(0));
    const auto outer = axesOf(rewriter_, site_.root.output(0));
    return constant.dims().size() == 1 && inner && outer && !inner->empty() && !outer->empty() &&
           (constant.count() == 1 || areEqual(inner->back(), outer->back()));
  }

  bool collect(ValueId value) {
    if (!value) return true;
    if (const WeightPtr constant = rewriter_.constant(value)) return canFollow(*constant);
    const Node* node = rewriter_.producer(value);
    if (!node || node->graph != site_.root.graph) return false;
    if (undoesRoot(*node)) {
      hasEntry_ = true;
      return true;
    }
    if (std::ranges::count(nodes_, node->id) > 0) return true;
    const bool isPlain = node->domain.empty() && node->outputs.size() == 1 && !node->is("CastLike") &&
                         !ops::has(*node, ops::Quantizes | ops::Random);
    if (!isPlain || !ops::isElementwise(*node) || nodes_.size() == largestRegion) return false;
    nodes_.push_back(node->id);
    return std::ranges::all_of(node->inputs, [&](ValueId input) { return collect(input); });
  }

  ValueId rebuiltConstant(ValueId value) {
    Dims dims = rewriter_.constant(value)->dims();
    if (order_.empty() || elementCount(dims) == 1) return value;
    dims.insert(dims.begin(), order_.size() - dims.size(), 1);
    return site_.add("Transpose", {site_.add("Reshape", {value, site_.list(dims)})}, site_.root.attributes);
  }

  ValueId rebuilt(ValueId value) {
    if (!value) return value;
    if (rewriter_.constant(value)) return rebuiltConstant(value);
    const Node node = *rewriter_.producer(value);
    if (std::ranges::count(nodes_, node.id) == 0) return node.input(0);
    if (const auto known = rebuilt_.find(value); known != rebuilt_.end()) return known->second;
    std::vector<ValueId> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(rebuilt(input));
    const ValueId result = site_.addInPlaceOf(node, std::move(inputs));
    rebuilt_.emplace(value, result);
    return result;
  }

  Site& site_;
  const Rewriter& rewriter_;
  Dims order_;  // Empty for a view.
  std::vector<NodeId> nodes_;
  bool hasEntry_ = false;
  std::map<ValueId, ValueId> rebuilt_;
};

}  // namespace

Rule cancelAroundElementwise() {
  return {"Cancel Reshapes or Transposes around elementwise operators",
          op("Reshape") | op("Flatten") | op("Squeeze") | op("Unsqueeze") | op("Transpose"),
          [](Site& site) { return ElementwiseRegion(site).rewrite(); }};
}

}  // namespace onnxscope::rewrite
