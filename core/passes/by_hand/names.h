#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Each fails on a name that is empty or taken.
Edit renameNode(NodeId node, std::string name);
Edit renameValue(ValueId value, std::string name);

// What a model says about itself, none of which affects its results.
struct ModelDescription {
  std::string producerName;
  std::string producerVersion;
  std::string domain;
  int64_t modelVersion = 0;
  std::string doc;
  Metadata metadata;
};

Edit describeModel(ModelDescription description);

}  // namespace onnxscope
