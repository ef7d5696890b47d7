#pragma once

#include <vector>

#include "core/passes/edit.h"

namespace onnxscope {

enum class Severity { Error, Warning, Note };

struct Cause {
  enum class Kind { Symbol, Input, Tensor, Node, Model };

  Kind kind = Kind::Model;
  std::string name;
  std::string message;               // Reads after "because": "\"seq_len\" names two different lengths".
  std::vector<std::string> details;  // "decoder_input axis 1 is 1".
  NodeId node;                       // Where to mark it.
  std::vector<ValueId> values;
};

struct Fix {
  // Certain: one reading fits, and inputs that had no error on the chosen provider give the same results.
  enum class Confidence { Certain, Guess };

  Edit edit;
  Confidence confidence = Confidence::Guess;
};

// One fault. The terminal's text, JSON, Markdown and the callout are views of it. All its text is plain.
struct Diagnostic {
  std::string code;  // Stable, with an entry in docs/diagnostics.md.
  Severity severity = Severity::Error;
  std::string message;               // What happened, in one line.
  std::vector<std::string> details;  // The real sizes or values.
  NodeId node;                       // Where it fails,
  ValueId value;                     // or, with no node, the input or output that it concerns.
  std::vector<Cause> causes;         // The most telling first.
  std::vector<NodeId> path;          // From the causes to the node.
  std::vector<std::string> advice;   // What no edit can do: the sizes that work, what to change in the export.
  std::vector<Fix> fixes;            // Alternatives, the best first.
  std::string runtimeName;           // "ONNX Runtime", when there is a runtimeMessage.
  std::string runtimeMessage;
};

using Diagnostics = std::vector<Diagnostic>;

std::string_view severityName(Severity severity);
bool hasError(const Diagnostics& diagnostics);
// For a bug tracker.
std::string markdownReport(const Model& model, const Diagnostics& diagnostics);

}  // namespace onnxscope
