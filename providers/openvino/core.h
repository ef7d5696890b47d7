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
  void setProperty(const std::string& key, const std::string& value);

  Handle read(std::string_view serializedModel) const;
  // From its file, where that holds the same.
  Handle read(const Model& model) const;
  Handle compile(const Handle& model) const;

  Handle toRuntime(const Tensor& tensor);
  Tensor fromRuntime(const Handle& tensor);

 private:
  int numberOf(ElementType type);
  ElementType typeOf(int number);

  Library library_;
  Handle core_;
  std::string device_;
  std::map<ElementType, int> typeNumbers_;
};

}  // namespace onnxscope::openvino
