#include <algorithm>

#include "core/ops/ops.h"
#include "core/passes/repairs/baked/rewrite.h"
#include "core/passes/repairs/inputs.h"
#include "core/tensor/transpose.h"

namespace onnxscope::baked {
namespace {

// How a constant goes on along the axes that are stretched.
enum class Pattern { None, Uniform, Count, Triangle };

bool isUniformAlong(const Tensor& tensor, int axis) {
  const int64_t stride = stridesOf(tensor.dims())[axis];
  for (int64_t i = 0; i < tensor.count(); ++i) {
    if (i / stride % tensor.dims()[axis] > 0 && tensor.number(i) != tensor.number(i - stride)) return false;
  }
  return true;
}

// 0, 1, 2 and so on along the axis, and the same along all others.
bool countsAlong(const Tensor& tensor, int axis) {
  const int64_t stride = stridesOf(tensor.dims())[axis];
  for (int64_t i = 0; i < tensor.count(); ++i) {
    if (tensor.number(i) != static_cast<double>(i / stride % tensor.dims()[axis])) return false;
  }
  return true;
}

// The elements below, on and above the diagonal of a square of that side.
std::vector<int64_t> triangleCorners(int64_t side) { return {side, 0, 1}; }

bool isTriangle(const Tensor& tensor) {
  const int64_t side = tensor.dims().back();
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const int64_t offset = i % side - i / side % side;
    if (tensor.number(i) != tensor.number(triangleCorners(side)[offset < 0 ? 0 : offset == 0 ? 1 : 2])) return false;
  }
  return true;
}

std::vector<int> varyingAxes(const Tensor& tensor, const SizesByIndex& axes) {
  std::vector<int> varying;
  for (const auto& [axis, size] : axes) {
    if (!isUniformAlong(tensor, axis)) varying.push_back(axis);
  }
  return varying;
}

Pattern patternOf(const Tensor& tensor, const SizesByIndex& axes) {
  if (tensor.type() == ElementType::String || tensor.count() == 0) return Pattern::None;
  const std::vector<int> varying = varyingAxes(tensor, axes);
  if (varying.empty()) return Pattern::Uniform;
  if (varying.size() == 1) return countsAlong(tensor, varying.front()) ? Pattern::Count : Pattern::None;
  const int last = tensor.rank() - 1;
  const bool isSquare = varying == std::vector{last - 1, last} && axes.at(last - 1).expr == axes.at(last).expr;
  return isSquare && isTriangle(tensor) ? Pattern::Triangle : Pattern::None;
}

class ChangeWriter {
 public:
  explicit ChangeWriter(const ModelPtr& model) : model_(*model), rewriter_(model) {}

  ModelPtr write(const std::map<NodeId, NodeChange>& rewrites) {
    for (const auto& [id, rewrite] : rewrites) {
      current_ = id;
      if (rewrite.node.is("Split") && rewrite.lists.contains(1) && takesAttribute(model_, rewrite.node, "split")) {
        writeSlices(rewrite.node, rewrite.lists.at(1));
        continue;
      }
      writeNode(rewrite.node);
      for (const auto& [slot, list] : rewrite.lists) writeList({id, slot}, list);
      for (const auto& [slot, axes] : rewrite.stretches) writeStretch({id, slot}, axes);
      if (rewrite.divisor) writeDivisor(model_.node(id), *rewrite.divisor);
    }
    return rewriter_.finish();
  }

 private:
  void writeNode(const Node& changed) {
    Node& node = rewriter_.editor().node(changed.id);
    node.opType = changed.opType;
    node.attributes = changed.attributes;
    rewriter_.setInputs(changed.id, changed.inputs);
    for (const ValueId input : model_.node(changed.id).inputs) rewriter_.pruneConstant(input);
  }

