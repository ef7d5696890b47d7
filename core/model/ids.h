#pragma once

#include <compare>
#include <cstdint>
#include <memory>

namespace onnxscope {

// Names are often empty or repeated, so parts of a model are addressed by id. An id survives edits and is never
// re-used; ids are dense, so `index` suits a vector. The default is "none".
template <class Tag>
struct Id {
  int32_t index = -1;

  explicit operator bool() const { return index >= 0; }
  auto operator<=>(const Id&) const = default;
};

struct Node;
struct Value;
struct Graph;
class Model;

using NodeId = Id<Node>;
using ValueId = Id<Value>;
using GraphId = Id<Graph>;
using ModelPtr = std::shared_ptr<const Model>;

}  // namespace onnxscope

template <class Tag>
struct std::hash<onnxscope::Id<Tag>> {
  size_t operator()(onnxscope::Id<Tag> id) const noexcept { return static_cast<size_t>(id.index); }
};
