#pragma once

#include <tuple>
#include <vector>

#include "core/model/ids.h"

namespace onnxscope {

// An edited model gets other ids when the worker parses it. These numbers go by place in the file, so they are the
// same on both sides. 0 is none.
class Numbering {
 public:
  explicit Numbering(const Model& model);

  template <class Part>
  int32_t of(Id<Part> id) const {
    const auto& numbers = std::get<Table<Part>>(tables_).numbers;
    return id && id.index < std::ssize(numbers) ? numbers[id.index] : 0;
  }

  template <class Part>
  Id<Part> id(int32_t number) const {
    return std::get<Table<Part>>(tables_).ids.at(number);
  }

 private:
  template <class Part>
  struct Table {
    std::vector<Id<Part>> ids{1};
    std::vector<int32_t> numbers;
  };

  template <class Part>
  void add(Id<Part> id);

  std::tuple<Table<Node>, Table<Value>, Table<Graph>> tables_;
};

}  // namespace onnxscope
