#include "app/services/reports/diagnostics_json.h"

#include "core/diagnose/source_lines.h"
#include "core/diagnose/wording.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

Json causeJson(const Model& model, const Cause& cause) {
  constexpr std::array kinds{"symbol", "input", "tensor", "node", "model"};
  Json json;
  json["kind"] = kinds.at(static_cast<size_t>(cause.kind));
  json["name"] = cause.name;
  json["message"] = cause.message;
  json["details"] = cause.details;
  json["node"] = nameOrNull(model, cause.node);
  return json;
}

Json diagnosticJson(const Model& model, const Diagnostic& found) {
  Json json;
  json["code"] = found.code;
  json["severity"] = severityName(found.severity);
  json["message"] = found.message;
  json["details"] = found.details;
  json["node"] = nameOrNull(model, found.node);
  json["node_id"] = idOrNull(found.node);
  json["alike"] = Json::array();
  for (const NodeId node : found.alike) json["alike"].push_back(nameOrNull(model, node));
  json["tensor"] = model.contains(found.value) ? Json(model.value(found.value).name) : Json();
  json["source"] = Json::array();
  for (const SourceLine& source : sourceLines(model, found)) {
    json["source"].push_back({{"file", source.file},
                              {"line", source.line},
                              {"function", source.function},
                              {"code", textOrNull(source.code)}});
  }
  json["causes"] = Json::array();
  for (const Cause& cause : found.causes) json["causes"].push_back(causeJson(model, cause));
  json["path"] = Json::array();
  for (const NodeId node : found.path) json["path"].push_back(nameOrNull(model, node));
  json["fixes"] = Json::array();
  for (const Fix& fix : found.fixes) json["fixes"].push_back(fixJson(fix));
  json["advice"] = found.advice;
  json["runtime_message"] = textOrNull(found.runtimeMessage);
  return json;
}

}  // namespace

Json fixJson(const Fix& fix) {
  Json json;
  json["title"] = fix.edit.title;
  json["confidence"] = confidenceName(fix);
  json["assumption"] = fix.isCertain() ? Json() : Json("It assumes that " + fix.assumption + ".");
  json["objections"] = fix.objections;
  return json;
}

Json diagnosticsJson(const Model& model, const Diagnostics& diagnostics) {
  Json list = Json::array();
  for (const Diagnostic& found : diagnostics) list.push_back(diagnosticJson(model, found));
  return list;
}

}  // namespace onnxscope
