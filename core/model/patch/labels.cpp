#include "core/model/patch/labels.h"

#include <atomic>
#include <bit>

#include "core/model/format/encode.h"

namespace onnxscope::patching {
namespace {

void addShape(Digest& digest, const Weight& weight) {
  digest.add(static_cast<uint64_t>(weight.type())).add(weight.dims().size());
  for (const int64_t size : weight.dims()) digest.add(size);
}

void addAttribute(Digest& digest, const Attribute& attribute) {
  digest.add(attribute.name).add(static_cast<uint64_t>(attribute.kind)).add(attribute.reference);
  for (const int64_t number : attribute.ints) digest.add(number);
  for (const float number : attribute.floats) digest.add(std::bit_cast<uint32_t>(number));
  for (const std::string& text : attribute.strings) digest.add(text);
  for (const WeightPtr& weight : attribute.tensors) addShape(digest, *weight);
  for (const DeclaredType& type : attribute.types) digest.add(format::encodeType(type).str());
}

void addData(Digest& digest, const Weight& weight) {
  orThrow(weight.check());
  addShape(digest, weight);
  if (!weight.isSparse()) return format::streamStored(weight, [&](std::string_view bytes) { digest.addBytes(bytes); });
  addData(digest, *weight.storage().sparseValues);
  addData(digest, *weight.storage().sparseIndices);
}

}  // namespace

Labels::Labels(const Model& model) {
  addGraph(model, model.mainGraph().id, 0, "the main graph");
  for (const GraphId id : model.functions()) {
    const Graph& graph = model.graph(id);
    const uint64_t scope = Digest().add(graph.function->domain).add(graph.function->overload).value();
    addGraph(model, id, scope, graph.name);
    addAttributes(model, graph.function->attributeDefaults, of<GraphId>().labelOf(id)->key, graph.name);
  }
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    const Label* graph = of<GraphId>().labelOf(value.graph);
    const uint64_t key = add(id, graph ? graph->key : 0, value.name);
    if (value.weight) add(value.weight, key, "", value.name);
  }
}

void Labels::addGraph(const Model& model, GraphId id, uint64_t scope, std::string_view name) {
  const uint64_t graph = add(id, scope, name);
  for (const NodeId nodeId : model.graph(id).nodes) {
    const Node& node = model.node(nodeId);
    const std::string_view output = node.output(0) ? model.value(node.output(0)).name : node.opType;
    const std::string_view shownName = node.name.empty() ? output : node.name;
    addAttributes(model, node.attributes, add(nodeId, graph, output, shownName), shownName);
  }
}

void Labels::addAttributes(const Model& model, const std::vector<Attribute>& attributes, uint64_t scope,
                           std::string_view shownName) {
  for (const Attribute& attribute : attributes) {
    for (const WeightPtr& weight : attribute.tensors) add(weight, scope, attribute.name, shownName);
    for (const GraphId subgraph : attribute.graphs) addGraph(model, subgraph, scope, attribute.name);
  }
}

uint64_t digestOf(const Model& model, const Node& node) {
  Digest digest;
  digest.add(node.domain).add(node.opType).add(node.overload).add(node.inputs.size()).add(node.outputs.size());
  for (const auto* ids : {&node.inputs, &node.outputs})
    for (const ValueId id : *ids) digest.add(id ? std::string_view(model.value(id).name) : std::string_view());
  for (const Attribute& attribute : node.attributes) addAttribute(digest, attribute);
  return digest.value();
}

uint64_t graphDigest(const Model& model) {
  uint64_t sum = 0;
  for (const NodeId id : model.allNodes()) sum += digestOf(model, model.node(id));
  return sum;
}

uint64_t digestOf(const Weight& weight) {
  const std::atomic_ref known(weight.storage().digest);
  Digest digest;
  if (known == 0 && guarded([&] { addData(digest, weight); })) known = digest.value();
  return known;
}

uint64_t sourceDigest(const Model& model) {
  const ModelSource& source = *model.data().parts.source;
  if (!model.isAsLoaded()) return 0;
  Digest digest;
  digest.add(source.file->size()).add(source.file->modifiedAt());
  for (const auto& file : source.dataFiles) digest.add(file->size()).add(file->modifiedAt());
  return digest.value();
}

}  // namespace onnxscope::patching
