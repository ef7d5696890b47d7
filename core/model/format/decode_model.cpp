#include "core/model/format/census.h"
#include "core/model/format/decode.h"
#include "core/model/format/fields.h"
#include "core/model/format/name_table.h"

namespace onnxscope::format {
namespace {

// The fields of a graph or a function, which a file may give in any order.
struct Body {
  std::vector<Reader> nodes;
  std::vector<Reader> inputs;
  std::vector<Reader> outputs;
  std::vector<Reader> valueInfo;
  std::vector<WeightPtr> initializers;
};

// The names of one graph. They point into the file's bytes.
struct Scope {
  struct Binding {
    ValueId value;
    bool isReached = true;  // False while its producer lies further on in the file.
  };

  Scope(Graph& of, Scope* enclosing) : graph(of), outer(enclosing) {}

  // The latest definition before this point, or else the next one after it.
  ValueId find(std::string_view name) const {
    ValueId later;
    for (const Scope* scope = this; scope; scope = scope->outer) {
      const Binding* found = scope->names.find(name);
      if (found && found->isReached) return found->value;
      if (found && !later) later = found->value;
    }
    return later;
  }

  Graph& graph;
  Scope* outer;
  NameTable<Binding> names;
  std::vector<Listing> listings;
};

struct ValueInfo {
  std::string_view name;
  DeclaredType type;
  std::string extra;
};

void readDomain(const Reader& reader, std::string& domain, std::string& extra) {
  domain = reader.bytes();
  if (domain == "ai.onnx") domain.clear();
  if (domain.empty()) reader.keep(extra);
}

// The parts share one allocation, which is quicker to make, to walk and to free than one each.
template <class Part>
std::vector<std::shared_ptr<const Part>> sharedTable(std::vector<Part> parts) {
  const auto owner = std::make_shared<const std::vector<Part>>(std::move(parts));
  std::vector<std::shared_ptr<const Part>> table;
  table.reserve(owner->size());
  for (const Part& part : *owner) table.emplace_back(owner, &part);
  return table;
}

class ModelDecoder {
 public:
  ModelDecoder(PartDecoder& decoder, const Progress& progress) : decoder_(decoder), progress_(progress) {}

  ModelParts decode(Reader reader) {
    nodeCount_ = censusOf(reader, Message::Model).nodes;
    // Nodes are filled while those of their subgraphs are added, so they must never move.
    nodes_.reserve(nodeCount_);
    values_.reserve(2 * nodeCount_);
    ModelHeader& header = parts_.header;
    std::vector<Reader> graphPieces;
    std::vector<Reader> functions;
    while (const uint32_t key = reader.next()) {
      using namespace model_field;
      switch (key) {
        case tag(IrVersion, Varint): reader.read(header.irVersion, header.extra); break;
        case tag(ProducerName, Bytes): reader.read(header.producerName, header.extra); break;
        case tag(ProducerVersion, Bytes): reader.read(header.producerVersion, header.extra); break;
        case tag(Domain, Bytes): reader.read(header.domain, header.extra); break;
        case tag(ModelVersion, Varint): reader.read(header.modelVersion, header.extra); break;
        case tag(Doc, Bytes): reader.read(header.doc, header.extra); break;
        case tag(model_field::Opset, Bytes): header.opsets.push_back(opset(reader.message())); break;
        case tag(model_field::Metadata, Bytes): header.metadata.push_back(decoder_.entry(reader.message())); break;
        case tag(model_field::Graph, Bytes): graphPieces.push_back(reader.message()); break;
        case tag(Function, Bytes): functions.push_back(reader.message()); break;
        default: reader.keep(header.extra);
      }
    }
    if (graphPieces.empty()) refuse("it is not an ONNX model, or is cut short: it has no graph");
    graph(graphPieces, nullptr, {});
    for (const Reader& each : functions) function(each);
    parts_.nodes = sharedTable(std::move(nodes_));
    parts_.values = sharedTable(std::move(values_));
    return std::move(parts_);
  }

 private:
  // Each node is visited twice.
  void tick() {
    if (++ticks_ % 8192 != 0) return;
    if (progress_.cancelled()) throw cancelled().value();
    progress_.report("Reading the model", static_cast<double>(ticks_) / (2.0 * static_cast<double>(nodeCount_)));
  }

  Opset opset(Reader reader) {
    Opset opset;
    std::string spelling;
    while (const uint32_t key = reader.next()) {
      if (key == tag(opset_field::Domain, Bytes))
        readDomain(reader, opset.domain, spelling);
      else if (key == tag(opset_field::Version, Varint))
        opset.version = reader.integer();
      else
        reader.keep(spelling);
    }
    parts_.opsetSpellings.try_emplace(opset.domain, std::move(spelling));
    return opset;
  }

