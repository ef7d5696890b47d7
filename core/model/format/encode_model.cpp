#include "core/model/format/encode.h"
#include "core/model/format/fields.h"

namespace onnxscope::format {
namespace {

Writer encodeValueInfo(std::string_view name, const DeclaredType& type, std::string_view extra) {
  Writer out(extra);
  out.bytesIfSet(value_info_field::Name, name);
  if (type != DeclaredType{}) out.message(value_info_field::Type, encodeType(type));
  return out;
}

class ModelEncoder {
 public:
  ModelEncoder(const Model& model, const Placement& placement)
      : model_(model),
        parts_(model.data().parts),
        placement_(placement),
        subgraph_([this](GraphId id) { return graph(model_.graph(id)); }),
        isListed_(model.valueSlots()) {}

  Writer encode() {
    const ModelHeader& header = model_.header();
    Writer out(header.extra);
    out.integerIfSet(model_field::IrVersion, header.irVersion);
    out.bytesIfSet(model_field::ProducerName, header.producerName);
    out.bytesIfSet(model_field::ProducerVersion, header.producerVersion);
    out.bytesIfSet(model_field::Domain, header.domain);
    out.integerIfSet(model_field::ModelVersion, header.modelVersion);
    out.bytesIfSet(model_field::Doc, header.doc);
    out.message(model_field::Graph, graph(model_.mainGraph()));
    for (const Opset& each : header.opsets) out.message(model_field::Opset, opset(each));
    for (const auto& entry : header.metadata) out.message(model_field::Metadata, encodeEntry(entry));
    for (const GraphId id : model_.functions()) out.message(model_field::Function, function(model_.graph(id)));
    return out;
  }

 private:
  std::string_view nameOf(ValueId id) const { return id ? std::string_view(model_.value(id).name) : ""; }

  std::span<const Listing> listingsOf(const Graph& graph) const {
    const auto found = parts_.listings.find(graph.id);
    if (found == parts_.listings.end()) return {};
    return *found->second;
  }

  Writer opset(const Opset& opset) const {
    const auto spelling = parts_.opsetSpellings.find(opset.domain);
    Writer out(spelling == parts_.opsetSpellings.end() ? "" : spelling->second);
    out.bytesIfSet(opset_field::Domain, opset.domain);
    out.integer(opset_field::Version, opset.version);
    return out;
  }

  Writer node(const Node& node) const {
    Writer out(node.extra);
    for (const ValueId input : node.inputs) out.bytes(node_field::Input, nameOf(input));
    for (const ValueId output : node.outputs) out.bytes(node_field::Output, nameOf(output));
    out.bytesIfSet(node_field::Name, node.name);
    out.bytesIfSet(node_field::OpType, node.opType);
    for (const Attribute& attribute : node.attributes)
      out.message(node_field::Attribute, encodeAttribute(attribute, placement_, subgraph_));
    out.bytesIfSet(node_field::Doc, node.doc);
    out.bytesIfSet(node_field::Domain, node.domain);
    out.bytesIfSet(node_field::Overload, node.overload);
    for (const auto& entry : node.metadata) out.message(node_field::Metadata, encodeEntry(entry));
    return out;
  }

  Writer listed(const Graph& graph, ValueId id) {
    const Value& value = model_.value(id);
    if (value.graph == graph.id) isListed_[id.index] = true;
    return encodeValueInfo(value.name, value.declared, value.extra);
  }

  bool isRetyped(ValueId id) const { return id.index < std::ssize(parts_.retyped) && parts_.retyped[id.index]; }

  Writer restated(const Listing& listing) const {
    const Value& value = model_.value(listing.value);
    const bool follows = isRetyped(value.id) && value.declared.kind != ValueKind::Unknown;
    return encodeValueInfo(value.name, follows ? value.declared : listing.type, listing.extra);
  }

  void writeOutputs(const Graph& graph, Writer& out) {
    std::unordered_map<ValueId, const Listing*> own;
    for (const Listing& listing : listingsOf(graph))
      if (listing.place == Listing::Place::Output) own[listing.value] = &listing;
    for (const ValueId id : graph.outputs) {
      const bool isSecond = isListed_[id.index] || model_.value(id).graph != graph.id;
      out.message(graph_field::Output, isSecond && own.contains(id) ? restated(*own[id]) : listed(graph, id));
    }
  }

