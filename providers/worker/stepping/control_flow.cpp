#include "providers/worker/stepping/control_flow.h"

#include <algorithm>
#include <limits>

#include "core/base/text.h"
#include "providers/api/tensor_parts.h"
#include "providers/worker/stepping/fault.h"

namespace onnxscope {
namespace {

using Data = std::vector<StepValue>;

const Graph& bodyOf(const Model& model, const Node& node, std::string_view attribute) {
  const GraphId graph = node.graphAttribute(attribute);
  if (!graph) throw Fault{fmt::format("{} has no graph in its attribute {}.", node.opType, attribute)};
  return model.graph(graph);
}

int64_t scalarOf(const StepValue& value, ElementType type, std::string_view what) {
  if (value.tensor().type() == type && value.tensor().count() == 1) return value.tensor().integer(0);
  throw Fault{fmt::format("{} must be a single {}, but is {}.", what, typeName(type), value.text())};
}

void needCount(size_t actual, size_t wanted, std::string_view what) {
  if (actual < wanted) throw Fault{fmt::format("The body has {}, but needs {}.", counted(actual, what), wanted)};
}

size_t axisOf(const std::vector<int64_t>& axes, size_t index, size_t rank) {
  const int64_t axis = index < axes.size() ? axes[index] : 0;
  const auto signedRank = static_cast<int64_t>(rank);
  if (axis < -signedRank || axis >= signedRank) {
    throw Fault{fmt::format("The scan axis {} does not exist in a tensor of rank {}.", axis, rank)};
  }
  return axis < 0 ? axis + signedRank : axis;
}

Tensor sliceOf(const Tensor& whole, size_t axis, int64_t index) {
  Dims dims = whole.dims();
  dims.erase(dims.begin() + axis);
  return orFault(partOf(whole, axis, index, 1)).reshaped(std::move(dims));
}

// The values that one output of a body takes on each pass.
class Pile {
 public:
  explicit Pile(const Value& output) : output_(&output) {}

  void add(const StepValue& value) {
    const Tensor& first = slices_.empty() ? value.tensor() : slices_.front();
    if (!value.isTensor() || value.tensor().type() != first.type() || value.tensor().dims() != first.dims()) {
      throw Fault{
          fmt::format("The scan output {} must be the same kind of tensor in every iteration, but is {} after {}.",
                      output_->name, value.text(), datumText(first)),
          output_->id};
    }
    slices_.push_back(value.tensor());
  }

  Tensor stacked(const std::vector<int64_t>& axes = {}, size_t which = 0, bool reversed = false) {
    if (reversed) std::ranges::reverse(slices_);
    Dims dims = slices_.empty() ? declaredDims() : slices_.front().dims();
    const size_t axis = axisOf(axes, which, dims.size() + 1);
    dims.insert(dims.begin() + axis, std::ssize(slices_));
    Tensor whole = orFault(Tensor::allocate(slices_.empty() ? declaredType() : slices_.front().type(), dims));
    dims[axis] = 1;
    for (int64_t i = 0; i < std::ssize(slices_); ++i) placePart(slices_[i].reshaped(dims), whole, axis, i);
    return whole;
  }

 private:
  // With no pass there is only the declaration to go by.
  Dims declaredDims() const {
    Dims dims;
    for (const DeclaredDim& dim : output_->declared.shape.value_or(std::vector<DeclaredDim>())) {
      dims.push_back(std::max<int64_t>(dim.size.value_or(0), 0));
    }
    return dims;
  }

  ElementType declaredType() const {
    return output_->declared.element == ElementType::Undefined ? ElementType::Float32 : output_->declared.element;
  }

  const Value* output_;
  std::vector<Tensor> slices_;
};

// A branch of an If, or a function.
class SinglePass : public ControlFlow {
 public:
  SinglePass(const Graph& body, Data inputs) : ControlFlow(body), data_(std::move(inputs)) {}

  std::optional<Data> beginPass() override { return iteration() == 0 ? std::optional(data_) : std::nullopt; }
  Data results() override { return data_; }

 private:
  void collect(Data outputs) override { data_ = std::move(outputs); }

  Data data_;
};

// What Loop and Scan share: values carried from pass to pass, and outputs piled up.
class Recurrence : public ControlFlow {
 protected:
  Recurrence(const Model& model, const Graph& body, Data carried) : ControlFlow(body), carried_(std::move(carried)) {
    needCount(body.outputs.size(), carried_.size(), "output");
    for (size_t i = carried_.size(); i < body.outputs.size(); ++i) {
      if (!body.outputs[i]) throw Fault{"An output of the body has no name."};
      piles_.emplace_back(model.value(body.outputs[i]));
    }
  }

  Data carried_;
  std::vector<Pile> piles_;

