#include "core/diagnose/pasted/paste.h"

#include <algorithm>
#include <cctype>

#include "core/diagnose/pasted/error_lines.h"
#include "core/diagnose/quotes.h"
#include "core/shapes/equations.h"

namespace onnxscope::pasted {
namespace {

bool isSpace(unsigned char c) { return std::isspace(c) != 0; }

std::string lettersOf(std::string_view text) {
  std::string letters;
  for (const unsigned char c : text)
    if (!isSpace(c)) letters += static_cast<char>(std::tolower(c));
  return letters;
}

}  // namespace

Paste::Paste(const Analysis& given, std::string_view message)
    : analysis(given),
      model(*given.model),
      text(errorLines(message)),
      location(locateError(model, text)),
      letters_(lettersOf(text)) {}

std::optional<std::string_view> Paste::textAfter(Phrases phrases) const {
  for (const std::string_view phrase : phrases) {
    const std::string wanted = lettersOf(phrase);
    const size_t at = letters_.find(wanted);
    if (at == std::string::npos) continue;
    size_t end = 0;
    for (size_t passed = 0; passed < at + wanted.size(); ++end)
      if (!isSpace(text[end])) ++passed;
    return std::string_view(text).substr(end);
  }
  return {};
}

std::optional<std::string> Paste::nameAfter(Phrases phrases) const {
  std::optional<std::string_view> rest = textAfter(phrases);
  if (!rest) return {};
  const size_t start = std::min(rest->find_first_not_of(" \n"), rest->size());
  // The next line is the name only if it holds nothing else. Otherwise the name is empty.
  if (rest->find('\n') < start && rest->find(' ', start) < rest->find('\n', start)) return "";
  rest->remove_prefix(start);
  if (rest->starts_with('\'') || rest->starts_with('"'))
    return std::string(rest->substr(1, rest->find(rest->front(), 1) - 1));
  const std::string_view word = rest->substr(0, rest->find_first_of(" \n'\""));
  return std::string(model.findValue(word) ? word : word.substr(0, word.find_last_not_of(".,;)") + 1));
}

bool Paste::mentions(std::string_view name) const {
  const auto isNamePart = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = name.empty() ? text.npos : text.find(name); at != text.npos; at = text.find(name, at + 1)) {
    if ((at == 0 || !isNamePart(at - 1)) && !isNamePart(at + name.size())) return true;
  }
  return false;
}

Paste Paste::at(NodeId node) const {
  Paste moved = *this;
  moved.location = {.node = node, .exact = true};
  return moved;
}

// The branches of an If often have nodes of the same name.
bool Paste::names(NodeId id) const {
  if (!id || !location.node) return false;
  const Node& node = model.node(id);
  const Node& located = model.node(location.node);
  return id == located.id || (!node.name.empty() && node.name == located.name && node.graph != located.graph);
}

bool Paste::isAtLocation(const Diagnostic& found) const {
  return names(found.node) || (location.value && found.value == location.value);
}

Analysis Paste::analysed(FeedPlan plan) const {
  Analysis next = analysis;
  next.plan = std::move(plan);
  next.runtime = traitsOf(text);
  next.feedShapes = planShapes(model, *next.symbolic, next.plan);
  next.concrete = nullptr;
  next = *reanalyseAt(next, location.node, {}).value();
  next.runtime = analysis.runtime;
  return next;
}

std::optional<FeedPlan> Paste::withGivenFeeds(FeedPlan guess) const {
  const FeedPlan& known = analysis.plan;
  if (known.given.empty()) return guess;
  for (const auto& [input, dims] : analysis.feedShapes.inputs) {
    const std::string& name = model.value(input).name;
    if (!known.given.contains(name)) continue;
    if (const auto guessed = guess.shapes.extract(name); guessed && guessed.mapped() != dims) return {};
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      const auto size = sizeAt(*analysis.symbolic, {input, axis});
      if (size.term() && size.evaluate(guess.sizes).value_or(dims[axis]) != dims[axis]) return {};
    }
  }
  FeedPlan plan = known;
  plan.sizes = std::move(guess.sizes);
  plan.shapes = std::move(guess.shapes);
  return plan;
}

Analysis Paste::ledBy(Diagnostic found) const {
  Analysis result = analysis;
  result.diagnostics.insert(result.diagnostics.begin(), std::move(found));
  return result;
}

Cause Paste::declaredCause(ValueId id) const {
  const Value& value = model.value(id);
  return valueCause(model, id, fmt::format("{} is declared {}", value.name, declaredTypeText(value.declared)));
}

Explanation leading(Analysis result, const std::function<bool(const Diagnostic&)>& explains) {
  const auto found = std::ranges::find_if(result.diagnostics, explains);
  if (found == result.diagnostics.end()) return {};
  std::rotate(result.diagnostics.begin(), found, found + 1);
  return result;
}

bool isError(const Diagnostic& found) { return found.severity == Severity::Error; }

}  // namespace onnxscope::pasted
