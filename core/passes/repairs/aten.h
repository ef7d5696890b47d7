#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

// Nodes that PyTorch's exporter left as calls of its own operators, because it had or was told to use no others.
namespace onnxscope {

// "hardswish"; empty for any other node.
std::string atenOperatorOf(const Node& node);

struct AtenReplacement {
  std::optional<Edit> edit;            // Nothing if no node can be replaced.
  std::vector<std::string> remaining;  // The operators of the nodes that it leaves: "aten::unfold".
};

// Writes the common ones as standard operators, and raises the opset where those need it.
AtenReplacement replaceAtenNodes(const ModelPtr& model);

}  // namespace onnxscope
