#include "tests/support/formula.h"

#include "core/base/text.h"

namespace onnxscope {
namespace {

std::string constantFormula(const Weight& weight) {
  if (weight.count() > 8) return "W";
  const Tensor tensor = weight.read().value();
  std::vector<std::string> elements;
  for (int64_t i = 0; i < tensor.count(); ++i) elements.push_back(tensor.text(i));
  return tensor.rank() == 0 ? elements.front() : "[" + joined(elements, ",") + "]";
}

std::string valueFormula(const Model& model, ValueId value) {
  if (!value) return "";
  if (const WeightPtr weight = model.constant(value)) return constantFormula(*weight);
  if (!model.producer(value)) return model.value(value).name;
  const Node& node = model.node(model.producer(value));
  std::vector<std::string> numbers;
  for (const Attribute& attribute : node.attributes)
    for (const int64_t number : attribute.ints) numbers.push_back(std::to_string(number));
  std::vector<std::string> inputs;
  for (const ValueId input : node.inputs) inputs.push_back(valueFormula(model, input));
  return fmt::format("{}{}({})", node.opType, numbers.empty() ? "" : "<" + joined(numbers, ",") + ">",
                     joined(inputs, ","));
}

}  // namespace

std::string formulaOf(const Model& model) {
  std::vector<std::string> outputs;
  for (const ValueId output : model.mainGraph().outputs) outputs.push_back(valueFormula(model, output));
  return joined(outputs, "; ");
}

}  // namespace onnxscope
