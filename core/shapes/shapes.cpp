#include <algorithm>

#include "core/base/text.h"
#include "core/shapes/engine/data.h"

namespace onnxscope {
namespace {

const shapes::Known& knownAt(const Shapes::Data& data, ValueId value) {
  static const shapes::Known nothing;
  return value && value.index < std::ssize(data.values) ? data.values[value.index] : nothing;
}

int32_t originAt(const ValueShape& shape, Place place) {
  const auto& dims = place.part == Place::Part::Axis ? shape.shape : shape.elements;
  return dims && place.index >= 0 && place.index < std::ssize(*dims) ? (*dims)[place.index].origin : -1;
}

}  // namespace

std::optional<Dims> ValueShape::dims() const { return shape ? shapes::Axes(*shape).numbers() : std::nullopt; }

bool ValueShape::isComplete() const {
  return shape && std::all_of(shape->begin(), shape->end(), [](const Dim& dim) { return dim.expr.isKnown(); });
}

std::string shapeText(const ValueShape& shape) {
  if (!shape.shape) return "?";
  std::vector<std::string> axes;
  for (const Dim& dim : *shape.shape) axes.push_back(dim.expr.text());
  return "[" + joined(axes) + "]";
}

const ValueShape& Shapes::of(ValueId value) const { return knownAt(*data_, value); }

std::span<const Symbol> Shapes::symbols() const { return data_->symbols; }

const Symbol* Shapes::findSymbol(std::string_view identifierOrName) const {
  const auto found = data_->symbolIndex.find(identifierOrName);
  return found == data_->symbolIndex.end() ? nullptr : &data_->symbols[found->second];
}

std::span<const Requirement> Shapes::requirements() const { return data_->requirements; }

std::span<const Requirement> Shapes::branchRequirements() const { return data_->branchRequirements; }

std::span<const Conflict> Shapes::conflicts() const { return data_->conflicts; }

std::span<const Condition> Shapes::assumptions() const { return data_->assumptions; }

std::vector<Place> Shapes::trail(Place place) const {
  const int32_t origin = originAt(of(place.value), place);
  return origin < 0 ? std::vector{place} : data_->trails.all(origin);
}

std::vector<Place> Shapes::sources(Place place) const {
  const int32_t origin = originAt(of(place.value), place);
  return origin < 0 ? std::vector{place} : data_->trails.ends(origin);
}

std::string Shapes::whyUnknown(ValueId value) const {
  const shapes::Known& known = knownAt(*data_, value);
  if (known.isComplete()) return {};
  return known.reason >= 0 ? data_->reasons[known.reason] : "no input of the model leads to it";
}

std::string Shapes::shortText(const Expr& expr) const {
  return expr.term() ? data_->abbreviations.text(expr) : expr.text();
}

std::span<const Alias> Shapes::aliases() const { return data_->aliases; }

}  // namespace onnxscope