  // Each axis is measured once, in the graph of its tensor.
  ValueId sizeOf(Place axis) {
    ValueId& size = axisSizes_[axis];
    if (size) return size;
    const Value& value = model_.value(axis.value);
    NodeBuilder builder(rewriter_, value.graph, value.name);
    builder.addOrigins({&current_, 1});
    ValueId& shape = shapes_[axis.value];
    if (!shape) shape = builder.add("Shape", {axis.value});
    size = builder.element(shape, axis.index);
    return size;
  }

  // The result is a tensor of shape [1].
  ValueId compute(NodeBuilder& builder, const Formula& formula) {
    ValueId result = sizeOf(formula.axes.front());
    for (size_t i = 1; i < formula.axes.size(); ++i) result = builder.add("Mul", {result, sizeOf(formula.axes[i])});
    if (formula.times != 1) result = builder.add("Mul", {result, builder.list({formula.times})});
    if (formula.over != 1) result = builder.add("Div", {result, builder.list({formula.over})});
    if (formula.plus != 0) result = builder.add("Add", {result, builder.list({formula.plus})});
    return result;
  }

  static ValueId asScalar(NodeBuilder& builder, ValueId list) {
    return builder.add("Gather", {list, builder.scalar(0)});
  }

  ValueId computeList(NodeBuilder& builder, const std::vector<Size>& list, ValueId old) {
    std::vector<ValueId> pieces;
    std::vector<int64_t> numbers;
    const auto flush = [&] {
      if (!numbers.empty()) pieces.push_back(builder.list(numbers));
      numbers.clear();
    };
    for (int i = 0; i < std::ssize(list); ++i) {
      if (const auto number = list[i].expr.constant()) {
        numbers.push_back(*number);
        continue;
      }
      flush();
      pieces.push_back(list[i].formula ? compute(builder, *list[i].formula) : builder.element(old, i));
    }
    flush();
    return builder.concat(std::move(pieces));
  }

  // Empty if the list keeps an element of the one that it replaces.
  static std::string keyOf(const std::vector<Size>& list) {
    std::string key;
    for (const auto& [expr, formula] : list) {
      if (!expr.constant() && !formula) return {};
      key += expr.text() + ";";
      for (const Place axis : formula.value_or(Formula{}).axes)
        key += fmt::format("{}.{},", axis.value.index, axis.index);
    }
    return key;
  }

  // The layers of a model need the same few lists, and share them.
  void writeList(Use reader, const std::vector<Size>& list) {
    const Node& node = model_.node(reader.node);
    const std::string key = keyOf(list);
    const bool isShared = !key.empty() && !ops::isAnyOf(node, {"Gather", "Range"});
    const auto known = lists_.find({node.graph, key});
    if (isShared && known != lists_.end()) {
      replaceInput(rewriter_, reader, known->second);
      return;
    }
    writeOwnList(reader, list);
    if (isShared) lists_[{node.graph, key}] = rewriter_.node(node.id).inputs[reader.slot];
  }

  void writeOwnList(Use reader, const std::vector<Size>& list) {
    std::vector<int64_t> numbers;
    for (const Size& size : list) {
      if (size.expr.constant()) numbers.push_back(*size.expr.constant());
    }
    const Node& node = model_.node(reader.node);
    if (numbers.size() == list.size()) {
      const Dims dims = node.is("Gather") ? model_.constant(node.inputs[1])->dims() : Dims{std::ssize(numbers)};
      setConstantInput(rewriter_, reader, Tensor::of(dims, numbers));
      return;
    }
    NodeBuilder builder(rewriter_, node);
    const ValueId computed = computeList(builder, list, node.input(reader.slot));
    replaceInput(rewriter_, reader, node.is("Range") ? asScalar(builder, computed) : computed);
  }

  void writeDivisor(const Node& node, const Size& size) {
    NodeBuilder builder(rewriter_, node);
    const ValueId count = asScalar(builder, compute(builder, *size.formula));
    replaceInput(rewriter_, {node.id, 1}, builder.cast(count, model_.constant(node.inputs[1])->type()));
  }

