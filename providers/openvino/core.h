#pragma once

#include "core/model/ids.h"
#include "core/tensor/tensor.h"
#include "providers/api/config.h"
#include "providers/openvino/library.h"

namespace onnxscope::openvino {

// OpenVINO, set up for one device.
class Core {
 public:
  explicit Core(const ProviderConfig& config);

  const Library& library() const { return library_; }
  std::string version() const;
  std::vector<std::string> devices() const;
  // For the models that are compiled from now on.
  void setProfiling(bool on);

  Handle read(std::string_view serializedModel) const;
  // From its file, where that holds the same.
  Handle read(const Model& model) const;
  Handle compile(const Handle& model) const;

  // It may point into the tensor.
  Handle toRuntime(const Tensor& tensor);
  Tensor fromRuntime(const Handle& tensor);

 private:
  void setProperty(const std::string& device, const std::string& key, const std::string& value);
  int numberOf(ElementType type);
  ElementType typeOf(int number);

  Library library_;
  Handle core_;
  std::string device_;
  std::string plugin_;  // What holds its properties: "AUTO" for the device "AUTO:CPU".
  bool isProfiling_ = false;
  std::map<ElementType, int> typeNumbers_;
};

}  // namespace onnxscope::openvino
