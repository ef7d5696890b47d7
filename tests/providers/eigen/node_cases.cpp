#include "tests/providers/eigen/node_cases.h"

#include <QDir>

#include <stdexcept>

#include "core/model/load.h"
#include "core/model/tensor_proto.h"
#include "tests/support/paths.h"

namespace onnxscope {
namespace {

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

NamedData readAll(const Model& model, std::span<const ValueId> values, const std::string& prefix) {
  NamedData data;
  for (size_t i = 0; i < values.size(); ++i) {
    const Value& value = model.value(values[i]);
    data[value.name] = orThrow(readDatumProto(fmt::format("{}_{}.pb", prefix, i), value.declared.kind)).datum;
  }
  return data;
}

std::vector<NodeCase> readCases() {
  std::vector<NodeCase> cases;
  const QDir root(QString::fromStdString(nodeTestsPath()));
  for (const QString& name : root.entryList({"test_*"}, QDir::Dirs, QDir::Name)) {
    const std::string folder = root.filePath(name).toStdString();
    const ModelPtr model = orThrow(loadModel(folder + "/model.onnx"));
    cases.push_back({name.sliced(5).toStdString(), model,
                     readAll(*model, model->feedInputs(), folder + "/test_data_set_0/input"),
                     readAll(*model, model->mainGraph().outputs, folder + "/test_data_set_0/output")});
  }
  return cases;
}

}  // namespace

const std::vector<NodeCase>& nodeCases() {
  static const std::vector<NodeCase> cases = readCases();
  return cases;
}

}  // namespace onnxscope
