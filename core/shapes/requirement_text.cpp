#include "core/shapes/requirement_text.h"

#include <fmt/core.h>

#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

bool standsInArithmetic(std::string_view text, size_t start, size_t end) {
  const size_t before = start == 0 ? text.npos : text.find_last_not_of(' ', start - 1);
  const size_t after = text.find_first_not_of(' ', end);
  const auto isOperator = [&](size_t at) {
    return at != text.npos && std::string_view("+-*/%").find(text[at]) != text.npos;
  };
  return isOperator(before) || isOperator(after);
}

// Identifiers hold no "#". It sorts before them, which makes the marked axis the subject of its sentence.
std::string markOf(size_t index) { return fmt::format("#{}#", index); }

// None if the symbol has a name that can stand in an expression.
std::optional<Place> placeOfNameless(const Shapes& shapes, const std::string& identifier) {
  const Symbol* symbol = shapes.findSymbol(identifier);
  if (symbol == nullptr || symbol->axes.empty() || (!symbol->isPlaceholder && symbol->name == identifier)) return {};
  return symbol->axes.front();
}

std::string placeInWords(const Model& model, Place axis) {
  return fmt::format("axis {} of {}", axis.index, model.value(axis.value).name);
}

}  // namespace

std::string symbolInWords(const Model& model, const Shapes& shapes, const std::string& identifier) {
  const std::optional<Place> axis = placeOfNameless(shapes, identifier);
  return axis ? placeInWords(model, *axis) : identifier;
}

std::string requirementSentence(const Model& model, const Shapes& shapes, const Condition& condition) {
  Substitution marks;
  std::vector<Place> axes;
  for (const std::string& identifier : condition.symbols()) {
    const std::optional<Place> axis = placeOfNameless(shapes, identifier);
    if (!axis) continue;
    marks[identifier] = Expr::symbol(markOf(axes.size()));
    axes.push_back(*axis);
  }
  if (axes.empty()) return condition.sentence();

  const std::string marked = substitute(condition, marks).sentence();
  std::string sentence;
  size_t end = 0;
  for (size_t start = marked.find('#'); start != marked.npos; start = marked.find('#', end)) {
    sentence += marked.substr(end, start - end);
    end = marked.find('#', start + 1) + 1;
    const Place axis = axes.at(std::stoul(marked.substr(start + 1, end - start)));
    const std::string& input = model.value(axis.value).name;
    sentence += standsInArithmetic(marked, start, end) ? fmt::format("{}.shape[{}]", input, axis.index)
                                                       : placeInWords(model, axis);
  }
  return sentence + marked.substr(end);
}

}  // namespace onnxscope
