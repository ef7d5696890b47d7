// A patch's bytes. Users keep them on disk, so a change of the order or the meaning of a field needs a new version.

#include <bit>

#include "core/model/format/encode.h"
#include "core/model/patch/delta.h"

namespace onnxscope::patching {
namespace {

constexpr uint64_t patchVersion = 1;

// Each of these lists the fields once, for writing and for reading.

void fields(auto& io, Opset& of) { io(of.domain, of.version); }
void fields(auto& io, DeclaredDim& of) { io(of.size, of.name, of.extra); }
void fields(auto& io, DeclaredType& of) { io(of.kind, of.element, of.shape, of.contained, of.extra); }
void fields(auto& io, Attribute& of) {
  io(of.name, of.kind, of.ints, of.floats, of.strings, of.tensors, of.graphs, of.types, of.reference, of.extra);
}
void fields(auto& io, Node& of) {
  io(of.id, of.graph, of.name, of.opType, of.domain, of.overload, of.inputs, of.outputs, of.attributes, of.metadata,
     of.doc, of.extra);
}
void fields(auto& io, FunctionHeader& of) {
  io(of.domain, of.overload, of.opsets, of.attributeNames, of.attributeDefaults);
}
template <class First, class Second>
void fields(auto& io, std::pair<First, Second>& of) {
  io(of.first, of.second);
}
template <class T>
void fields(auto& io, BeforeAndAfter<T>& of) {
  io(of.before, of.after);
}
template <class T>
void fields(auto& io, Splice<T>& of) {
  io(of.removed, of.inserted);
}
void fields(auto& io, HeaderDelta& of) {
  io(of.irVersion, of.opsets, of.producerName, of.producerVersion, of.domain, of.modelVersion, of.doc, of.metadata,
     of.extra);
}
void fields(auto& io, GraphDelta& of) {
  io(of.id, of.name, of.doc, of.extra, of.function, of.inputs, of.outputs, of.nodes, of.initializers);
}
void fields(auto& io, ValueDelta& of) { io(of.id, of.graph, of.name, of.declared, of.extra, of.weight); }
void fields(auto& io, Delta& of) {
  io(of.opset, of.wholeGraph, of.changedNodes, of.sourcesOfNewWeights, of.header, of.graphs, of.removedFunctions,
     of.nodes, of.values);
  io.allowMissingParts();
  io(of.removedValues, of.storedShapes, of.nodeSuccessors, of.valueSuccessors);
}

// A part is written as a number: 0 for none, and otherwise its place from 1 among the parts of its kind. The first
// time, its origin follows.
enum class Origin { Base, Added, LargeWeight };

template <class T>
constexpr bool isPart = std::is_same_v<T, GraphId> || std::is_same_v<T, NodeId> || std::is_same_v<T, ValueId> ||
                        std::is_same_v<T, WeightPtr>;

template <template <class> class Table>
using PartTables = std::tuple<Table<GraphId>, Table<NodeId>, Table<ValueId>, Table<WeightPtr>>;

class PatchWriter {
 public:
  PatchWriter(Patch& patch, const Labels& labels) : patch_(patch), labels_(labels) {}

  void operator()(auto&&... items) { (put(items), ...); }
  void allowMissingParts() {}

 private:
  template <class Part>
  using Numbers = std::unordered_map<Part, uint64_t>;

  void putNumber(uint64_t number) { format::appendVarint(patch_.bytes, number); }

  template <class T>
  void put(T& item) {
    if constexpr (isPart<T>) {
      putPart(item);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      putNumber(static_cast<uint64_t>(item));
    } else if constexpr (std::is_same_v<T, float>) {
      putNumber(std::bit_cast<uint32_t>(item));
    } else {
      fields(*this, item);
    }
  }
  void put(std::string& text) {
    putNumber(text.size());
    patch_.bytes += text;
  }
  template <class T>
  void put(std::vector<T>& items) {
    putNumber(items.size());
    for (T& item : items) put(item);
  }
  template <class T>
  void put(std::optional<T>& item) {
    putNumber(item.has_value());
    if (item) put(*item);
  }

  template <class Part>
  void putPart(const Part& part) {
    if (!part) return putNumber(0);
    auto& numbers = std::get<Numbers<Part>>(numbers_);
    const auto [entry, isFirst] = numbers.try_emplace(part, numbers.size() + 1);
    putNumber(entry->second);
    if (!isFirst) return;
    const Label* label = labels_.of<Part>().labelOf(part);
    if (label) return (*this)(Origin::Base, uint64_t{label->key}, std::string(label->name));
    putAdded(part);
  }
  template <class Tag>
  void putAdded(Id<Tag>) {
    (*this)(Origin::Added);
  }
  void putAdded(const WeightPtr& weight) {
    if (weight->byteSize() > format::smallWeightBytes) {
      (*this)(Origin::LargeWeight, patch_.weights.size());
      return patch_.weights.push_back(weight);
    }
    std::string bytes;
    streamWeight(weight, [&](std::string_view piece) { bytes += piece; });
    (*this)(Origin::Added, bytes);
  }

