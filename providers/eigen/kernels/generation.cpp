#include <cmath>

#include "core/model/attribute.h"
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

Tensor tensorOf(const Attribute& attribute) {
  const auto dims = [&](size_t count) {
    return attribute.name.ends_with('s') ? Dims{static_cast<int64_t>(count)} : Dims{};
  };
  const size_t count =
      attribute.ints.size() + attribute.floats.size() + attribute.strings.size() + attribute.tensors.size();
  require(count == 1 || attribute.name.ends_with('s'), "the attribute {} holds no value", attribute.name);
  if (!attribute.tensors.empty()) return orReject(attribute.tensors.front()->read());
  if (attribute.name.starts_with("value_int")) return Tensor::of(dims(count), attribute.ints);
  if (attribute.name.starts_with("value_float")) return Tensor::of(dims(count), attribute.floats);
  return Tensor::ofStrings(dims(count), attribute.strings);
}

void constant(Call& call) {
  for (const char* name : {"value", "sparse_value", "value_int", "value_ints", "value_float", "value_floats",
                           "value_string", "value_strings"}) {
    if (const Attribute* attribute = call.attribute(name)) return call.output(tensorOf(*attribute));
  }
  reject("an attribute with the value is required");
}

void constantOfShape(Call& call) {
  const Attribute* attribute = call.attribute("value");
  const Tensor value = attribute ? tensorOf(*attribute) : zeros(ElementType::Float32, {});
  require(value.count() == 1, "value is {}, but must have exactly one element", value.dims());
  const Dims dims = call.list(0);
  call.output(strided(value, dims, Dims(dims.size())));
}

template <class T>
int64_t rangeLength(T start, T limit, T delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_floating_point_v<T>) {
    return sizeFrom(std::ceil(static_cast<double>(limit - start) / delta));
  } else {
    const auto distance = static_cast<uint64_t>(delta > 0 ? limit - start : start - limit);
    const uint64_t length = (distance - 1) / static_cast<uint64_t>(delta > 0 ? delta : -delta) + 1;
    return sizeFrom(static_cast<double>(length));
  }
}

void range(Call& call) {
  const ElementType type = call.input(0).type();
  const auto fill = [&]<class T>(T) {
    const auto operand = [&](size_t slot) { return converted<T>(call.single(slot)).template as<T>()[0]; };
    const T start = operand(0);
    const T delta = operand(2);
    require(delta != 0, "delta must not be 0");
    Tensor y = allocate<T>({rangeLength(start, operand(1), delta)});
    for (int64_t i = 0; i < y.count(); ++i) y.mutableAs<T>()[i] = start + static_cast<T>(i) * delta;
    return y;
  };
  call.output(isFloating(type) ? withRealCarrier(type, fill) : fill(int64_t{}), type);
}

void eyeLike(Call& call) {
  const Tensor& x = call.inputOfRank(0, 2);
  const int64_t diagonal = call.integer("k", 0);
  Tensor y = allocate<bool>(x.dims());
  for (int64_t i = 0; i < y.count(); ++i) y.mutableAs<bool>()[i] = i % x.dims()[1] - i / x.dims()[1] == diagonal;
  call.output(y, call.elementType("dtype", x.type()));
}

void oneHot(Call& call) {
  const Tensor& indices = call.input(0);
  const int64_t depth = call.single(1).integer(0);
  require(depth > 0, "depth is {}, but must be 1 or more", depth);
  const Tensor& values = call.input(2);
  require(values.dims() == Dims{2}, "{} must be a list of two: the off value and the on value", call.operand(2));
  const int axis = call.axis(indices.rank() + 1, -1);
  Tensor y = strided(values, inserted(indices.dims(), axis, depth), Dims(indices.rank() + 1));
  const Copier copy(values, y);
  const int64_t inner = product(indices.dims(), axis);
  for (int64_t i = 0; i < indices.count(); ++i) {
    int64_t index = indices.integer(i);
    if (index < 0 && call.opset >= 11) index += depth;
    if (index >= 0 && index < depth) copy(1, (i / inner * depth + index) * inner + i % inner);
  }
  call.output(y);
}

constexpr NamedKernel generationTable[] = {
    {"Constant", constant}, {"ConstantOfShape", constantOfShape}, {"EyeLike", eyeLike}, {"OneHot", oneHot},
    {"Range", range},
};

}  // namespace

KernelTable generationKernels() { return generationTable; }

}  // namespace onnxscope::eigen
