#pragma once

#include <map>

#include "providers/eigen/program.h"

namespace onnxscope::eigen {

// The standard's function bodies. Nodes that agree in all that a body depends on share one program.
class Expansions {
 public:
  // Its main graph has an input and an output for each that the node does not leave out.
  Result<Program*> programFor(const Node& node, int64_t opset, std::span<const Datum> inputs);

 private:
  struct Entry {
    std::vector<Attribute> attributes;
    ModelPtr body;
    Program program;
  };

  Result<Program*> lookUp(const Node& node, int64_t opset, std::span<const Datum> inputs, bool withSizes);

  std::multimap<std::string, Entry> entries_;
};

}  // namespace onnxscope::eigen
