#pragma once

#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

struct JsonFeeds {
  NamedData data;
  std::vector<std::string> otherNames;  // Keys that name no input.
};

// An object of inputs by name. Or the values of `input` alone, if one is given: nested lists, or an object with
// "shape" and "data". A sequence is a list of those, and a map is an object.
Result<JsonFeeds> parseJsonFeeds(const Model& model, ValueId input, std::string_view text);

// A single value, nested lists, or an object with "shape" and "data".
Result<Tensor> parseJsonTensor(std::string_view text, ElementType type);

}  // namespace onnxscope
