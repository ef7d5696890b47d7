#include "core/feeds/adaptations.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/tensor/exact.h"
#include "core/tensor/npy.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

constexpr size_t mostOffers = 3;

// A new shape for the same elements, and then perhaps a new order of its axes.
struct Layout {
  Dims dims;
  std::vector<int> order;
  std::vector<std::string> steps;  // "{}" stands for the input.
  std::string python;

  Dims result() const {
    Dims permuted = dims;
    for (size_t i = 0; i < order.size(); ++i) permuted[i] = dims[order[i]];
    return permuted;
  }
};

Layout withAxisAdded(Layout layout, size_t axis) {
  layout.dims.insert(layout.dims.begin() + static_cast<ptrdiff_t>(axis), 1);
  const bool isBatch = axis == 0 && layout.dims.size() > 1 && layout.steps.empty();
  layout.steps.push_back(isBatch ? "add the batch axis to {}" : fmt::format("add axis {} to {{}}", axis));
  layout.python += "[";
  for (size_t i = 0; i < axis; ++i) layout.python += ":, ";
  layout.python += "None]";
  return layout;
}

Layout withAxisDropped(Layout layout, size_t axis) {
  layout.dims.erase(layout.dims.begin() + static_cast<ptrdiff_t>(axis));
  layout.steps.push_back(axis == 0 && !layout.dims.empty() ? "drop the batch axis of {}"
                                                           : fmt::format("drop axis {} of {{}}", axis));
  layout.python += fmt::format(".squeeze({})", axis);
  return layout;
}

// The ways to reach the rank with axes of size 1, the batch axis first.
std::vector<Layout> ofRank(const Layout& layout, size_t rank) {
  const size_t own = layout.dims.size();
  if (own == rank) return {layout};
  if (own + 2 == rank) return ofRank(withAxisAdded(layout, 0), rank);
  std::vector<Layout> layouts;
  for (size_t axis = 0; axis < std::max(own, rank); ++axis) {
    if (own + 1 == rank) layouts.push_back(withAxisAdded(layout, axis));
    if (own == rank + 1 && layout.dims[axis] == 1) layouts.push_back(withAxisDropped(layout, axis));
  }
  return layouts;
}

Layout withAxisMoved(Layout layout, int from, int to) {
  const size_t rank = layout.dims.size();
  layout.order.resize(rank);
  std::iota(layout.order.begin(), layout.order.end(), 0);
  layout.order.erase(layout.order.begin() + from);
  layout.order.insert(layout.order.begin() + to, from);
  if (rank == 4 && std::min(from, to) == 1 && std::max(from, to) == 3) {
    layout.steps.emplace_back(from == 3 ? "transpose {} from NHWC to NCHW" : "transpose {} from NCHW to NHWC");
  } else {
    layout.steps.push_back("transpose {} to " + dimsText(layout.result()));
  }
  const std::string order = dimsText({layout.order.begin(), layout.order.end()});
  layout.python += fmt::format(".transpose({})", order.substr(1, order.size() - 2));
  return layout;
}

// Channels first or last, with a batch axis or without; the last two axes; time before batch.
std::vector<Layout> transposes(const Layout& layout) {
  const int last = static_cast<int>(layout.dims.size()) - 1;
  if (last < 1) return {};
  std::vector<std::pair<int, int>> moves{{last, 1}, {1, last}, {last, last - 1}, {1, 0}};
  if (last == 2) moves.insert(moves.begin() + 2, {{2, 0}, {0, 2}});
  std::vector<Layout> layouts;
  for (const auto& [from, to] : moves) {
    if (from != to) layouts.push_back(withAxisMoved(layout, from, to));
  }
  return layouts;
}

std::vector<Layout> fittingLayouts(const Dims& dims, const std::optional<Pattern>& pattern) {
  if (fits(dims, pattern)) return {{.dims = dims}};
  std::vector<Layout> found;
  const auto consider = [&](const Layout& layout) {
    const bool isNew =
        std::ranges::none_of(found, [&](const Layout& other) { return other.result() == layout.result(); });
    if (isNew && found.size() < mostOffers && fits(layout.result(), pattern)) found.push_back(layout);
  };
  const std::vector<Layout> reshapes = ofRank({.dims = dims}, pattern->size());
  if (reshapes.empty()) return {};
  consider(reshapes[0]);
  if (found.empty()) std::ranges::for_each(reshapes, consider);
  if (found.empty()) std::ranges::for_each(transposes(reshapes[0]), consider);
  return found;
}

