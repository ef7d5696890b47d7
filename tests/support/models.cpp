#include "tests/support/models.h"

#include <stdexcept>

#include "core/model/load.h"
#include "core/tensor/npy.h"
#include "tests/support/paths.h"

namespace onnxscope {
namespace {

ModelPtr orThrow(const Result<ModelPtr>& model) {
  if (!model) throw std::runtime_error(model.error().message);
  return *model;
}

}  // namespace

Result<NamedData> readNpz(const std::string& path) {
  const Result<NpzReader> reader = NpzReader::open(path);
  if (!reader) return fail(reader.error());
  NamedData data;
  for (const std::string& name : reader->names()) {
    const Result<Tensor> array = reader->read(name);
    if (!array) return fail(array.error());
    data[name] = *array;
  }
  return data;
}

ModelPtr modelFromText(std::string_view text) {
  const bool hasHeader = text.substr(text.find_first_not_of(" \n")).starts_with('<');
  return orThrow(parseModelText((hasHeader ? "" : R"(<ir_version: 10, opset_import: ["": 20]>)") + std::string(text)));
}

ModelPtr exampleModel(std::string_view example) { return orThrow(loadModel(examplePath(example))); }

NodeId nodeNamed(const Model& model, std::string_view name) {
  const NodeId node = model.findNode(name);
  if (!node) throw std::runtime_error(fmt::format("the fixture has no node {}", name));
  return node;
}

ValueId valueNamed(const Model& model, std::string_view name) {
  const ValueId value = model.findValue(name);
  if (!value) throw std::runtime_error(fmt::format("the fixture has no tensor {}", name));
  return value;
}

}  // namespace onnxscope
