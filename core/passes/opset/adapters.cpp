// Each adapter is named after its operator and the opset in which that changed. An attribute that was added with a
// default, an optional input and an element type need none: NodeStep sees those in the schemas.

#include <algorithm>
#include <numeric>

#include "core/passes/opset/node_step.h"
#include "core/rewrite/queries.h"

namespace onnxscope::opsets {
namespace {

Tensor scalarOf(ElementType type, float value) { return orThrow(Tensor::of<float>({}, {value}).cast(type)); }
Tensor emptyFloats() { return Tensor::of<float>({0}, {}); }

void floatToInput(NodeStep& step, const std::string& name, int slot) {
  if (step.node().attribute(name)) step.setInput(slot, scalarOf(step.type(), step.attribute(name)->floats.at(0)));
  step.remove(name);
}

void inputToFloat(NodeStep& step, int slot, const std::string& name) {
  if (!step.node().input(slot)) return;
  const Tensor number = step.constant(slot);
  if (number.count() != 1 || step.floats(slot)[0] != number.number(0))
    refuse("its {} has to become one float32, and is not one", name);
  step.set(Attribute::ofFloat(name, step.floats(slot)[0]));
  step.setInput(slot, ValueId{});
}

bool isEmptyInput(const NodeStep& step, int slot) {
  return !step.node().input(slot) || (step.isConstant(slot) && step.constant(slot).count() == 0);
}

void needSameShapes(NodeStep& step) {
  for (int slot = 1; slot < std::ssize(step.node().inputs); ++slot) {
    if (step.rank(slot) != step.rank() || !rewrite::areAllEqual(step.shape(0).shape, step.shape(slot).shape))
      refuse("its inputs may have different shapes, and it broadcasts only from opset 8");
  }
}

void refuseScan9(NodeStep&) { refuse("Scan has a batch axis in opset 8, and none from opset 9"); }

void upsample9Up(NodeStep& step) {
  const std::vector<float> scales = step.attribute("scales").value().floats;
  step.setInput(1, Tensor::of({std::ssize(scales)}, scales));
  step.remove("scales");
}

void upsample9Down(NodeStep& step) {
  step.set({.name = "scales", .kind = AttributeKind::Floats, .floats = step.floats(1)});
  step.dropInputsFrom(1);
}

bool onlyEnlarges(const NodeStep& step, int scales) {
  return step.wasOriginally("Upsample") ||
         std::ranges::all_of(step.floats(scales), [](float scale) { return scale >= 1; });
}

void resize10Down(NodeStep& step) {
  if (!onlyEnlarges(step, 1)) refuse("it shrinks an axis, which Upsample of opset 9 cannot");
  step.setOperator("Upsample");
}

// Opset 10 takes the element before a position when it enlarges, and the one after it when it shrinks.
std::string roundingOfResize10(const NodeStep& step, int scales) {
  if (onlyEnlarges(step, scales)) return "floor";
  if (std::ranges::all_of(step.floats(scales), [](float scale) { return scale <= 1; })) return "ceil";
  refuse("it enlarges one axis and shrinks another, which opsets 10 and 11 round differently");
}

void resize11Up(NodeStep& step) {
  if (step.text("mode") == "nearest") step.set(Attribute::ofString("nearest_mode", roundingOfResize10(step, 1)));
  step.set(Attribute::ofString("coordinate_transformation_mode", "asymmetric"));
  step.setInput(2, step.node().input(1));
  step.setInput(1, emptyFloats());
}

void resize11Down(NodeStep& step) {
  if (!isEmptyInput(step, 3)) refuse("it is given sizes, and opset 10 takes only scales");
  const std::string mode = step.text("mode");
  if (mode == "cubic" || step.text("coordinate_transformation_mode") != "asymmetric" ||
      (mode == "nearest" && step.text("nearest_mode") != roundingOfResize10(step, 2)))
    refuse("opset 10 samples at other positions");
  for (const char* name : {"coordinate_transformation_mode", "nearest_mode", "cubic_coeff_a", "extrapolation_value"})
    step.remove(name);
  step.setInput(1, step.node().input(2));
  step.dropInputsFrom(2);
}

void resize13Up(NodeStep& step) {
  if (step.text("coordinate_transformation_mode") == "tf_half_pixel_for_nn")
    refuse("opset 13 no longer has tf_half_pixel_for_nn");
  for (const int slot : {1, 2})
    if (step.node().input(slot) && isEmptyInput(step, slot)) step.setInput(slot, ValueId{});
}

void resize13Down(NodeStep& step) {
  for (const int slot : {1, 2})
    if (!step.node().input(slot)) step.setInput(slot, emptyFloats());
}

void refuseNewValue(const NodeStep& step, std::string_view name, std::initializer_list<std::string_view> values) {
  if (std::ranges::count(values, step.text(name)) > 0)
    refuse("older opsets do not have {} = {}", name, step.text(name));
}

void slice10Up(NodeStep& step) {
  step.listToInput("starts", 1);
  step.listToInput("ends", 2);
  step.listToInput("axes", 3);
}

void slice10Down(NodeStep& step) {
  if (step.node().input(4) && !std::ranges::all_of(step.constant(4).integers(), [](int64_t n) { return n == 1; }))
    refuse("it has steps, which opset 9 lacks");
  step.inputToList(1, "starts");
  step.inputToList(2, "ends");
  step.inputToList(3, "axes");
  step.dropInputsFrom(1);
}

void slice11Down(NodeStep& step) {
  if (!step.node().input(3)) return;
  Dims axes = step.constant(3).integers();
  if (std::ranges::none_of(axes, [](int64_t axis) { return axis < 0; })) return;
  for (int64_t& axis : axes) axis += axis < 0 ? step.rank() : 0;
  step.setInput(3, orThrow(Tensor::of({std::ssize(axes)}, axes).cast(step.type(3))));
}

void topK10Down(NodeStep& step) {
  step.set(Attribute::ofInt("k", step.constant(1).integers().at(0)));
  step.dropInputsFrom(1);
}

void keepOneOutput(NodeStep& step) { step.dropOutputsFrom(1); }

// Only from opset 12 does the standard say what the mask holds.
void dropout12Down(NodeStep& step) {
  keepOneOutput(step);
  if (step.node().input(2) && step.constant(2).integers() != Dims{0}) refuse("it is in training mode");
  step.dropInputsFrom(1);
  step.remove("seed");
}

void dropout12Up(NodeStep& step) {
  keepOneOutput(step);
  if (step.node().attribute("ratio")) step.setInput(1, Tensor::of({}, step.attribute("ratio")->floats));
  step.remove("ratio");
}

void clip11Up(NodeStep& step) {
  floatToInput(step, "min", 1);
  floatToInput(step, "max", 2);
}

void clip11Down(NodeStep& step) {
  inputToFloat(step, 1, "min");
  inputToFloat(step, 2, "max");
  // Crossed bounds give the upper one, but runtimes refuse them as attributes.
  const std::optional<float> max = step.node().floatAttribute("max");
  if (max && step.node().floatAttribute("min") > max) step.set(Attribute::ofFloat("min", *max));
}

void pad11Up(NodeStep& step) {
  step.listToInput("pads", 1);
  if (step.attribute("value")->floats.at(0) == 0) step.remove("value");
  floatToInput(step, "value", 2);
}

void pad11Down(NodeStep& step) {
  step.inputToList(1, "pads");
  inputToFloat(step, 2, "value");
}

void pad18Down(NodeStep& step) {
  if (!step.node().input(3)) return;
  const Dims axes = step.constant(3).integers();
  const Dims given = step.constant(1).integers();
  const int64_t rank = step.rank();
  Dims pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i] < 0 ? axes[i] + rank : axes[i];
    pads.at(axis) = given.at(i);
    pads.at(rank + axis) = given.at(axes.size() + i);
  }
  step.setInput(1, step.builder().list(pads));
  step.dropInputsFrom(3);
}