  // The file's entries in their order, then those that edits have added.
  void writeValueInfo(const Graph& graph, uint32_t field, Writer& out) {
    for (const Listing& listing : listingsOf(graph)) {
      if (listing.place != Listing::Place::ValueInfo) continue;
      const ValueId id = listing.value;
      if (!id) {
        // It must not come to describe a tensor that an edit has given its name.
        const ValueId namesake = model_.findValue(listing.name);
        if (!namesake || model_.value(namesake).graph != graph.id)
          out.message(field, encodeValueInfo(listing.name, listing.type, listing.extra));
      } else if (model_.contains(id) && !(isRetyped(id) && model_.value(id).declared.kind == ValueKind::Unknown)) {
        if (!listing.isFirst)
          out.message(field, restated(listing));
        else if (!isListed_[id.index])
          out.message(field, listed(graph, id));
      }
    }
    const auto add = [&](const std::vector<ValueId>& ids) {
      for (const ValueId id : ids)
        if (id && !isListed_[id.index] && model_.value(id).declared.kind != ValueKind::Unknown)
          out.message(field, listed(graph, id));
    };
    add(graph.inputs);
    add(graph.initializers);
    for (const NodeId id : graph.nodes) add(model_.node(id).outputs);
  }

  Writer graph(const Graph& graph) {
    Writer out(graph.extra);
    for (const NodeId id : graph.nodes) out.message(graph_field::Node, node(model_.node(id)));
    out.bytesIfSet(graph_field::Name, graph.name);
    for (const ValueId id : graph.initializers) {
      const Value& value = model_.value(id);
      out.message(value.weight->isSparse() ? graph_field::SparseInitializer : graph_field::Initializer,
                  encodeTensor(value.weight, value.name, placement_));
    }
    out.bytesIfSet(graph_field::Doc, graph.doc);
    for (const ValueId id : graph.inputs) out.message(graph_field::Input, listed(graph, id));
    writeOutputs(graph, out);
    writeValueInfo(graph, graph_field::ValueInfo, out);
    return out;
  }

  Writer function(const Graph& graph) {
    const FunctionHeader& header = *graph.function;
    Writer out(graph.extra);
    out.bytesIfSet(function_field::Name, graph.name);
    for (const ValueId id : graph.inputs) out.bytes(function_field::Input, nameOf(id));
    for (const ValueId id : graph.outputs) out.bytes(function_field::Output, nameOf(id));
    for (const std::string& name : header.attributeNames) out.bytes(function_field::AttributeName, name);
    // A function cannot have initializers, so any that an edit has added are written as Constant nodes.
    for (const ValueId id : graph.initializers) {
      const WeightPtr& weight = model_.value(id).weight;
      const Attribute value{.name = weight->isSparse() ? "sparse_value" : "value",
                            .kind = weight->isSparse() ? AttributeKind::SparseTensor : AttributeKind::Tensor,
                            .tensors = {weight}};
      out.message(function_field::Node, node({.opType = "Constant", .outputs = {id}, .attributes = {value}}));
    }
    for (const NodeId id : graph.nodes) out.message(function_field::Node, node(model_.node(id)));
    out.bytesIfSet(function_field::Doc, graph.doc);
    for (const Opset& each : header.opsets) out.message(function_field::Opset, opset(each));
    out.bytesIfSet(function_field::Domain, header.domain);
    for (const Attribute& attribute : header.attributeDefaults)
      out.message(function_field::AttributeDefault, encodeAttribute(attribute, placement_, subgraph_));
    writeValueInfo(graph, function_field::ValueInfo, out);
    out.bytesIfSet(function_field::Overload, header.overload);
    return out;
  }

  const Model& model_;
  const ModelParts& parts_;
  const Placement& placement_;
  std::function<Writer(GraphId)> subgraph_;
  std::vector<bool> isListed_;
};

}  // namespace

Writer encodeModel(const Model& model, const Placement& placement) { return ModelEncoder(model, placement).encode(); }

}  // namespace onnxscope::format
