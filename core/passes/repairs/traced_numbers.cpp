#include "core/passes/repairs/traced_numbers.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/traversal.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/passes/repairs/inputs.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

constexpr int64_t firstOpsetWithIntegerMin = 12;

void poolWhole(Rewriter& rewriter, const Node& pool, const std::vector<int64_t>& axes) {
  NodeBuilder builder(rewriter, pool);
  const bool isMax = pool.is("MaxPool");
  const bool isGlobal = axes.size() == pool.intsAttribute("kernel_shape").value_or(Dims()).size();
  const ValueId whole = isGlobal ? builder.add(isMax ? "GlobalMaxPool" : "GlobalAveragePool", {pool.input(0)})
                                 : builder.addWithList(isMax ? "ReduceMax" : "ReduceMean", pool.input(0), "axes", axes);
  rewriter.replace(pool.output(0), whole);
  rewriter.prune(pool.output(0));
}

}  // namespace

Edit poolWholeAxes(std::vector<NodeAxes> pools) {
  std::string title =
      pools.size() == 1 ? "Pool over the whole map" : fmt::format("Pool over the whole map in {} nodes", pools.size());
  return {std::move(title), [pools = std::move(pools)](const ModelPtr& model) {
            Rewriter rewriter(model);
            for (const auto& [id, axes] : pools) {
              if (model->contains(id)) poolWhole(rewriter, model->node(id), axes);
            }
            return finishEdit(rewriter);
          }};
}

Edit limitCountToAxis(NodeId topK, int axis) {
  return editOfNode("Take at most as many as there are", topK, [axis](const ModelPtr& model, const Node& node) {
    Rewriter rewriter(model);
    NodeBuilder builder(rewriter, node);
    const ValueId wanted = node.input(1);
    const ValueId present = builder.element(builder.add("Shape", {node.input(0)}), axis);
    const ValueId count = builder.opset() >= firstOpsetWithIntegerMin
                              ? builder.add("Min", {wanted, present})
                              : builder.add("Where", {builder.add("Less", {wanted, present}), wanted, present});
    rewriter.setInput({node.id, 1}, count);
    return finishEdit(rewriter);
  });
}

Edit divideByAxes(NodeId division, ValueId summed, std::vector<int64_t> axes) {
  const auto apply = [summed, axes = std::move(axes)](const ModelPtr& model, const Node& node) -> Result<ModelPtr> {
    const auto shapes = inferShapes(*model);
    if (!shapes) return fail(shapes.error());
    Rewriter rewriter(model);
    NodeBuilder builder(rewriter, node);
    const ValueId sizes = builder.add("Gather", {builder.add("Shape", {summed}), builder.list(axes)});
    const ValueId count = builder.add("ReduceProd", {sizes}, {Attribute::ofInt("keepdims", 0)});
    replaceInput(rewriter, {node.id, 1}, builder.cast(count, (*shapes)->of(summed).element));
    return finishEdit(rewriter);
  };
  return editOfNode("Divide by the size that the axis has", division, apply);
}

Edit gatherLastPosition(std::vector<NodeId> gathers) {
  return {"Read the last position", [gathers = std::move(gathers)](const ModelPtr& model) -> Result<ModelPtr> {
            const auto shapes = inferShapes(*model);
            if (!shapes) return fail(shapes.error());
            Rewriter rewriter(model);
            for (const NodeId id : gathers) {
              const auto dims = model->contains(id) ? (*shapes)->of(model->node(id).input(1)).dims() : std::nullopt;
              if (dims && elementCount(*dims) == 1)
                setConstantInput(rewriter, {id, 1}, Tensor::of<int64_t>(*dims, {-1}));
            }
            return finishEdit(rewriter);
          }};
}

Edit computeRowOffsets(RowOffsets offsets) {
  const auto apply = [offsets](const ModelPtr& model, const Node& add) -> Result<ModelPtr> {
    if (const auto readable = checkCanRead(*model, {&offsets.zero, 1}, offsets.table); !readable)
      return fail(readable.error());
    Rewriter rewriter(model);
    NodeBuilder builder(rewriter, add);
    const auto sizeOf = [&](ValueId value, int axis) {
      return builder.add("Gather", {builder.add("Shape", {value}), builder.scalar(axis)});
    };
    const ValueId rows = sizeOf(add.input(1 - offsets.zero.slot), offsets.rowAxis);
    const ValueId length = builder.add("Div", {sizeOf(offsets.table, 0), rows});
    const ValueId numbers = builder.add("Range", {builder.scalar(0), rows, builder.scalar(1)});
    ValueId starts = builder.add("Mul", {numbers, length});
    for (int axis = 1; axis < offsets.zeroRank; ++axis)
      starts = builder.addWithList("Unsqueeze", starts, "axes", {axis});
    const ValueId zero = add.input(offsets.zero.slot);
    rewriter.setInput(offsets.zero, starts);
    rewriter.prune(zero);
    return finishEdit(rewriter);
  };
  return editOfNode("Let each row look into its own row", offsets.zero.node, apply);
}

}  // namespace onnxscope