void gemm11Down(NodeStep& step) {
  if (!step.node().input(2)) step.setInput(2, scalarOf(step.type(), 0).reshaped({1}));
}

void constant12Down(NodeStep& step) {
  for (const Attribute& own : std::vector(step.node().attributes)) {
    if (!own.name.starts_with("value_")) continue;
    const Attribute given = *step.attribute(own.name);
    const auto count = static_cast<int64_t>(given.ints.size() + given.floats.size() + given.strings.size());
    const Dims dims = own.name.ends_with('s') ? Dims{count} : Dims{};
    step.set(Attribute::ofTensor("value", own.name.starts_with("value_int") ? Tensor::of(dims, given.ints)
                                          : own.name.starts_with("value_float")
                                              ? Tensor::of(dims, given.floats)
                                              : Tensor::ofStrings(dims, given.strings)));
    step.remove(own.name);
  }
}

void pow12Down(NodeStep& step) {
  const ElementType base = step.shape(0).element;
  const ElementType exponent = step.shape(1).element;
  if (!isFloating(base) || exponent == ElementType::Undefined || exponent == base) return;
  if (!step.isConstant(1)) return;
  const Tensor given = orThrow(step.constant(1).cast(ElementType::Float64));
  const Tensor cast = orThrow(given.cast(base));
  if (orThrow(cast.cast(ElementType::Float64)) == given) step.setInput(1, cast);
}

