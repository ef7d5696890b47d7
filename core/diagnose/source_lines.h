#pragma once

#include "core/diagnose/diagnostic.h"
#include "core/model/model.h"

// The lines of Python that a node was traced from, as far as the file records them. No source file is ever opened.
namespace onnxscope {

struct SourceLine {
  std::string file;  // As on the machine that exported the model.
  int line = 0;
  std::string function;
  std::string code;  // Empty if the exporter left it out.

  // "model.py:12 in forward". The folder is left out, since it often holds the user's name.
  std::string place() const;
  bool operator==(const SourceLine&) const = default;
};

// The innermost line outside the framework. If that lies in an installed package, the user's own line follows it.
std::vector<SourceLine> sourceLines(const Model& model, NodeId node);
// Those of the diagnostic's node, and then the line of its first cause if that is another.
std::vector<SourceLine> sourceLines(const Model& model, const Diagnostic& diagnostic);

}  // namespace onnxscope
