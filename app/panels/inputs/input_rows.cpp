#include "app/panels/inputs/input_rows.h"

#include "core/feeds/input_type.h"
#include "core/layout/wording.h"

namespace onnxscope {
namespace {

Expr sizeOfInputAxis(const Model& model, const Shapes& shapes, Place axis) {
  if (!model.contains(axis.value) || !model.isGraphInput(axis.value)) return {};
  const auto& shape = shapes.of(axis.value).shape;
  return shape && axis.index < std::ssize(*shape) ? (*shape)[axis.index].expr : Expr();
}

}  // namespace

std::vector<InputGroup> groupInputs(const Model& model, const Shapes& shapes, const std::set<std::string>& listed) {
  constexpr size_t mostUngrouped = 6;
  std::vector<InputGroup> groups;
  std::map<std::pair<std::string, std::string>, size_t> families;
  for (const ValueId input : model.feedInputs()) {
    const std::string& name = model.value(input).name;
    const std::string pattern = layout::namePattern(name);
    const ValueShape& shape = shapes.of(input);
    const bool mayJoin =
        model.feedInputs().size() > mostUngrouped && !listed.contains(pattern) && !holdsFewValues(model, input);
    const std::pair key(pattern, std::string(typeName(shape.element)) + shapeText(shape));
    if (const auto family = families.find(key); mayJoin && family != families.end()) {
      groups[family->second].title = pattern;
      groups[family->second].inputs.push_back(input);
    } else {
      families.emplace(key, groups.size());
      groups.push_back({name, {input}});
    }
  }
  return groups;
}

bool holdsFewValues(const Model& model, ValueId input) {
  constexpr int64_t mostValues = 4;
  const DeclaredType& type = fedType(model, input);
  const std::optional<Pattern> pattern = type.contained.empty() ? patternOf(type) : std::nullopt;
  const int64_t count = pattern && pattern->size() <= 1 ? elementCount(*pattern).value_or(0) : 0;
  return count > 0 && count <= mostValues;
}

SymbolRow SymbolRow::of(const Symbol& symbol) {
  return {symbol.identifier, symbol.isPlaceholder ? symbol.identifier : symbol.name, symbol.axes.front()};
}

const Symbol* SymbolRow::follow(const Model& model, const Shapes& shapes) {
  const Symbol* symbol = shapes.findSymbol(identifier);
  if (symbol == nullptr || symbol->axes.empty()) {
    const std::optional<std::string> successor = sizeOfInputAxis(model, shapes, axis).asSymbol();
    symbol = successor ? shapes.findSymbol(*successor) : nullptr;
  }
  if (symbol == nullptr || symbol->axes.empty()) return nullptr;
  *this = of(*symbol);
  return symbol;
}

std::optional<int64_t> SymbolRow::pinnedSize(const Model& model, const Shapes& shapes) const {
  return sizeOfInputAxis(model, shapes, axis).constant();
}

}  // namespace onnxscope