void axesToInput(NodeStep& step) { step.listToInput("axes", 1); }

void squeeze13Down(NodeStep& step) {
  if (step.node().input(1) && isEmptyInput(step, 1)) refuse("its list of axes is empty, which an attribute cannot say");
  step.inputToList(1, "axes");
}

void reductionDown(NodeStep& step) {
  if (isEmptyInput(step, 1)) return step.dropInputsFrom(1);
  step.inputToList(1, "axes");
  step.remove("noop_with_empty_axes");
}

bool isAlongLastAxis(const NodeStep& step) {
  return step.integer("axis") == -1 || (step.shape(0).shape && step.integer("axis") == step.rank() - 1);
}

// Before opset 13, it works on all the axes from `axis` on together.
void softmax13Up(NodeStep& step) {
  if (isAlongLastAxis(step)) return;
  NodeBuilder& builder = step.builder();
  const ValueId input = step.node().input(0);
  const ValueId shape = builder.add("Shape", {input});
  step.setInput(0, builder.add("Flatten", {input}, {Attribute::ofInt("axis", step.integer("axis"))}));
  step.set(Attribute::ofInt("axis", 1));
  step.wrapOutput([&](ValueId result, ValueId output) { builder.add("Reshape", {result, shape}, {}, output); });
}

void softmax13Down(NodeStep& step) {
  if (isAlongLastAxis(step)) return;
  const int64_t axis = step.integer("axis");
  Dims order(step.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.at(axis < 0 ? axis + step.rank() : axis), order.back());
  NodeBuilder& builder = step.builder();
  const Attribute swap = Attribute::ofInts("perm", order);
  step.setInput(0, builder.add("Transpose", {step.node().input(0)}, {swap}));
  step.set(Attribute::ofInt("axis", -1));
  step.wrapOutput([&](ValueId result, ValueId output) { builder.add("Transpose", {result}, {swap}, output); });
}

void quantization13Down(NodeStep& step) {
  if (step.rank(1) != 0 && step.shape(1).dims() != Dims{1})
    refuse("it has a scale for each channel, which opset 12 lacks");
  step.remove("axis");
}

// The type of the zero point says the same.
void quantize21Down(NodeStep& step) {
  if (step.node().input(2)) step.remove("output_dtype");
}

void reshape14Down(NodeStep& step) {
  if (step.integer("allowzero") == 0) return;
  // A 0 means the same either way where the input's own axis is the 0.
  const auto& target = step.shape(1).elements;
  const std::vector<Dim> input = step.shape(0).shape.value_or(std::vector<Dim>());
  for (size_t axis = 0; axis < (target ? target->size() : 1); ++axis) {
    const Expr size = target ? (*target)[axis].expr : Expr();
    const bool copies = size.isKnown() && axis < input.size() && size == input[axis].expr;
    if (size.constant().value_or(0) == 0 && !copies)
      refuse("it has allowzero = 1 and a size that may be 0, which opset 13 would read as \"copy this axis\"");
  }
  step.remove("allowzero");
}

void shape15Down(NodeStep& step) {
  const int64_t start = step.integer("start");
  const bool hasEnd = step.attribute("end").has_value();
  if (start == 0 && !hasEnd) return;
  NodeBuilder& builder = step.builder();
  const ValueId ends = builder.list({hasEnd ? step.integer("end") : INT64_MAX});
  step.remove("start");
  step.remove("end");
  step.wrapOutput(
      [&](ValueId result, ValueId output) { builder.add("Slice", {result, builder.list({start}), ends}, {}, output); });
}

