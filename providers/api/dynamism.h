#pragma once

#include "core/model/model.h"

namespace onnxscope {

// What a runtime that compiles the model cannot know until it gets the feeds. It is worked out on the first question.
class Dynamism {
 public:
  struct Dynamic {
    bool shape = false;
    bool elements = false;
  };

  explicit Dynamism(const Model& model) : model_(model) {}

  Dynamic of(ValueId id) const;

 private:
  const Model& model_;
  mutable std::vector<Dynamic> values_;
};

// An input of another sort than the first, such as axes, pads or a target shape. It may decide the output's shape.
bool isSetting(const Node& node, size_t slot, int64_t opset);

}  // namespace onnxscope
