// upgradeEarlyOpset of operators.h. Opset 7 brought numpy's broadcasting, and dropped the attributes for training.

#include <algorithm>
#include <numeric>

#include "core/base/guarded.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/change_opset.h"
#include "core/passes/finish_edit.h"
#include "core/passes/repairs/operators.h"
#include "core/rewrite/node_builder.h"
#include "core/rewrite/queries.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

constexpr int64_t upgradedOpset = oldestConvertibleOpset;

// The second input's first axis lay at that axis of the first input. It now needs axes of 1 after its last.
void alignSecondInput(Rewriter& rewriter, const Node& node, int64_t axis) {
  const auto whole = rewrite::rankOf(rewriter, node.input(0));
  const auto own = rewrite::rankOf(rewriter, node.input(1));
  if (!whole || !own) refuse("the ranks of its inputs are not known");
  const int64_t missing = *whole - (axis < 0 ? axis + *whole : axis) - *own;
  if (missing <= 0 || missing > *whole || *own == 0) return;
  std::vector<int64_t> axes(missing);
  std::iota(axes.begin(), axes.end(), *own);
  rewriter.setInput({node.id, 1}, NodeBuilder(rewriter, node).addWithList("Unsqueeze", node.input(1), "axes", axes));
}

void upgradeEarlyNode(Rewriter& rewriter, const Node& node) {
  std::vector<std::string> dropped{"broadcast", "consumed_inputs", "is_test", "output_sequence"};
  if (node.attribute("broadcast") && node.intAttribute("axis")) {
    alignSecondInput(rewriter, node, *node.intAttribute("axis"));
    dropped.emplace_back("axis");
  }
  if (node.is("PRelu") && rewrite::rankOf(rewriter, node.input(1)) == 1) alignSecondInput(rewriter, node, 1);
  if (const auto shape = node.is("Reshape") ? node.intsAttribute("shape") : std::nullopt) {
    rewriter.setInput({node.id, 1}, NodeBuilder(rewriter, node).list(*shape));
    dropped.emplace_back("shape");
  }
  Node& changed = rewriter.editor().node(node.id);
  if (node.is("Concat") && !node.attribute("axis")) changed.setAttribute(Attribute::ofInt("axis", 1));
  std::erase_if(changed.attributes, [&](const Attribute& own) { return std::ranges::count(dropped, own.name) > 0; });
  if (node.is("Tile")) refuse("its inputs have another meaning in opset {}", upgradedOpset);
  orThrow(checkAttributes(*findSchema({}, node.opType, upgradedOpset), changed.attributes));
}

Result<ModelPtr> withEarlyOpsetUpgraded(const ModelPtr& model) {
  const Result<ShapesPtr> shapes = inferShapes(*model);
  if (!shapes) return fail(shapes.error());
  Rewriter rewriter(model, *shapes);
  for (const NodeId id : model->allNodes()) {
    const Node& node = model->node(id);
    const OperatorSchema* schema = findSchema(*model, node);
    if (!node.domain.empty() || !schema || schema == findSchema({}, node.opType, upgradedOpset)) continue;
    if (const Result<> upgraded = guarded([&] { upgradeEarlyNode(rewriter, node); }); !upgraded) {
      return fail("{} ({}) cannot be converted to opset {}: {}", model->displayName(id), node.opType, upgradedOpset,
                  upgraded.error().message);
    }
  }
  std::ranges::replace(rewriter.editor().header().opsets, Opset{"", model->opset()}, Opset{"", upgradedOpset});
  return finishEdit(rewriter);
}

}  // namespace

Edit upgradeEarlyOpset() {
  return {fmt::format("Convert the model to opset {}", upgradedOpset), withEarlyOpsetUpgraded};
}

}  // namespace onnxscope
