#pragma once

#include "core/diagnose/examination.h"
#include "core/diagnose/refusals/node_loader.h"

// Asking the runtime from within a check. These need Examination::loader, and throw Examination::Cancelled.
namespace onnxscope {

// Nodes of one kind, which the runtime does not load.
struct RefusedNodes {
  std::vector<NodeId> nodes;  // The one to report comes first.
  LoneNode lone;
  Refusal refusal;
};

// The types of a node's inputs, one for each slot; nothing if one is not known.
std::optional<std::vector<DeclaredType>> inputTypesOf(const Shapes& shapes, const Node& node);

std::optional<Refusal> refusalOf(const Examination& exam, const LoneNode& lone);
bool loads(const Examination& exam, const LoneNode& lone);
// Whatever its inputs and attributes.
bool runtimeHasOperator(const Examination& exam, const std::string& domain, const std::string& opType, int64_t opset);

// "ONNX Runtime 1.26.0".
std::string runtimeText(const RuntimeTraits& runtime);
// An error at the first of the nodes, with their number and the runtime's words.
Diagnostic refusalFault(const Examination& exam, const RefusedNodes& refused, const char* code, std::string message);

}  // namespace onnxscope
