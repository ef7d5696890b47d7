#include "providers/eigen/contract.h"

#include <algorithm>

#include "core/base/text.h"
#include "providers/eigen/compute/reject.h"

namespace onnxscope::eigen {
namespace {

using Presence = FormalParameter::Presence;

const char* kindText(AttributeKind kind) {
  switch (kind) {
    case AttributeKind::Float: return "a float";
    case AttributeKind::Int: return "an integer";
    case AttributeKind::String: return "a string";
    case AttributeKind::Tensor: return "a tensor";
    case AttributeKind::Graph: return "a graph";
    case AttributeKind::Floats: return "a list of floats";
    case AttributeKind::Ints: return "a list of integers";
    case AttributeKind::Strings: return "a list of strings";
    default: return "of another kind";
  }
}

void checkSlots(const char* role, const std::vector<ValueId>& slots, const std::vector<FormalParameter>& formals,
                int64_t opset) {
  const bool variadic = !formals.empty() && formals.back().presence == Presence::Variadic;
  require(variadic || slots.size() <= formals.size(),
          "the node has {} {}s, but in opset {} the operator has at most {}", slots.size(), role, opset,
          formals.size());
  for (size_t i = 0; i < formals.size(); ++i) {
    require(formals[i].presence != Presence::Required || (i < slots.size() && slots[i]),
            "{} {} ({}) is required in opset {}, but the node leaves it out", role, i, formals[i].name, opset);
  }
}

std::string typeList(const std::vector<ElementType>& types) {
  std::vector<std::string> names;
  for (const ElementType type : types) names.push_back(shown(type));
  return listed(names, "or", names.size());
}

std::string nameOf(const FormalParameter& formal, size_t slot) {
  return formal.presence == Presence::Variadic ? fmt::format("input {}", slot) : formal.name;
}

// Why a feed does not fit a declared type; empty if it does.
std::string misfit(const DeclaredType& declared, const Datum& feed) {
  const auto contained = [&](const Datum& item) {
    return declared.contained.empty() ? "" : misfit(declared.contained.front(), item);
  };
  switch (declared.kind) {
    case ValueKind::Unknown: return {};
    case ValueKind::Optional: return feed.kind == Datum::Kind::None ? "" : contained(feed);
    case ValueKind::Map: return feed.kind == Datum::Kind::Map ? "" : "it is not a map";
    case ValueKind::Sequence:
      for (const Datum& item : feed.items) {
        if (std::string why = contained(item); !why.empty()) return why;
      }
      return feed.kind == Datum::Kind::Sequence ? "" : "it is not a sequence";
    default: break;
  }
  if (!feed.isTensor()) return "it is not a tensor";
  if (declared.element != ElementType::Undefined && feed.tensor.type() != declared.element) {
    return fmt::format("its elements are {}, not {}", typeName(feed.tensor.type()), typeName(declared.element));
  }
  if (!declared.shape) return {};
  const Dims& dims = feed.tensor.dims();
  if (dims.size() != declared.shape->size())
    return fmt::format("its rank is {}, not {}", dims.size(), declared.shape->size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t size = (*declared.shape)[axis].size.value_or(-1);
    if (size >= 0 && size != dims[axis]) return fmt::format("axis {} is {}, not {}", axis, dims[axis], size);
  }
  return {};
}

}  // namespace

void checkSlotsAndAttributes(const Node& node, const OperatorSchema& schema, int64_t opset) {
  checkSlots("input", node.inputs, schema.inputs, opset);
  checkSlots("output", node.outputs, schema.outputs, opset);
  for (const Attribute& attribute : node.attributes) {
    // Names that start with two underscores are tools' own notes.
    if (attribute.name.starts_with("__")) continue;
    const auto formal = std::ranges::find(schema.attributes, attribute.name, &FormalAttribute::name);
    require(formal != schema.attributes.end(), "the operator has no attribute {} in opset {}", attribute.name, opset);
    require(formal->kind == attribute.kind, "the attribute {} must be {}, but is {}", attribute.name,
            kindText(formal->kind), kindText(attribute.kind));
  }
  for (const FormalAttribute& formal : schema.attributes) {
    require(!formal.required || node.attribute(formal.name), "the attribute {} is required", formal.name);
  }
}

void checkInputTypes(const OperatorSchema& schema, std::span<const Datum> inputs) {
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const FormalParameter* formal = schema.input(slot);
    if (!formal || !inputs[slot].isTensor() || formal->tensorTypes.empty()) continue;
    const ElementType type = inputs[slot].tensor.type();
    if (std::ranges::count(formal->tensorTypes, type) == 0) {
      reject("{} is {}, but must be {}", nameOf(*formal, slot), type, typeList(formal->tensorTypes));
    }
    for (size_t earlier = 0; formal->homogeneous && earlier < std::min(slot, schema.inputs.size()); ++earlier) {
      const FormalParameter& other = schema.inputs[earlier];
      if (inputs[earlier].isTensor() && inputs[earlier].tensor.type() != type &&
          other.typeVariable == formal->typeVariable) {
        reject("{} and {} must have one type, but are {} and {}", nameOf(other, earlier), nameOf(*formal, slot),
               inputs[earlier].tensor.type(), type);
      }
    }
  }
}

std::optional<RunFailure> checkFeeds(const Model& model, const NamedData& feeds) {
  const auto failure = [](std::string message, ValueId value) {
    return RunFailure{.stage = RunFailure::Stage::Feed, .message = std::move(message), .value = value};
  };
  NamedData unused = feeds;
  for (const ValueId id : model.mainGraph().inputs) {
    const Value& input = model.value(id);
    const auto feed = feeds.find(input.name);
    if (feed == feeds.end()) {
      if (input.weight || input.declared.kind == ValueKind::Optional) continue;
      return failure(fmt::format("The input \"{}\" ({}) has no feed", input.name, declaredTypeText(input.declared)),
                     id);
    }
    unused.erase(input.name);
    if (const std::string why = misfit(input.declared, feed->second); !why.empty()) {
      return failure(fmt::format("The input \"{}\" is declared {}, but its feed is {}: {}", input.name,
                                 declaredTypeText(input.declared), datumText(feed->second), why),
                     id);
    }
  }
  if (!unused.empty()) return failure(fmt::format("The model has no input \"{}\"", unused.begin()->first), {});
  return {};
}

}  // namespace onnxscope::eigen
