#include <algorithm>

#include "core/shapes/engine/engine.h"

// Where inference starts from: inputs, constants, and stored shapes after an operator that has no rule.
namespace onnxscope::shapes {
namespace {

constexpr int64_t longestList = 1024;  // Split's sizes.
constexpr int64_t mostFloats = 16;     // Resize's scales and region.
constexpr int64_t mostIndices = 1 << 16;

bool holdsIndices(ElementType type) { return type == ElementType::Int64 || type == ElementType::Int32; }

bool isWorthListing(ElementType type, const Dims& dims, int64_t count) {
  if (isFloating(type)) return dims.size() <= 1 && count <= mostFloats;
  if (holdsIndices(type) && dims.size() == 1) return count <= longestList;
  return (isInteger(type) || type == ElementType::Bool) && type != ElementType::UInt64 && count <= mostElements;
}

std::shared_ptr<const Extremes> extremesOf(const std::vector<int64_t>& values) {
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  const auto isGap = [](int64_t a, int64_t b) { return Expr(a) + 1 != b; };
  const bool consecutive = std::adjacent_find(values.begin(), values.end(), isGap) == values.end();
  return std::make_shared<const Extremes>(Extremes{{*least}, {*greatest}, consecutive});
}

Known tensorOf(ElementType type, const Dims& dims) {
  Known known{{ValueKind::Tensor, type}};
  if (dims.size() <= limits::rank && elementCount(dims)) known.shape = shapeOf(dims);
  return known;
}

// Everything but the sizes. Returns the tensor type inside, if it describes the value's axes.
const DeclaredType* readKind(const DeclaredType& type, Known& known) {
  known.kind = type.kind;
  const DeclaredType* inner = &type;
  while (inner->kind != ValueKind::Map && !inner->contained.empty()) {
    if (inner->kind == ValueKind::Sequence) known.sequence = std::make_shared<const Sequence>();
    inner = inner->contained.data();
  }
  if (inner->kind == ValueKind::Map) return nullptr;
  known.element = inner->element;
  return inner->shape && inner->shape->size() <= limits::rank ? inner : nullptr;
}

Dim fixedOrUnknown(const DeclaredDim& stored) { return {stored.size >= 0 ? Expr(*stored.size) : Expr()}; }

}  // namespace

Known Engine::knownOf(const Tensor& tensor) {
  Known known = tensorOf(tensor.type(), tensor.dims());
  if (known.shape && isWorthListing(tensor.type(), tensor.dims(), tensor.count())) {
    known.elements.emplace().reserve(tensor.count());
    for (int64_t i = 0; i < tensor.count(); ++i) {
      known.elements->push_back(isFloating(tensor.type()) ? elementOf(Real::of(tensor.number(i), tensor.type()))
                                                          : Dim{tensor.integer(i)});
    }
  }
  if (holdsIndices(tensor.type()) && tensor.count() > 1) known.extremes = extremesOf(tensor.integers());
  return known;
}

Known Engine::knownOf(const Weight& weight) {
  const int64_t count = weight.count();
  if (isWorthListing(weight.type(), weight.dims(), count) || (holdsIndices(weight.type()) && count <= mostIndices)) {
    repeat(count);
    if (const auto tensor = weight.read()) return knownOf(*tensor);
  }
  Known known = tensorOf(weight.type(), weight.dims());
  if (!known.shape) known.reason = addReason("a weight has the impossible shape " + dimsText(weight.dims()));
  return known;
}

Real Engine::realOf(const Dim& element) const {
  return element.fraction >= 0 ? reals_[element.fraction] : Real::of(element.expr);
}

Dim Engine::elementOf(const Real& real) {
  const Expr integer = real.integer();
  if (integer.isKnown() || (!real.number && !real.value.isKnown())) return {integer};
  reals_.push_back(real);
  return {{}, -1, static_cast<int32_t>(reals_.size() - 1)};
}

// A default is the value of its input only in a run that does not feed it.
bool Engine::holdsStoredData(ValueId id) const {
  if (!model_.value(id).weight || options_.inputs.contains(id)) return false;
  return !model_.hasDefault(id) || !options_.inputs.empty();
}

void Engine::defineInputs() {
  for (const ValueId id : model_.mainGraph().inputs) {
    const Value& input = model_.value(id);
    if (holdsStoredData(id)) continue;
    define(id, inputOf(input));

    const auto& declared = input.declared.shape;
    const auto& shape = value(id).shape;
    for (size_t axis = 0; declared && shape && declared->size() == shape->size() && axis < shape->size(); ++axis) {
      Dim& named = namedSizes_.emplace((*declared)[axis].name, (*shape)[axis]).first->second;
      if (named.expr != (*shape)[axis].expr) named = {};
    }
  }
  for (const ValueId id : model_.allValues()) {
    if (!model_.isDangling(id)) continue;
    data_->values[id.index].reason = addReason(fmt::format("nothing defines \"{}\"", model_.value(id).name));
  }
}

Known Engine::inputOf(const Value& input) {
  Known known;
  const DeclaredType* tensor = readKind(input.declared, known);
  if (const auto fed = options_.inputs.find(input.id); fed != options_.inputs.end() && !known.sequence) {
    const InputFact& fact = fed->second;
    Known given =
        fact.data && fact.data->dims() == fact.dims ? knownOf(*fact.data) : tensorOf(known.element, fact.dims);
    if (known.element != ElementType::Undefined) given.element = known.element;
    if (known.kind == ValueKind::Optional) given.kind = known.kind;
    return given;
  }
  if (!tensor) {
    known.reason = addReason(fmt::format("input \"{}\" declares no rank", input.name));
    return known;
  }
  known.shape.emplace();
  for (const DeclaredDim& declared : *tensor->shape) {
    const int axis = static_cast<int>(known.shape->size());
    known.shape->push_back(known.sequence ? fixedOrUnknown(declared)
                                          : Dim{substitute(symbols_.inputAxis(input, axis, declared), options_.sizes)});
  }
  if (!known.isComplete())
    known.reason = addReason(fmt::format("the items of input \"{}\" may differ in size", input.name));
  return known;
}

Known Engine::storedOf(const Node& node, const DeclaredType& type) {
  Known known;
  if (const DeclaredType* tensor = readKind(type, known)) {
    known.declared = true;
    known.shape.emplace();
    for (const DeclaredDim& stored : *tensor->shape) {
      known.shape->push_back(known.sequence ? fixedOrUnknown(stored) : storedAxis(node, stored));
    }
  }
  if (!known.isComplete())
    known.reason = addReason(node, "is an unknown operator, and the file stores no full shape for it");
  return known;
}

Dim Engine::storedAxis(const Node& node, const DeclaredDim& stored) {
  repeat(1 + std::ssize(stored.name) / 8);
  if (stored.size >= 0 || isPlaceholderName(stored.name)) return fixedOrUnknown(stored);
  Dim& named = namedSizes_[stored.name];
  if (named.expr.isKnown()) return named;
  Dim claim;
  claim.expr = parseExpr(stored.name, [&](std::string_view name) {
    const auto found = namedSizes_.find(name);
    if (found == namedSizes_.end()) return Expr();
    claim.origin = trails().join(claim.origin, found->second.origin);
    return found->second.expr;
  });
  return named = claim.expr.isKnown() ? claim : Dim{symbols_.addDataSymbol(node.id, stored.name, {})};
}

}  // namespace onnxscope::shapes