  Patch& patch_;
  const Labels& labels_;
  PartTables<Numbers> numbers_;
};

class PatchReader {
 public:
  PatchReader(const Patch& patch, std::string_view bytes, const Labels& labels, ModelEditor& editor)
      : patch_(patch), rest_(bytes), labels_(labels), editor_(editor) {}

  void operator()(auto&... items) { (get(items), ...); }
  void allowMissingParts() { mayLackParts_ = true; }

 private:
  template <class Part>
  using Parts = std::vector<Part>;

  uint64_t number() { return format::takeVarint(rest_); }
  size_t length() {
    const uint64_t count = number();
    if (count > rest_.size()) throw format::Malformed();
    return count;
  }

  template <class T>
  void get(T& item) {
    if constexpr (isPart<T>) {
      item = part<T>();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      item = static_cast<T>(number());
    } else if constexpr (std::is_same_v<T, float>) {
      item = std::bit_cast<float>(static_cast<uint32_t>(number()));
    } else {
      fields(*this, item);
    }
  }
  void get(std::string& text) {
    const size_t size = length();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  template <class T>
  void get(std::vector<T>& items) {
    items.resize(length());
    for (T& item : items) get(item);
  }
  template <class T>
  void get(std::optional<T>& item) {
    if (number() != 0) get(item.emplace());
  }

  template <class Part>
  Part part() {
    auto& known = std::get<Parts<Part>>(parts_);
    const uint64_t place = number();
    if (place == known.size() + 1) known.push_back(firstMention<Part>());
    return place == 0 ? Part() : known.at(place - 1);
  }

  template <class Part>
  Part firstMention() {
    const auto origin = static_cast<Origin>(number());
    if (origin != Origin::Base) return added(Part(), origin);
    const Part found = labels_.of<Part>().find(number());
    std::string name;
    get(name);
    if (!found && !mayLackParts_) refuse("the edits need {}, which the model no longer has", name);
    return found;
  }

  GraphId added(GraphId, Origin) { return editor_.addGraph({}); }
  NodeId added(NodeId, Origin) { return editor_.addNode(editor_.base().mainGraph().id, {}); }
  ValueId added(ValueId, Origin) { return editor_.addValue({}, {}); }
  WeightPtr added(const WeightPtr&, Origin origin) {
    if (origin == Origin::LargeWeight) return patch_.weights.at(number());
    std::string bytes;
    get(bytes);
    return weightFromBytes(bytes);
  }

  const Patch& patch_;
  std::string_view rest_;
  const Labels& labels_;
  ModelEditor& editor_;
  PartTables<Parts> parts_;
  bool mayLackParts_ = false;
};

}  // namespace

Patch encodeDelta(Delta delta, const Model& base, const Labels& labels) {
  Patch patch;
  PatchWriter(patch, labels)(uint64_t{patchVersion}, sourceDigest(base), delta);
  return patch;
}

Delta decodeDelta(const Patch& patch, const Labels& labels, ModelEditor& editor) {
  std::string_view bytes = patch.bytes;
  if (format::takeVarint(bytes) != patchVersion) refuse("they were stored by a newer onnxscope");
  format::takeVarint(bytes);  // The source's digest.
  Delta delta;
  PatchReader(patch, bytes, labels, editor)(delta);
  return delta;
}

void streamWeight(const WeightPtr& weight, const format::Sink& sink) {
  sink(weight->isSparse() ? "S" : "T");
  const auto inside = [](const WeightPtr&) { return std::optional<Metadata>(); };
  format::encodeTensor(weight, weight->storage().name, inside).writeTo(sink);
}

WeightPtr weightFromBytes(std::string_view bytes) {
  if (!bytes.starts_with('S') && !bytes.starts_with('T')) refuse("a weight of the edits is damaged");
  format::ExternalFiles noFiles({}, false);
  format::PartDecoder decoder(noFiles);
  const format::Reader reader(bytes.substr(1));
  return bytes.starts_with('S') ? decoder.sparseTensor(reader) : decoder.tensor(reader);
}

}  // namespace onnxscope::patching

bool onnxscope::isPatchOf(const Patch& patch, const Model& model) {
  std::string_view bytes = patch.bytes;
  const auto matches = [&] {
    return format::takeVarint(bytes) == patching::patchVersion &&
           format::takeVarint(bytes) == patching::sourceDigest(model);
  };
  return model.isAsLoaded() && guarded(matches).value_or(false);
}