 private:
  void collect(Data outputs) override {
    for (size_t i = 0; i < piles_.size(); ++i) piles_[i].add(outputs[carried_.size() + i]);
    outputs.resize(carried_.size());
    carried_ = std::move(outputs);
  }
};

// The condition is carried first. As in ONNX Runtime, the body's counts even where the Loop is given none.
class Loop : public Recurrence {
 public:
  Loop(const Model& model, const Graph& body, const Data& inputs)
      : Recurrence(model, body, {inputs.begin() + 1, inputs.end()}), model_(model) {
    needCount(body.inputs.size(), inputs.size(), "input");
    if (inputs[0].kind() != Datum::Kind::None) limit_ = scalarOf(inputs[0], ElementType::Int64, "The trip count");
    const bool starts = carried_[0].kind() == Datum::Kind::None || condition();
    carried_[0] = Tensor::of<bool>(scalarDims(1), {starts});
  }

  std::optional<Data> beginPass() override {
    if (iteration() >= limit_ || !condition()) return {};
    Data inputs{Tensor::of<int64_t>(scalarDims(0), {iteration()})};
    inputs.insert(inputs.end(), carried_.begin(), carried_.end());
    return inputs;
  }

  Data results() override {
    Data results(carried_.begin() + 1, carried_.end());
    for (Pile& pile : piles_) results.emplace_back(pile.stacked());
    return results;
  }

 private:
  bool condition() const { return scalarOf(carried_[0], ElementType::Bool, "The loop's condition") != 0; }

  Dims scalarDims(size_t input) const {
    const ValueId id = body().inputs[input];
    const bool declaresAxis = id && model_.value(id).declared.shape && !model_.value(id).declared.shape->empty();
    return declaresAxis ? Dims{1} : Dims{};
  }

  const Model& model_;
  int64_t limit_ = std::numeric_limits<int64_t>::max();
};

class Scan : public Recurrence {
 public:
  Scan(const Model& model, const Node& node, const Data& inputs, size_t states)
      : Recurrence(model, bodyOf(model, node, "body"), {inputs.begin(), inputs.begin() + states}), node_(node) {
    needCount(body().inputs.size(), inputs.size(), "input");
    for (size_t i = 0; states + i < inputs.size(); ++i) {
      const Tensor& tensor = inputs[states + i].tensor();
      const size_t axis = axisOf(list("scan_input_axes"), i, tensor.rank());
      if (i > 0 && tensor.dims()[axis] != length_) {
        throw Fault{fmt::format("The scan inputs differ in length: {} and {}.", length_, tensor.dims()[axis])};
      }
      length_ = tensor.dims()[axis];
      scanned_.push_back({tensor, axis, isReversed("scan_input_directions", i)});
    }
  }

  std::optional<Data> beginPass() override {
    if (iteration() >= length_) return {};
    Data inputs = carried_;
    for (const auto& [tensor, axis, reversed] : scanned_) {
      inputs.emplace_back(sliceOf(tensor, axis, reversed ? length_ - 1 - iteration() : iteration()));
    }
    return inputs;
  }

  Data results() override {
    Data results = carried_;
    for (size_t i = 0; i < piles_.size(); ++i) {
      results.emplace_back(piles_[i].stacked(list("scan_output_axes"), i, isReversed("scan_output_directions", i)));
    }
    return results;
  }

 private:
  struct Scanned {
    Tensor tensor;
    size_t axis;
    bool reversed;
  };

  std::vector<int64_t> list(std::string_view name) const { return node_.intsAttribute(name).value_or(Dims()); }
  bool isReversed(std::string_view name, size_t index) const {
    const std::vector<int64_t> directions = list(name);
    return index < directions.size() && directions[index] != 0;
  }

  Node node_;
  std::vector<Scanned> scanned_;
  int64_t length_ = 0;
};

}  // namespace

std::unique_ptr<ControlFlow> startControlFlow(const Model& model, const Node& node, const Data& inputs) {
  if (const GraphId function = model.functionOf(node)) {
    Data arguments = inputs;
    arguments.resize(model.graph(function).inputs.size());
    return std::make_unique<SinglePass>(model.graph(function), std::move(arguments));
  }
  if (node.is("If")) {
    const bool condition = scalarOf(inputs.empty() ? StepValue() : inputs[0], ElementType::Bool, "The condition") != 0;
    return std::make_unique<SinglePass>(bodyOf(model, node, condition ? "then_branch" : "else_branch"), Data());
  }
  if (node.is("Loop")) {
    Data padded = inputs;
    padded.resize(std::max<size_t>(inputs.size(), 2));
    return std::make_unique<Loop>(model, bodyOf(model, node, "body"), padded);
  }
  // The Scan of opset 8, with its batch axis, is left to the runtime.
  if (node.is("Scan") && model.opsetOf(node) >= 9) {
    const int64_t scanned = node.intAttribute("num_scan_inputs").value_or(0);
    if (scanned < 1 || scanned > std::ssize(inputs)) {
      throw Fault{fmt::format("num_scan_inputs is {}, but Scan has {}.", scanned, counted(inputs.size(), "input"))};
    }
    return std::make_unique<Scan>(model, node, inputs, inputs.size() - scanned);
  }
  return nullptr;
}

}  // namespace onnxscope