  Graph& addGraph() {
    const auto graph = std::make_shared<Graph>(Graph{.id = {static_cast<int32_t>(parts_.graphs.size())}});
    parts_.graphs.push_back(graph);
    return *graph;
  }

  ValueId addValue(const Scope& scope, std::string_view name) {
    const ValueId id{static_cast<int32_t>(values_.size())};
    values_.push_back({.id = id, .graph = scope.graph.id, .name = std::string(name)});
    isListed_.push_back(false);
    return id;
  }

  ValueId define(Scope& scope, std::string_view name) {
    const ValueId id = addValue(scope, name);
    scope.names[scope.names.add(name, {})] = {id};
    return id;
  }

  // A name that nothing defines becomes a dangling value.
  ValueId use(Scope& scope, std::string_view name) {
    const ValueId found = scope.find(name);
    return found ? found : define(scope, name);
  }

  ValueInfo valueInfo(Reader reader) {
    ValueInfo info;
    while (const uint32_t key = reader.next()) {
      const bool isName = key == tag(value_info_field::Name, Bytes);
      const bool isType = key == tag(value_info_field::Type, Bytes);
      if (isName) info.name = reader.bytes();
      if (isType) info.type = decoder_.type(reader.message());
      if (!(isName || isType) || reader.size() == 0) reader.keep(info.extra);
    }
    return info;
  }

  void list(Scope& scope, Listing::Place place, ValueId id, ValueInfo info) {
    if (!id || isListed_[id.index] || values_[id.index].graph != scope.graph.id) {
      scope.listings.push_back({place, id, false, std::string(info.name), std::move(info.type), std::move(info.extra)});
      return;
    }
    isListed_[id.index] = true;
    values_[id.index].declared = std::move(info.type);
    values_[id.index].extra = std::move(info.extra);
    if (place == Listing::Place::ValueInfo) scope.listings.push_back({place, id, true});
  }

  void initializer(Scope& scope, WeightPtr weight) {
    const std::string& name = weight->storage().name;
    const Scope::Binding* input = scope.names.find(name);
    const bool isInput = input && !values_[input->value.index].weight;
    const ValueId id = isInput ? input->value : define(scope, name);
    values_[id.index].weight = std::move(weight);
    scope.graph.initializers.push_back(id);
  }

  // Outputs are made known first, so that a node that comes too early in the file finds its inputs.
  void nodes(Scope& scope, const std::vector<Reader>& readers) {
    const size_t first = nodes_.size();
    std::vector<int32_t> bindings;
    for (Reader reader : readers) {
      Node& node = nodes_.emplace_back();
      node.id = {static_cast<int32_t>(nodes_.size() - 1)};
      node.graph = scope.graph.id;
      scope.graph.nodes.push_back(node.id);
      while (const uint32_t key = reader.next()) {
        if (key != tag(node_field::Output, Bytes)) continue;
        const ValueId id = reader.size() == 0 ? ValueId{} : addValue(scope, reader.bytes());
        node.outputs.push_back(id);
        if (id) bindings.push_back(scope.names.add(reader.bytes(), {id, false}));
      }
      tick();
    }
    auto binding = bindings.begin();
    for (size_t i = 0; i < readers.size(); ++i) {
      node(scope, readers[i], nodes_[first + i]);
      for (const ValueId output : nodes_[first + i].outputs)
        if (output) scope.names[*binding++] = {output};
      tick();
    }
  }

  void node(Scope& scope, Reader reader, Node& node) {
    const std::function<GraphId(Reader)> subgraph = [&](Reader body) { return graph({body}, &scope, node.id); };
    while (const uint32_t key = reader.next()) {
      using namespace node_field;
      switch (key) {
        case tag(Input, Bytes): node.inputs.push_back(reader.size() ? use(scope, reader.bytes()) : ValueId{}); break;
        case tag(Output, Bytes): break;
        case tag(Name, Bytes): reader.read(node.name, node.extra); break;
        case tag(OpType, Bytes): reader.read(node.opType, node.extra); break;
        case tag(Domain, Bytes): readDomain(reader, node.domain, node.extra); break;
        case tag(Overload, Bytes): reader.read(node.overload, node.extra); break;
        case tag(Doc, Bytes): reader.read(node.doc, node.extra); break;
        case tag(node_field::Metadata, Bytes): node.metadata.push_back(decoder_.entry(reader.message())); break;
        case tag(node_field::Attribute, Bytes):
          node.attributes.push_back(decoder_.attribute(reader.message(), subgraph));
          break;
        default: reader.keep(node.extra);
      }
    }
  }