void roiAlign16Down(NodeStep& step) {
  refuseNewValue(step, "coordinate_transformation_mode", {"half_pixel"});
  step.remove("coordinate_transformation_mode");
}

void split18Up(NodeStep& step) {
  if (!step.node().input(1)) step.set(Attribute::ofInt("num_outputs", std::ssize(step.node().outputs)));
}

// With num_outputs, the last part may be smaller.
void split18Down(NodeStep& step) {
  if (!step.attribute("num_outputs")) return;
  step.remove("num_outputs");
  const auto parts = std::ssize(step.node().outputs);
  const int64_t axis = step.integer("axis");
  NodeBuilder& builder = step.builder();
  const auto& dims = step.shape(0).shape;
  if (const auto size = dims ? dims->at(axis < 0 ? axis + step.rank() : axis).expr.constant() : std::nullopt) {
    Dims sizes(parts, (*size + parts - 1) / parts);
    sizes.back() = *size - (parts - 1) * sizes.front();
    if (sizes.back() != sizes.front()) step.setInput(1, builder.list(sizes));
    return;
  }
  const ValueId size = builder.element(builder.add("Shape", {step.node().input(0)}), static_cast<int>(axis));
  const ValueId others = builder.list({parts - 1});
  const ValueId each = builder.add("Div", {builder.add("Add", {size, others}), builder.list({parts})});
  std::vector<ValueId> sizes(parts, each);
  sizes.back() = builder.add("Sub", {size, builder.add("Mul", {each, others})});
  step.setInput(1, builder.concat(std::move(sizes)));
}

void dft20Up(NodeStep& step) {
  step.setInput(2, step.builder().scalar(step.integer("axis")));
  step.remove("axis");
}

void dft20Down(NodeStep& step) {
  const int64_t axis = step.node().input(2) ? step.constant(2).integers().at(0) : -2;
  step.set(Attribute::ofInt("axis", axis < 0 && step.shape(0).shape ? axis + step.rank() : axis));
  step.dropInputsFrom(2);
}

void gridSample20Up(NodeStep& step) {
  const std::string mode = step.text("mode");
  step.set(Attribute::ofString("mode", mode.starts_with("bi") ? mode.substr(2) : mode));
}

void gridSample20Down(NodeStep& step) {
  if (step.rank() != 4) refuse("before opset 20 it samples only images");
  const std::string mode = step.text("mode");
  step.set(Attribute::ofString("mode", mode == "nearest" ? mode : "bi" + mode));
}

// Its scale and bias were for each group, and are for each channel.
void groupNormalization21Up(NodeStep& step) {
  NodeBuilder& builder = step.builder();
  const ValueId channels = builder.element(builder.add("Shape", {step.node().input(0)}), 1);
  const ValueId groupSize = builder.add("Div", {channels, builder.list({step.integer("num_groups")})});
  for (const int slot : {1, 2}) {
    const ValueId column = builder.add("Reshape", {step.node().input(slot), builder.list({-1, 1})});
    step.setInput(slot, builder.add("Reshape", {builder.add("Expand", {column, groupSize}), builder.list({-1})}));
  }
}

// Opset 22 leaves out a last window that starts behind the input. Older ones count it.
void pool22Down(NodeStep& step) {
  if (step.integer("ceil_mode") == 0) return;
  const Dims kernel = step.attribute("kernel_shape").value().ints;
  const auto listOr = [&](const char* name, size_t count, int64_t usual) {
    return step.attribute(name) ? step.attribute(name)->ints : Dims(count, usual);
  };
  const Dims strides = listOr("strides", kernel.size(), 1);
  const Dims dilations = listOr("dilations", kernel.size(), 1);
  const Dims pads = listOr("pads", 2 * kernel.size(), 0);
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t window = (kernel[axis] - 1) * dilations.at(axis) + 1;
    const int64_t stride = std::max<int64_t>(1, strides.at(axis));
    const int64_t padAfter = pads.at(kernel.size() + axis);
    if (padAfter + stride <= window) continue;
    const auto& dims = step.shape(0).shape;
    if (const auto size = dims ? dims->at(axis + 2).expr.constant() : std::nullopt) {
      const int64_t end = pads[axis] + *size;
      if ((end + padAfter - window + stride - 1) / stride * stride < end) continue;
    }
    refuse("with ceil_mode its last window may start behind the input, which opset 21 would count");
  }
}

