#include "core/model/model.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/model/model_data.h"

namespace onnxscope {
namespace {

template <class Part>
bool holds(const std::vector<std::shared_ptr<const Part>>& table, Id<Part> id) {
  return id && id.index < std::ssize(table) && table[id.index];
}

int64_t versionIn(const std::vector<Opset>& opsets, std::string_view domain) {
  // Of two imports of one domain, the onnx library and ONNX Runtime take the last.
  const auto found = std::find_if(opsets.rbegin(), opsets.rend(), [&](const Opset& o) { return o.domain == domain; });
  return found == opsets.rend() ? 0 : found->version;
}

template <class T>
Dims dimsOf(const std::vector<T>& values, bool isList) {
  return isList ? Dims{std::ssize(values)} : Dims{};
}

WeightPtr constantOf(const Attribute& attribute) {
  const AttributeKind kind = attribute.kind;
  if (!attribute.reference.empty() || !(attribute.name.starts_with("value") || attribute.name == "sparse_value"))
    return nullptr;
  if (kind == AttributeKind::Tensor || kind == AttributeKind::SparseTensor) return attribute.tensors.at(0);
  if (kind == AttributeKind::Int || kind == AttributeKind::Ints)
    return Weight::of(Tensor::of(dimsOf(attribute.ints, kind == AttributeKind::Ints), attribute.ints));
  if (kind == AttributeKind::Float || kind == AttributeKind::Floats)
    return Weight::of(Tensor::of(dimsOf(attribute.floats, kind == AttributeKind::Floats), attribute.floats));
  if (kind == AttributeKind::String || kind == AttributeKind::Strings)
    return Weight::of(Tensor::ofStrings(dimsOf(attribute.strings, kind == AttributeKind::Strings), attribute.strings));
  return nullptr;
}

void indexNames(const Model& model, Model::Data& data) {
  std::call_once(data.namesOnce, [&] {
    data.nodesByName.reserve(model.allNodes().size());
    data.valuesByName.reserve(model.allValues().size());
    for (const bool inMain : {true, false}) {
      const auto add = [&](auto& names, const auto& part) {
        if (!part.name.empty() && (part.graph == model.mainGraph().id) == inMain) names.try_emplace(part.name, part.id);
      };
      for (const NodeId id : model.allNodes()) add(data.nodesByName, model.node(id));
      for (const ValueId id : model.allValues()) add(data.valuesByName, model.value(id));
    }
  });
}

}  // namespace

ModelPtr makeModel(ModelParts parts, bool isAsLoaded, Revision revision) {
  revision.nodeSlots = static_cast<int>(parts.nodes.size());
  revision.valueSlots = static_cast<int>(parts.values.size());
  parts.revision = std::make_shared<const Revision>(std::move(revision));
  return std::make_shared<Model>(std::make_unique<Model::Data>(std::move(parts), isAsLoaded));
}

Model::Model(std::unique_ptr<Data> data) : data_(std::move(data)) {}
Model::~Model() = default;

const ModelHeader& Model::header() const { return data_->parts.header; }
const std::string& Model::path() const { return data_->parts.source->path; }
bool Model::isAsLoaded() const { return data_->isAsLoaded; }

const Graph& Model::mainGraph() const { return *data_->parts.graphs.front(); }
std::span<const GraphId> Model::functions() const { return data_->index.functions; }
const Graph& Model::graph(GraphId id) const { return *data_->parts.graphs[id.index]; }
const Node& Model::node(NodeId id) const { return *data_->parts.nodes[id.index]; }
const Value& Model::value(ValueId id) const { return *data_->parts.values[id.index]; }
bool Model::contains(GraphId id) const { return holds(data_->parts.graphs, id); }
bool Model::contains(NodeId id) const { return holds(data_->parts.nodes, id); }
bool Model::contains(ValueId id) const { return holds(data_->parts.values, id); }
int Model::graphSlots() const { return static_cast<int>(data_->parts.graphs.size()); }
int Model::nodeSlots() const { return static_cast<int>(data_->parts.nodes.size()); }
int Model::valueSlots() const { return static_cast<int>(data_->parts.values.size()); }
std::span<const GraphId> Model::allGraphs() const { return data_->index.graphs; }
std::span<const NodeId> Model::allNodes() const { return data_->index.nodes; }
std::span<const ValueId> Model::allValues() const { return data_->index.values; }

NodeId Model::producer(ValueId id) const { return contains(id) ? data_->index.producers[id.index] : NodeId{}; }

std::span<const Use> Model::uses(ValueId id) const {
  if (!contains(id)) return {};
  const ModelIndex& index = data_->index;
  return {index.uses.data() + index.firstUse[id.index], index.uses.data() + index.firstUse[id.index + 1]};
}

bool Model::isGraphInput(ValueId id) const { return contains(id) && data_->index.isInput[id.index]; }
bool Model::isGraphOutput(ValueId id) const { return contains(id) && data_->index.isOutput[id.index]; }

bool Model::isDangling(ValueId id) const {
  return contains(id) && !producer(id) && !isGraphInput(id) && !value(id).weight;
}

std::span<const ValueId> Model::feedInputs() const { return data_->index.feedInputs; }

std::span<const ValueId> Model::captures(NodeId id) const {
  const auto found = data_->index.captures.find(id);
  if (found == data_->index.captures.end()) return {};
  return found->second;
}

std::span<const NodeId> Model::sortedNodes(GraphId id) const { return data_->index.sorted[id.index]; }

WeightPtr Model::storedData(ValueId id) const {
  if (!contains(id)) return nullptr;
  const NodeId source = producer(id);
  if (!source) return value(id).weight;
  if (!node(source).is("Constant")) return nullptr;
  for (const Attribute& attribute : node(source).attributes)
    if (WeightPtr weight = constantOf(attribute)) return weight;
  return nullptr;
}

bool Model::hasDefault(ValueId id) const {
  return contains(id) && value(id).weight && isGraphInput(id) && value(id).graph == mainGraph().id &&
         header().irVersion >= 4;
}

WeightPtr Model::constant(ValueId id) const { return hasDefault(id) ? nullptr : storedData(id); }

int64_t Model::opsetOf(const Node& of) const {
  const Graph* root = contains(of.graph) ? &graph(of.graph) : &mainGraph();
  while (root->owner) root = &graph(node(root->owner).graph);
  const int64_t own = root->function ? versionIn(root->function->opsets, of.domain) : 0;
  return own != 0 ? own : opset(of.domain);
}

int64_t Model::opset(std::string_view domain) const { return versionIn(header().opsets, domain); }

GraphId Model::functionOf(const Node& node) const {
  const auto& functions = data_->index.functionsByName;
  const auto found = functions.find({node.domain, node.opType, node.overload});
  return found == functions.end() ? GraphId{} : found->second;
}

NodeId Model::findNode(std::string_view name) const {
  indexNames(*this, *data_);
  if (const auto found = data_->nodesByName.find(name); found != data_->nodesByName.end()) return found->second;
  if (!name.starts_with('#')) return {};
  const NodeId id{numberFrom<int32_t>(name.substr(1)).value_or(-1)};
  return contains(id) ? id : NodeId{};
}

ValueId Model::findValue(std::string_view name) const {
  indexNames(*this, *data_);
  const auto found = data_->valuesByName.find(name);
  return found == data_->valuesByName.end() ? ValueId{} : found->second;
}

std::string Model::displayName(NodeId id) const {
  return node(id).name.empty() ? fmt::format("#{}", id.index) : node(id).name;
}

}  // namespace onnxscope