  void writeSlices(const Node& split, const std::vector<Size>& parts) {
    NodeBuilder builder(rewriter_, model_.node(split.id));
    const ValueId axis = builder.list({split.intAttribute("axis").value_or(0)});
    ValueId start = builder.list({0});
    for (size_t i = 0; i < std::min(parts.size(), split.outputs.size()); ++i) {
      const ValueId end = builder.add("Add", {start, computeList(builder, {parts[i]}, {})});
      builder.add("Slice", {split.input(0), start, end, axis}, {}, split.outputs[i]);
      start = end;
    }
    rewriter_.removeNode(split.id);
  }

  // 0, 1, 2 and so on, along the first of `rank` axes.
  ValueId countUpTo(NodeBuilder& builder, const Size& size, int64_t rank) {
    const ValueId limit = asScalar(builder, compute(builder, *size.formula));
    const ValueId count = builder.add("Range", {builder.scalar(0), limit, builder.scalar(1)});
    if (rank == 1) return count;
    std::vector<int64_t> shape(rank, 1);
    shape.front() = -1;
    return builder.add("Reshape", {count, builder.list(shape)});
  }

  // A tensor that broadcasts to the stretched constant.
  ValueId seedOf(NodeBuilder& builder, ValueId constant, const Tensor& data, const SizesByIndex& axes) {
    const Pattern pattern = patternOf(data, axes);
    if (pattern == Pattern::Count) {
      const int axis = varyingAxes(data, axes).front();
      return builder.cast(countUpTo(builder, axes.at(axis), data.rank() - axis), data.type());
    }
    if (pattern == Pattern::Triangle) {
      const Size& side = axes.rbegin()->second;
      const ValueId offsets = builder.add("Sub", {countUpTo(builder, side, 1), countUpTo(builder, side, 2)});
      const ValueId corner = builder.add("Add", {builder.add("Sign", {offsets}), builder.scalar(1)});
      const ValueId flat = builder.add("Reshape", {constant, builder.list({-1})});
      return builder.add("Gather",
                         {builder.add("Gather", {flat, builder.list(triangleCorners(data.dims().back()))}), corner});
    }
    for (const auto& [axis, size] : axes) {
      if (data.dims()[axis] == 1) continue;
      constant = builder.add("Gather", {constant, builder.list({0})}, {Attribute::ofInt("axis", axis)});
    }
    return constant;
  }

  void writeStretch(Use reader, const SizesByIndex& axes) {
    const Node& node = model_.node(reader.node);
    const ValueId constant = node.inputs[reader.slot];
    ValueId& stretched = stretched_[{constant, node.graph, textOf(axes)}];
    if (!stretched) {
      const auto data = model_.constant(constant)->read();
      if (!data) return;
      std::vector<Size> shape;
      for (int axis = 0; axis < data->rank(); ++axis)
        shape.push_back(axes.contains(axis) ? axes.at(axis) : Size{data->dims()[axis]});
      NodeBuilder builder(rewriter_, node);
      stretched = builder.add("Expand", {seedOf(builder, constant, *data, axes), computeList(builder, shape, {})});
    }
    replaceInput(rewriter_, reader, stretched);
  }

  const Model& model_;
  Rewriter rewriter_;
  NodeId current_;  // The node whose change is being written.
  std::map<std::pair<GraphId, std::string>, ValueId> lists_;
  std::map<ValueId, ValueId> shapes_;
  std::map<Place, ValueId> axisSizes_;
  std::map<std::tuple<ValueId, GraphId, std::string>, ValueId> stretched_;
};

}  // namespace

bool canStretch(const Tensor& constant, const SizesByIndex& axes) { return patternOf(constant, axes) != Pattern::None; }

ModelPtr withChanges(const ModelPtr& model, const std::map<NodeId, NodeChange>& rewrites) {
  return rewrites.empty() ? model : ChangeWriter(model).write(rewrites);
}

}  // namespace onnxscope::baked
