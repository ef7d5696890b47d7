#pragma once

#include <QCoreApplication>

#include "core/model/editor.h"
#include "core/model/save.h"
#include "core/platform/atomic_file.h"
#include "providers/worker/stepper.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// Throws on an error, which fails the test.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

inline NamedData succeeded(const RunResult& result) {
  if (result.failure) throw std::runtime_error(result.failure->message);
  return result.outputs;
}

inline Datum floats(const std::vector<float>& values) { return Tensor::of<float>({std::ssize(values)}, values); }
inline Datum integers(const std::vector<int64_t>& values) { return Tensor::of<int64_t>({std::ssize(values)}, values); }
inline Datum ones(const Dims& dims) { return Tensor::of(dims, std::vector<float>(*elementCount(dims), 1)); }
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string::npos; }

inline ProviderConfig withCustomOperators() {
  return {.customOpLibrary = QCoreApplication::applicationDirPath().toStdString() + "/libcustom_operators.so"};
}

// The same model, but no longer the file as it stands.
inline ModelPtr edited(const ModelPtr& model) {
  ModelEditor editor(model);
  editor.header().doc = "edited";
  return editor.finish();
}

// The text format has no external data, so it is appended to a model as protobuf fields, which merge into the graph.
inline std::string protobufField(char number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

// A TensorProto called w, of that many floats in w.bin.
inline std::string externalFloats(char count) {
  return std::string{'\x08', count} + "\x10\x01\x70\x01" + protobufField(8, "w") +
         protobufField(13, protobufField(1, "location") + protobufField(2, "w.bin"));
}

// y = x + w, where w = [10, 20] lies in a file that the model calls w.bin.
inline void writeExternalModel(const QString& modelPath, const QString& dataPath) {
  const ModelPtr model = modelFromText("g (float[2] x) => (float[2] y) { [add] y = Add(x, w) }");
  const std::string weight = protobufField(7, protobufField(5, externalFloats(2)));
  must(writeFile(modelPath.toStdString(), must(serializeModel(*model)) + weight));
  must(writeFile(dataPath.toStdString(), floats({10, 20}).tensor.packed()));
}

inline constexpr std::string_view endlessLoop = R"(g (float[1] x) => (float[1] y) {
  yes = Constant<value = bool {1}>()
  [forever] y = Loop(, yes, x) <body = b (int64 i, bool go, float[1] a) => (bool again, float[1] b) {
    again = Identity(go)
    b = Neg(a)
  }>
})";

inline constexpr std::string_view crashingModel = R"(<ir_version: 10, opset_import: ["": 20, "test": 1]>
g (float[2] x) => (float[2] y) {
  [first] a = Neg(x)
  [crash] y = test.Crash(a)
})";

}  // namespace onnxscope
