#include "core/model/notes.h"

#include "core/model/format/storage.h"
#include "core/model/model_data.h"

namespace onnxscope {
namespace {

void dropNotes(DeclaredType& type) {
  type.extra.clear();
  if (type.shape)
    for (DeclaredDim& dim : *type.shape) dim.extra.clear();
  for (DeclaredType& contained : type.contained) dropNotes(contained);
}

void dropNotes(WeightPtr& weight) {
  if (!weight) return;
  const auto storage = std::make_shared<Weight::Storage>(weight->storage());
  storage->extra.clear();
  storage->name.clear();
  std::erase_if(storage->externalEntries, [&](const auto& entry) {
    return !storage->isExternal || (entry.first != "location" && entry.first != "offset" && entry.first != "length");
  });
  dropNotes(storage->sparseValues);
  dropNotes(storage->sparseIndices);
  weight = std::make_shared<Weight>(weight->type(), weight->dims(), storage);
}

void dropNotes(std::vector<Attribute>& attributes) {
  for (Attribute& attribute : attributes) {
    attribute.extra.clear();
    for (WeightPtr& weight : attribute.tensors) dropNotes(weight);
    for (DeclaredType& type : attribute.types) dropNotes(type);
  }
}

void dropNotes(Graph& graph) {
  graph.doc.clear();
  graph.extra.clear();
  if (graph.function) return dropNotes(graph.function->attributeDefaults);
  graph.name = graph.owner ? fmt::format("body_{}", graph.id.index) : "main";
}

void dropNotes(Node& node) {
  node.doc.clear();
  node.metadata.clear();
  node.extra.clear();
  dropNotes(node.attributes);
}

void dropNotes(Value& value) {
  value.extra.clear();
  dropNotes(value.declared);
  dropNotes(value.weight);
}

void dropNotes(std::vector<Listing>& listings) {
  std::erase_if(listings, [](const Listing& listing) { return !listing.value; });
  for (Listing& listing : listings) {
    listing.extra.clear();
    dropNotes(listing.type);
  }
}

template <class Part>
void dropNotesOfShared(std::shared_ptr<const Part>& part) {
  if (!part) return;
  const auto copy = std::make_shared<Part>(*part);
  dropNotes(*copy);
  part = copy;
}

}  // namespace

ModelPtr withoutNotes(const Model& model) {
  ModelParts parts = model.data().parts;
  parts.header = {.irVersion = model.header().irVersion, .opsets = model.header().opsets};
  parts.opsetSpellings.clear();
  for (auto& graph : parts.graphs) dropNotesOfShared(graph);
  for (auto& node : parts.nodes) dropNotesOfShared(node);
  for (auto& value : parts.values) dropNotesOfShared(value);
  for (auto& [graph, listings] : parts.listings) dropNotesOfShared(listings);
  return makeModel(std::move(parts), false, {.parent = model.data().parts.revision});
}

}  // namespace onnxscope
