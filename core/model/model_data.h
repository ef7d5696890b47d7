#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "core/model/model.h"
#include "core/platform/source_file.h"

// The inside of a Model, for core/model only.
namespace onnxscope {

// A file can state a value's type several times. The first statement lives in the Value; this keeps the others, and
// the order of value_info, so that they are written back as they were.
struct Listing {
  enum class Place { Input, Output, ValueInfo };

  Place place = Place::ValueInfo;
  ValueId value;  // None for a value_info entry that names nothing.
  bool isFirst = false;
  // Unless it is the first:
  std::string name;
  DeclaredType type;
  std::string extra;
};

// Where a model came from.
struct ModelSource {
  std::string path;
  std::shared_ptr<const SourceFile> file;  // Null when it was read from memory.
  std::vector<std::shared_ptr<const SourceFile>> dataFiles;
  std::vector<std::string> unfollowedLinks;
};

// One step in the history of a snapshot. A loaded model starts a history, and each edit adds to it.
struct Revision {
  std::shared_ptr<const Revision> parent;
  // The first of each pair was succeeded by the second.
  std::vector<std::pair<NodeId, NodeId>> nodeLinks;
  std::vector<std::pair<ValueId, ValueId>> valueLinks;
  // Ids below these mean the same in every later revision.
  int nodeSlots = 0;
  int valueSlots = 0;
};

// What a snapshot holds. Tables are by id, with null for what was removed.
struct ModelParts {
  std::shared_ptr<const ModelSource> source;
  std::shared_ptr<const Revision> revision;
  ModelHeader header;
  // Each opset as the file encodes it, less its version: the standard's domain has three spellings.
  std::map<std::string, std::string> opsetSpellings;
  std::vector<std::shared_ptr<const Graph>> graphs;  // The main graph is the first.
  std::vector<std::shared_ptr<const Node>> nodes;
  std::vector<std::shared_ptr<const Value>> values;
  std::map<GraphId, std::shared_ptr<const std::vector<Listing>>> listings;
  std::vector<bool> retyped;  // By value: an edit changed its type, so that its other listings follow. May be short.
};

// What is derived from the parts.
struct ModelIndex {
  explicit ModelIndex(const ModelParts& parts);

  std::vector<GraphId> graphs;
  std::vector<NodeId> nodes;
  std::vector<ValueId> values;
  std::vector<GraphId> functions;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, GraphId> functionsByName;
  std::vector<ValueId> feedInputs;
  std::vector<NodeId> producers;
  std::vector<int32_t> firstUse;  // Into `uses`, by value, with one entry more.
  std::vector<Use> uses;
  std::vector<bool> isInput;
  std::vector<bool> isOutput;
  std::unordered_map<NodeId, std::vector<ValueId>> captures;
  std::vector<std::vector<NodeId>> sorted;
};

struct Model::Data {
  Data(ModelParts content, bool loaded) : parts(std::move(content)), index(parts), isAsLoaded(loaded) {}

  ModelParts parts;
  ModelIndex index;
  bool isAsLoaded;

  // Filled on first use.
  std::once_flag namesOnce;
  std::unordered_map<std::string_view, NodeId> nodesByName;
  std::unordered_map<std::string_view, ValueId> valuesByName;
};

ModelPtr makeModel(ModelParts parts, bool isAsLoaded = false, Revision revision = {});

}  // namespace onnxscope
