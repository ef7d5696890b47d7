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

// A repair is certain if the file determines it. Any other is a guess, and says what it takes for granted.
struct Fix {
  Edit edit;
  std::string assumption;                 // Reads after "it assumes that". Empty if the repair is certain.
  std::vector<std::string> objections;    // The constants and nodes that speak against the assumption.
  std::vector<std::string> untestedAxes;  // Those that it frees, but that the feeds leave at the size that worked.

  static Fix certain(Edit edit) { return {std::move(edit)}; }
  static Fix guess(Edit edit, std::string assumption) { return {std::move(edit), std::move(assumption)}; }
  static Fix certainIf(bool isDetermined, Edit edit, std::string assumption) {
    return isDetermined ? certain(std::move(edit)) : guess(std::move(edit), std::move(assumption));
  }
  bool isCertain() const { return assumption.empty(); }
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
  std::vector<ValueId> misdeclared;  // For a fault of stored shapes or types: every value that has it.
  std::vector<NodeId> alike;         // Other nodes with the very same fault.
};

using Diagnostics = std::vector<Diagnostic>;

std::string_view severityName(Severity severity);
bool hasError(const Diagnostics& diagnostics);
// For a bug tracker.
std::string markdownReport(const Model& model, const Diagnostics& diagnostics);

}  // namespace onnxscope
