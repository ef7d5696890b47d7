#include "core/passes/precision/int8/layers.h"

#include <algorithm>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/passes/precision/weight_blocks.h"
#include "core/passes/simplify/rules.h"
#include "core/shapes/infer.h"

namespace onnxscope::rewrite::fusions {
Rule convBatchNormalization();
Rule convScaleOrBias();
Rule padConv();
}  // namespace onnxscope::rewrite::fusions

namespace onnxscope::int8 {
namespace {

// The scales and the extra nodes of a smaller weight would take as much room as they save.
constexpr int64_t leastElementsOfLayer = 512;
constexpr int64_t leastElementsOfTable = 4096;
constexpr int64_t leastRowLength = 16;

WeightPtr floatWeightOf(const Model& model, ValueId value) {
  const WeightPtr weight = model.constant(value);
  return weight && weight->type() == ElementType::Float32 && weight->count() > 0 ? weight : nullptr;
}

bool isBiasOf(const Model& model, ValueId value, int64_t rows) {
  const WeightPtr bias = floatWeightOf(model, value);
  return bias && bias->count() == rows && !bias->dims().empty() && bias->dims().back() == rows;
}

std::optional<Layer> asConvolution(const Model& model, const Node& node) {
  const WeightPtr weight = node.is("Conv") ? floatWeightOf(model, node.input(1)) : nullptr;
  if (!weight || weight->dims().size() < 3) return std::nullopt;
  const Dims& dims = weight->dims();
  const int64_t groups = node.intAttribute("group").value_or(1);
  if (groups < 1 || dims[0] % groups != 0) return std::nullopt;
  if (node.input(2) && !isBiasOf(model, node.input(2), dims[0])) return std::nullopt;
  return Layer{.kind = Layer::Kind::Convolution,
               .reader = {node.id, 1},
               .stored = node.input(1),
               .weight = weight,
               .layout = {.rows = dims[0],
                          .inputs = dims[1],
                          .taps = weight->count() / dims[0] / dims[1],
                          .kernelWidth = dims.back(),
                          .groups = groups},
               .bias = {node.id, 2}};
}

Use biasAfter(const Model& model, const Node& product, int64_t rows) {
  if (product.input(2)) return {product.id, 2};
  const Node* sum = onlyReader(model, product.output(0));
  if (!sum || !sum->is("Add")) return {};
  const int otherSlot = sum->input(0) == product.output(0) ? 1 : 0;
  return isBiasOf(model, sum->input(otherSlot), rows) ? Use{sum->id, otherSlot} : Use{};
}

std::optional<Layer> asProduct(const Model& model, const Node& node) {
  const bool isPlainGemm = node.is("Gemm") && node.intAttribute("transA").value_or(0) == 0 &&
                           node.floatAttribute("alpha").value_or(1) == 1 &&
                           node.floatAttribute("beta").value_or(1) == 1;
  if ((!node.is("MatMul") && !isPlainGemm) || !node.input(1) || !node.output(0)) return std::nullopt;
  // Language models multiply by their table of embeddings, transposed.
  const Node* before = producerNode(model, node.input(1));
  const bool isTransposed =
      before && before->is("Transpose") && before->intsAttribute("perm").value_or(Dims{1, 0}) == Dims{1, 0};
  const ValueId stored = isTransposed ? before->input(0) : node.input(1);
  const WeightPtr weight = floatWeightOf(model, stored);
  if (!weight || weight->dims().size() != 2 || weight->count() < leastElementsOfLayer) return std::nullopt;
  const bool isReadByColumn = node.intAttribute("transB").value_or(0) == 0;
  const bool isStoredByColumn = isReadByColumn != isTransposed;
  const int64_t rows = weight->dims()[isStoredByColumn ? 1 : 0];
  if (node.input(2) && !isBiasOf(model, node.input(2), rows)) return std::nullopt;
  return Layer{.kind = Layer::Kind::Product,
               .reader = {node.id, 1},
               .stored = stored,
               .weight = weight,
               .layout = {.rows = rows, .inputs = weight->count() / rows},
               .isStoredByColumn = isStoredByColumn,
               .isReadByColumn = isReadByColumn,
               .bias = biasAfter(model, node, rows)};
}

// Its rows are as many of the last axes as it takes to be worth a scale.
std::optional<Layer> asStoredOnly(const Model& model, const Node& node, int slot) {
  const WeightPtr weight = floatWeightOf(model, node.input(slot));
  if (!weight || weight->dims().size() < 2 || weight->count() < leastElementsOfTable) return std::nullopt;
  const Dims& dims = weight->dims();
  int64_t length = 1;
  for (size_t axis = dims.size() - 1; axis > 0 && length < leastRowLength; --axis) length *= dims[axis];
  const bool isTable = node.is("Gather") && dims.size() == 2 && node.intAttribute("axis").value_or(0) == 0;
  if (length < leastRowLength || (!isTable && ops::describe(node).category != ops::Category::Layer))
    return std::nullopt;
  return Layer{.kind = isTable ? Layer::Kind::Table : Layer::Kind::Other,
               .reader = {node.id, slot},
               .stored = node.input(slot),
               .weight = weight,
               .layout = {.rows = weight->count() / length, .inputs = length}};
}

}  // namespace

ModelPtr withFoldedWeights(const ModelPtr& model, const Evaluator& evaluate, const Progress& progress) {
  using namespace rewrite;
  const Progress quiet = quietly(progress);
  const SimplifyOptions options{.evaluate = evaluate};
  FoldingBudget budget{.memoryBytes = 256 << 20};
  const Pattern constant = anyConstant();
  const Rule shareWeight{"Share a weight", op("Identity", {constant}), [=](Site& site) { return site[constant]; }};
  const Rules rules{shareWeight, foldConstants(options, budget), fusions::convBatchNormalization(),
                    fusions::convScaleOrBias(), fusions::padConv()};
  Rewriter rewriter(model, orThrow(inferShapes(*model, {}, quiet)));
  Tally tally;
  orThrow(applyRules(rewriter, rules, tally, quiet));
  return tally.applied.empty() ? model : rewriter.finish();
}

std::vector<Layer> findLayers(const ModelPtr& model) {
  std::vector<Layer> layers;
  std::vector<GraphId> graphs{model->mainGraph().id};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const NodeId id : model->sortedNodes(graphs[i])) {
      const Node& node = model->node(id);
      if (model->functionOf(node)) continue;
      if (node.domain.empty()) std::ranges::copy(node.subgraphs(), std::back_inserter(graphs));
      std::optional<Layer> layer = node.is("Conv") ? asConvolution(*model, node) : asProduct(*model, node);
      if (layer) layers.push_back(*layer);
      for (int slot = 0; !layer && slot < std::ssize(node.inputs); ++slot)
        if (const std::optional<Layer> other = asStoredOnly(*model, node, slot)) layers.push_back(*other);
    }
  }
  std::map<ValueId, int> readers;
  for (const Layer& layer : layers) ++readers[layer.stored];
  for (Layer& layer : layers) layer.isShared = readers[layer.stored] > 1;
  return layers;
}

void forEachRow(const Layer& layer, const std::function<void(int64_t, std::span<const float>)>& visit,
                const Progress& progress) {
  const int64_t length = layer.layout.rowLength();
  const auto visitBlock = [&](int64_t first, const Tensor& block) {
    throwIfCancelled(progress);
    for (int64_t at = 0; at < block.count(); at += length)
      visit((first + at) / length, block.as<float>().subspan(at, length));
  };
  if (!layer.isStoredByColumn) return forEachBlock(*layer.weight, length, visitBlock);
  constexpr int64_t columnsAtOnce = 32;
  const Tensor matrix = orThrow(layer.weight->read());
  for (int64_t first = 0; first < layer.layout.rows; first += columnsAtOnce)
    visitBlock(first * length, columnsAsRows(matrix, first, std::min(columnsAtOnce, layer.layout.rows - first)));
}

}  // namespace onnxscope::int8
