#include "app/services/reports/json.h"

#include "core/model/model.h"

namespace onnxscope {

std::string jsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json nameOrNull(const Model& model, NodeId node) {
  return model.contains(node) ? Json(model.displayName(node)) : Json();
}

Json idOrNull(NodeId node) { return node ? Json(node.index) : Json(); }

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace onnxscope
