#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

void exercise(std::string_view bytes) {
  const auto loaded = parseModel(bytes);
  if (!loaded) return;
  const Model& model = **loaded;
  for (const ValueId value : model.allValues()) {
    declaredTypeText(model.value(value).declared);
    const WeightPtr weight = model.constant(value);
    if (weight && weight->count() < (1 << 20)) std::ignore = weight->read();
  }
  for (const NodeId node : model.allNodes()) {
    for (const Attribute& attribute : model.node(node).attributes) attributeText(attribute);
  }
  // What was saved must open again.
  if (const auto saved = serializeModel(model)) parseModel(*saved).value();
}
