#pragma once

#include <string>
#include <vector>

#include "core/model/selection.h"

namespace onnxscope {

// Any number of nodes, values and modules, in the order in which they were chosen.
struct SelectionSet {
  std::vector<Selection> parts;
  std::vector<std::string> modules;  // By their keys in the layout's structure. An idiom or a stack is one too.

  static SelectionSet of(Selection part) {
    return part == Selection{} ? SelectionSet{} : SelectionSet{.parts = {part}};
  }

  size_t size() const { return parts.size() + modules.size(); }
  bool empty() const { return size() == 0; }
  // The node or value, if nothing else is selected.
  Selection single() const { return size() == 1 && modules.empty() ? parts.front() : Selection{}; }
  // The module's key, if nothing else is selected; otherwise empty.
  std::string singleModule() const { return size() == 1 && parts.empty() ? modules.front() : std::string(); }

  bool operator==(const SelectionSet&) const = default;
};

}  // namespace onnxscope