  void finish(Scope& scope, const Body& body) {
    for (const Reader& reader : body.valueInfo) {
      ValueInfo info = valueInfo(reader);
      const ValueId id = scope.find(info.name);
      list(scope, Listing::Place::ValueInfo, id, std::move(info));
    }
    if (!scope.listings.empty())
      parts_.listings[scope.graph.id] = std::make_shared<std::vector<Listing>>(std::move(scope.listings));
  }

  void graphFields(Reader reader, Graph& graph, Body& body) {
    while (const uint32_t key = reader.next()) {
      using namespace graph_field;
      switch (key) {
        case tag(graph_field::Node, Bytes): body.nodes.push_back(reader.message()); break;
        case tag(Name, Bytes): reader.read(graph.name, graph.extra); break;
        case tag(Doc, Bytes): reader.read(graph.doc, graph.extra); break;
        case tag(Input, Bytes): body.inputs.push_back(reader.message()); break;
        case tag(Output, Bytes): body.outputs.push_back(reader.message()); break;
        case tag(graph_field::ValueInfo, Bytes): body.valueInfo.push_back(reader.message()); break;
        case tag(Initializer, Bytes): body.initializers.push_back(decoder_.tensor(reader.message())); break;
        case tag(SparseInitializer, Bytes): body.initializers.push_back(decoder_.sparseTensor(reader.message())); break;
        default: reader.keep(graph.extra);
      }
    }
  }

  GraphId graph(const std::vector<Reader>& pieces, Scope* outer, NodeId owner) {
    Graph& graph = addGraph();
    graph.owner = owner;
    Scope scope(graph, outer);
    Body body;
    for (const Reader& piece : pieces) graphFields(piece, graph, body);
    for (const Reader& reader : body.inputs) {
      ValueInfo info = valueInfo(reader);
      graph.inputs.push_back(define(scope, info.name));
      list(scope, Listing::Place::Input, graph.inputs.back(), std::move(info));
    }
    for (WeightPtr& weight : body.initializers) initializer(scope, std::move(weight));
    nodes(scope, body.nodes);
    for (const Reader& reader : body.outputs) {
      ValueInfo info = valueInfo(reader);
      graph.outputs.push_back(use(scope, info.name));
      list(scope, Listing::Place::Output, graph.outputs.back(), std::move(info));
    }
    finish(scope, body);
    return graph.id;
  }

  void function(Reader reader) {
    Graph& graph = addGraph();
    FunctionHeader& header = graph.function.emplace();
    Scope scope(graph, nullptr);
    Body body;
    std::vector<std::string_view> outputs;
    const auto noGraph = [&](Reader) -> GraphId {
      refuse("function \"{}\" has a graph as an attribute's default, which onnxscope cannot show", graph.name);
    };
    while (const uint32_t key = reader.next()) {
      using namespace function_field;
      switch (key) {
        case tag(Name, Bytes): reader.read(graph.name, graph.extra); break;
        case tag(Doc, Bytes): reader.read(graph.doc, graph.extra); break;
        case tag(Domain, Bytes): readDomain(reader, header.domain, graph.extra); break;
        case tag(Overload, Bytes): reader.read(header.overload, graph.extra); break;
        case tag(Input, Bytes): graph.inputs.push_back(define(scope, reader.bytes())); break;
        case tag(Output, Bytes): outputs.push_back(reader.bytes()); break;
        case tag(function_field::Node, Bytes): body.nodes.push_back(reader.message()); break;
        case tag(function_field::ValueInfo, Bytes): body.valueInfo.push_back(reader.message()); break;
        case tag(function_field::Opset, Bytes): header.opsets.push_back(opset(reader.message())); break;
        case tag(AttributeName, Bytes): header.attributeNames.emplace_back(reader.bytes()); break;
        case tag(AttributeDefault, Bytes):
          header.attributeDefaults.push_back(decoder_.attribute(reader.message(), noGraph));
          break;
        default: reader.keep(graph.extra);
      }
    }
    nodes(scope, body.nodes);
    for (const std::string_view name : outputs) graph.outputs.push_back(use(scope, name));
    finish(scope, body);
  }

  PartDecoder& decoder_;
  const Progress& progress_;
  ModelParts parts_;
  std::vector<Node> nodes_;
  std::vector<Value> values_;
  std::vector<bool> isListed_;
  int64_t nodeCount_ = 0;
  int64_t ticks_ = 0;
};

}  // namespace

ModelParts decodeModel(Reader reader, PartDecoder& decoder, const Progress& progress) {
  return ModelDecoder(decoder, progress).decode(reader);
}

}  // namespace onnxscope::format
