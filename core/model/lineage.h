#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/ids.h"

namespace onnxscope {

// Links the nodes, or the values, of an earlier model to those of a later one, many to many.
template <class Part>
class Correspondence {
 public:
  void link(Id<Part> was, Id<Part> now) {
    listOf(origins_, now).push_back(was);
    listOf(successors_, was).push_back(now);
  }

  // The closest comes first. A part that was added has no origin, and one that was removed has no successor.
  std::span<const Id<Part>> origins(Id<Part> now) const { return find(origins_, now); }
  std::span<const Id<Part>> successors(Id<Part> was) const { return find(successors_, was); }
  // The closest, or "none".
  Id<Part> origin(Id<Part> now) const { return origins(now).empty() ? Id<Part>{} : origins(now).front(); }
  Id<Part> successor(Id<Part> was) const { return successors(was).empty() ? Id<Part>{} : successors(was).front(); }

 private:
  using Table = std::vector<std::vector<Id<Part>>>;

  static std::vector<Id<Part>>& listOf(Table& table, Id<Part> id) {
    if (id.index >= std::ssize(table)) table.resize(id.index + 1);
    return table[id.index];
  }
  static std::span<const Id<Part>> find(const Table& table, Id<Part> id) {
    if (!id || id.index >= std::ssize(table)) return {};
    return table[id.index];
  }

  Table origins_;
  Table successors_;
};

// Which parts of an earlier model each part of a later one came from. A fused node has the nodes that it stands for as
// its origins, and a value has those whose place it took.
struct Lineage {
  Correspondence<Node> nodes;
  Correspondence<Value> values;
};

// For any two snapshots that were edited from one model, in either direction. Nothing for models that were loaded or
// made apart, whose lineage only their structure can tell.
std::optional<Lineage> lineageBetween(const Model& before, const Model& after);

}  // namespace onnxscope
