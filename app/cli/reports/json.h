#pragma once

#include <nlohmann/json.hpp>

#include "core/model/ids.h"

namespace onnxscope {

using Json = nlohmann::ordered_json;

// The one object that --json writes. Bytes that are not UTF-8 are replaced.
void printJson(const Json& report);

Json nameOrNull(const Model& model, NodeId node);
Json idOrNull(NodeId node);
Json textOrNull(const std::string& text);

}  // namespace onnxscope
