#pragma once

#include <stdexcept>
#include <unordered_map>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

class Dynamism;

// The type of a datum, with or without its shape.
DeclaredType typeOf(const Datum& datum, bool withShape);

// One node on given inputs, as a model of its own: how a runtime that only runs models runs a node.
class NodeModel {
 public:
  // How much of the inputs the model states. The less, the more nodes share one compiled model.
  enum class Detail { Types, ShapesAndSettings };

  // With `dynamism`, it leaves open the sizes and settings that the whole model leaves open.
  NodeModel(const Model& model, const Node& node, int64_t opset, std::span<const Datum> inputs, Detail detail,
            const Dynamism* dynamism = nullptr);

  // Equal for nodes that one compiled model can run. Empty if it must not be shared or used twice.
  std::string key() const;
  Result<ModelPtr> build() const;

  // What the model must be fed and what it gives, by name.
  NamedData feeds() const;
  std::vector<std::string> outputNames() const;
  // From a datum for each output name to one for each of the node's slots.
  std::vector<Datum> bySlot(std::vector<Datum> outputs) const;
  // The runtime's message, with the node's real name.
  Error error(std::string message) const;

 private:
  enum class Role { Absent, Fed, Constant, EmptySequence };

  Role roleOf(size_t slot) const;
  DeclaredType typeOfFeed(size_t slot) const;
  bool hasOpenShape(size_t slot) const;

  const Model& model_;
  const Node& node_;
  int64_t opset_;
  std::span<const Datum> inputs_;
  Detail detail_;
  const Dynamism* dynamism_;
};

// What a runtime made of node models, by key.
template <class Compiled>
class NodeModelCache {
 public:
  // `compile` gets the built model. Throws what it throws, or std::runtime_error.
  template <class Compile>
  Compiled& get(const NodeModel& single, Compile compile) {
    const std::string key = single.key();
    if (key.empty()) entries_.erase(key);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    if (entries_.size() >= mostEntries) entries_.clear();
    const Result<ModelPtr> model = single.build();
    if (!model) throw std::runtime_error(model.error().message);
    return entries_.emplace(key, compile(**model)).first->second;
  }

 private:
  static constexpr size_t mostEntries = 512;

  std::unordered_map<std::string, Compiled> entries_;
};

}  // namespace onnxscope