// "Add the batch axis to image and cast it to float32".
std::string titleOf(std::vector<std::string> steps, const std::string& name) {
  for (size_t i = 0; i < steps.size(); ++i) steps[i].replace(steps[i].find("{}"), 2, i == 0 ? name : "it");
  std::string title = listed(steps);
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

std::string pythonType(ElementType type) {
  if (type == ElementType::Bool || type == ElementType::String) return type == ElementType::Bool ? "bool" : "str";
  return fmt::format("{}.{}", numpyTypeFor(type) == type ? "np" : "ml_dtypes", typeName(type));
}

std::string variableFor(const std::string& name) {
  const auto isLetter = [](unsigned char c) { return std::isalpha(c) || c == '_'; };
  const auto isPart = [&](unsigned char c) { return isLetter(c) || std::isdigit(c); };
  return !name.empty() && isLetter(name[0]) && std::ranges::all_of(name, isPart) ? name : "x";
}

Result<Tensor> scaledToUnit(const Tensor& bytes, ElementType to) {
  auto floats = bytes.cast(ElementType::Float32);
  if (!floats) return floats;
  for (float& value : floats->mutableAs<float>()) value /= 255;
  return floats->cast(to);
}

Adaptation offerOf(const std::string& name, Layout layout, ElementType from, ElementType to, bool scaled) {
  if (from != to) {
    layout.steps.push_back(fmt::format("cast {{}} to {}{}", typeName(to), scaled ? ", scaled from 0–255 to 0–1" : ""));
    layout.python += fmt::format(".astype({}){}", pythonType(to), scaled ? " / 255" : "");
  }
  const auto apply = [=](const Tensor& tensor) -> Result<Tensor> {
    if (elementCount(layout.dims) != tensor.count() || tensor.type() != from)
      return fail("The feed has changed since this was offered");
    const Tensor shaped = tensor.reshaped(layout.dims);
    const auto cast = scaled ? scaledToUnit(shaped, to) : castExactly(shaped, to);
    return cast && !layout.order.empty() ? transposed(*cast, layout.order) : cast;
  };
  return {titleOf(layout.steps, name), variableFor(name) + layout.python, apply};
}

}  // namespace

std::string misfitText(const Model& model, ValueId input, const Tensor& fed) {
  const std::string& name = model.value(input).name;
  const DeclaredType& type = fedType(model, input);
  if (!type.contained.empty())
    return fmt::format("{} is a tensor, but the model takes {}", name, declaredTypeText(type));
  std::vector<std::string> faults;
  if (type.element != ElementType::Undefined && type.element != fed.type()) {
    faults.push_back(
        fmt::format("{} is {}, but the model takes {}", name, typeName(fed.type()), typeName(type.element)));
  }
  const auto pattern = patternOf(type);
  if (pattern && pattern->size() != fed.dims().size()) {
    faults.push_back(fmt::format("{} has {}, {}, but the model takes {}: {}", name, counted(fed.rank(), "axis", "axes"),
                                 dimsText(fed.dims()), pattern->size(), declaredTypeText(type)));
  } else if (pattern) {
    for (int axis = 0; axis < fed.rank(); ++axis) {
      if (fits({fed.dims()[axis]}, Pattern{(*pattern)[axis]})) continue;
      faults.push_back(
          fmt::format("axis {} of {} is {}, but the model takes {}", axis, name, fed.dims()[axis], (*pattern)[axis]));
    }
  }
  return joined(faults, "; ");
}

std::vector<Adaptation> adaptationsFor(const Model& model, ValueId input, const Tensor& fed) {
  const DeclaredType& type = fedType(model, input);
  if (!type.contained.empty()) return {};
  const ElementType element = type.element == ElementType::Undefined ? fed.type() : type.element;
  std::vector<Adaptation> offers;
  // Most models want an image's bytes scaled, and a bare cast would hide that behind a run that works.
  const bool isImage = fed.type() == ElementType::UInt8 && fed.rank() >= 3 && isFloating(element);
  for (const Layout& layout : fittingLayouts(fed.dims(), patternOf(type))) {
    if (layout.steps.empty() && element == fed.type()) continue;
    if (isImage) offers.push_back(offerOf(model.value(input).name, layout, fed.type(), element, true));
    offers.push_back(offerOf(model.value(input).name, layout, fed.type(), element, false));
  }
  return offers;
}

}  // namespace onnxscope