const std::vector<Adapter>& allAdapters() {
  static const std::vector<Adapter> adapters{
      {{"Max", "Mean", "Min", "Sum"}, 8, nullptr, needSameShapes},
      {{"Scan"}, 9, refuseScan9, refuseScan9},
      {{"Upsample"}, 9, upsample9Up, upsample9Down},
      {{"Dropout"}, 10, keepOneOutput, keepOneOutput},
      {{"Upsample", "Resize"}, 10, [](NodeStep& step) { step.setOperator("Resize"); }, resize10Down},
      {{"Slice"}, 10, slice10Up, slice10Down},
      {{"TopK"}, 10, [](NodeStep& step) { step.listToInput("k", 1); }, topK10Down},
      {{"Clip"}, 11, clip11Up, clip11Down},
      {{"Gemm"}, 11, nullptr, gemm11Down},
      {{"Pad"}, 11, pad11Up, pad11Down},
      {{"Resize"}, 11, resize11Up, resize11Down},
      {{"Scatter", "ScatterElements"},
       11,
       [](NodeStep& step) { step.setOperator("ScatterElements"); },
       [](NodeStep& step) { step.setOperator("Scatter"); }},
      {{"Slice"}, 11, nullptr, slice11Down},
      {{"Constant"}, 12, nullptr, constant12Down},
      {{"Dropout"}, 12, dropout12Up, dropout12Down},
      {{"Pow"}, 12, nullptr, pow12Down},
      {{"DequantizeLinear", "QuantizeLinear"}, 13, nullptr, quantization13Down},
      {{"Hardmax", "LogSoftmax", "Softmax"}, 13, softmax13Up, softmax13Down},
      {{"ReduceSum"}, 13, axesToInput, reductionDown},
      {{"Resize"}, 13, resize13Up, resize13Down},
      {{"Split"},
       13,
       [](NodeStep& step) { step.listToInput("split", 1); },
       [](NodeStep& step) { step.inputToList(1, "split"); }},
      {{"Squeeze", "Unsqueeze"}, 13, axesToInput, squeeze13Down},
      {{"BatchNormalization"}, 14, keepOneOutput, nullptr},
      {{"Reshape"}, 14, nullptr, reshape14Down},
      {{"Shape"}, 15, nullptr, shape15Down},
      {{"RoiAlign"},
       16,
       [](NodeStep& step) { step.set(Attribute::ofString("coordinate_transformation_mode", "output_half_pixel")); },
       roiAlign16Down},
      {{"Pad"}, 18, nullptr, pad18Down},
      {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
        "ReduceSumSquare"},
       18,
       axesToInput,
       reductionDown},
      {{"ScatterElements", "ScatterND"},
       18,
       nullptr,
       [](NodeStep& step) { refuseNewValue(step, "reduction", {"max", "min"}); }},
      {{"Split"}, 18, split18Up, split18Down},
      {{"Pad"}, 19, nullptr, [](NodeStep& step) { refuseNewValue(step, "mode", {"wrap"}); }},
      {{"Resize"},
       19,
       nullptr,
       [](NodeStep& step) { refuseNewValue(step, "coordinate_transformation_mode", {"half_pixel_symmetric"}); }},
      {{"DFT"}, 20, dft20Up, dft20Down},
      {{"GridSample"}, 20, gridSample20Up, gridSample20Down},
      {{"GroupNormalization"}, 21, groupNormalization21Up, nullptr},
      {{"QuantizeLinear"}, 21, nullptr, quantize21Down},
      {{"AveragePool", "MaxPool"}, 22, nullptr, pool22Down},
  };
  return adapters;
}

}  // namespace

const Adapter* findAdapter(std::string_view opType, int64_t opset) {
  for (const Adapter& adapter : allAdapters())
    if (adapter.opset == opset && std::ranges::count(adapter.opTypes, opType) > 0) return &adapter;
  return nullptr;
}

}  // namespace onnxscope::opsets
