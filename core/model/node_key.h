#pragma once

#include "core/model/model.h"

namespace onnxscope {

// Text that is equal for nodes that a runtime treats alike. The caller adds what matters of the inputs.
class NodeKey {
 public:
  // From the operator, its opset, its attributes and the outputs that it leaves out.
  NodeKey(const Node& node, int64_t opset);

  void add(int64_t number) { text_.append(reinterpret_cast<const char*>(&number), sizeof number); }
  void add(const Tensor& tensor);

  // Every list is preceded by its length, so that different lists never give the same text.
  template <class List>
  void addAll(const List& list) {
    add(std::ssize(list));
    text_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(*list.data()));
  }

  // Empty if the node has an attribute that is not worth comparing: a large tensor, a type or a graph.
  std::string take() { return isComparable_ ? std::move(text_) : std::string(); }

 private:
  void add(const Attribute& attribute);

  std::string text_;
  bool isComparable_ = true;
};

}  // namespace onnxscope
