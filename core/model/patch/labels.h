#pragma once

#include <unordered_map>

#include "core/base/digest.h"
#include "core/model/model.h"

namespace onnxscope::patching {

// Finds a part in another version of its model, whose ids differ.
struct Label {
  uint64_t key = 0;
  std::string_view name;  // For messages.
};

template <class Part>
class LabelTable {
 public:
  // Parts of one name are told apart by their order.
  uint64_t add(const Part& part, uint64_t scope, std::string_view name, std::string_view shownName) {
    uint64_t key = Digest().add(scope).add(name).value();
    if (const uint64_t earlier = namesakes_[key]++) key = Digest().add(key).add(earlier).value();
    parts_.emplace(key, part);
    labels_.emplace(part, Label{key, shownName});
    return key;
  }

  // Null for a part of another model.
  const Label* labelOf(const Part& part) const {
    const auto found = labels_.find(part);
    return found == labels_.end() ? nullptr : &found->second;
  }

  Part find(uint64_t key) const {
    const auto found = parts_.find(key);
    return found == parts_.end() ? Part() : found->second;
  }

 private:
  std::unordered_map<uint64_t, uint64_t> namesakes_;
  std::unordered_map<uint64_t, Part> parts_;
  std::unordered_map<Part, Label> labels_;
};

// A value goes by its name, a node by its first output, and a subgraph by its node. The model must outlive this.
class Labels {
 public:
  explicit Labels(const Model& model);

  template <class Part>
  const LabelTable<Part>& of() const {
    return std::get<LabelTable<Part>>(tables_);
  }

 private:
  template <class Part>
  uint64_t add(const Part& part, uint64_t scope, std::string_view name, std::string_view shownName = {}) {
    return std::get<LabelTable<Part>>(tables_).add(part, scope, name, shownName.empty() ? name : shownName);
  }
  void addGraph(const Model& model, GraphId id, uint64_t scope, std::string_view name);
  void addAttributes(const Model& model, const std::vector<Attribute>& attributes, uint64_t scope,
                     std::string_view shownName);

  std::tuple<LabelTable<GraphId>, LabelTable<NodeId>, LabelTable<ValueId>, LabelTable<WeightPtr>> tables_;
};

// Of what a node computes from which names. Weights count only by their type and shape.
uint64_t digestOf(const Model& model, const Node& node);
// Of all the nodes.
uint64_t graphDigest(const Model& model);
// Of its data, which is read only once; 0 if it cannot be read.
uint64_t digestOf(const Weight& weight);
// Of the sizes and times of change of its files; 0 unless it is as loaded.
uint64_t sourceDigest(const Model& model);

}  // namespace onnxscope::patching
