#pragma once

#include <nlohmann/json.hpp>

#include "core/model/ids.h"

namespace onnxscope {

using Json = nlohmann::ordered_json;

// With a negative indent, on one line. Bytes that are not UTF-8 are replaced.
std::string jsonText(const Json& json, int indent);

Json nameOrNull(const Model& model, NodeId node);
Json idOrNull(NodeId node);
Json textOrNull(const std::string& text);

}  // namespace onnxscope
