#include "core/diagnose/refusals/attributes.h"

#include <algorithm>
#include <cctype>

#include "core/base/letter_case.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/model/summaries.h"
#include "core/passes/repairs/operators.h"

namespace onnxscope {
namespace {

constexpr size_t mostAttributesTried = 24;
constexpr size_t mostWordsTried = 16;

// The stretches of letters, digits and underscores.
std::vector<std::string> identifiersIn(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// Those that stand alone between quotation marks, as the standard's help lists an attribute's values.
std::vector<std::string> quotedWordsIn(const std::string& text) {
  std::vector<std::string> words = identifiersIn(text);
  std::erase_if(words, [&](const std::string& word) {
    const auto isQuotedBy = [&](char mark) { return text.find(mark + word + mark) != std::string::npos; };
    return std::ranges::none_of(std::string_view("\"'`"), isQuotedBy);
  });
  return words;
}

LoneNode withoutAttribute(LoneNode lone, const std::string& name) {
  std::erase_if(lone.node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  return lone;
}

LoneNode withAttribute(LoneNode lone, Attribute attribute) {
  lone.node.setAttribute(std::move(attribute));
  return lone;
}

// A runtime's source calls the attribute clip "clip_".
bool namesAttribute(const Refusal& refusal, const Attribute& attribute) {
  return std::ranges::any_of(identifiersIn(refusal.message), [&](const std::string& word) {
    return word == attribute.name || word == attribute.name + "_" || std::ranges::count(attribute.strings, word) > 0;
  });
}

std::string settingText(const Attribute& attribute) {
  const ElementType type = typeNamedBy(attribute);
  const std::string text = attribute.name + " = " + attributeText(attribute, 6);
  return type == ElementType::Undefined ? text : fmt::format("{} ({})", text, typeName(type));
}

struct RefusedAttribute {
  Attribute attribute;
  std::string message;                   // Of the runtime, about this one.
  std::vector<std::string> takenWords;   // Values that the runtime takes in its place.
  std::optional<Attribute> replacement;  // The one of those that was probably meant.
};

class AttributeSearch {
 public:
  AttributeSearch(const Examination& exam, const RefusedNodes& refused)
      : exam_(exam),
        refused_(refused),
        schema_(findSchema(refused.lone.node.domain, refused.lone.node.opType, refused.lone.opset)),
        rest_(refused.lone) {}

  std::optional<Diagnostic> explain() {
    if (rest_.node.attributes.size() > mostAttributesTried) return {};
    std::optional<Refusal> refusal = refused_.refusal;
    while (refusal) {
      const std::optional<Attribute> culprit = culpritOf(*refusal);
      if (!culprit) break;
      culprits_.push_back({*culprit, refusal->message});
      rest_ = withoutAttribute(rest_, culprit->name);
      refusal = refusalOf(exam_, rest_);
    }
    if (culprits_.empty()) return omittedAttribute();
    isRestLoaded_ = !refusal;
    for (RefusedAttribute& culprit : culprits_) findOtherValues(culprit);
    return fault();
  }

 private:
  // One that the runtime names, and without which it says something else; failing that, one without which it loads.
  std::optional<Attribute> culpritOf(const Refusal& refusal) const {
    std::optional<Attribute> curing;
    for (const Attribute& attribute : rest_.node.attributes) {
      const auto without = refusalOf(exam_, withoutAttribute(rest_, attribute.name));
      if (namesAttribute(refusal, attribute) && (!without || without->message != refusal.message)) return attribute;
      if (!without && !curing) curing = attribute;
    }
    return curing;
  }

  // The standard lets a node leave out some that a runtime insists on.
  std::optional<Diagnostic> omittedAttribute() const {
    const std::string& message = refused_.refusal.message;
    if (!schema_) return {};
    for (const FormalAttribute& formal : schema_->attributes) {
      if (rest_.node.attribute(formal.name) || message.find('"' + formal.name + '"') == std::string::npos) continue;
      Diagnostic found = refusalFault(exam_, refused_, codes::invalidAttribute,
                                      fmt::format("{} needs its attribute {}", exam_.runtime.name, formal.name));
      found.causes.push_back(attributeCause(formal.name, fmt::format("the node leaves {} out", formal.name)));
      found.advice.push_back(fmt::format("set {}, although the standard calls it optional", formal.name));
      return found;
    }
    return {};
  }

  // Words of the standard's help and of the runtime's message that may be values, the likeliest to be meant first.
  std::vector<std::string> candidatesFor(const RefusedAttribute& culprit, const std::string& value) const {
    const FormalAttribute* formal = formalAttribute(schema_, culprit.attribute.name);
    const std::string help = formal ? formal->doc : "";
    const std::string own = lowerCase(value);
    std::vector<std::string> words = identifiersIn(culprit.message + " " + help + " " + (schema_ ? schema_->doc : ""));
    std::erase_if(words, [&](const std::string& word) { return !mayMeanSame(lowerCase(word), own); });
    std::ranges::stable_partition(words, [&](const std::string& word) { return lowerCase(word) == own; });
    std::ranges::copy(quotedWordsIn(help), std::back_inserter(words));
    // A message often ends with the values that it expects.
    const std::vector<std::string> said = identifiersIn(culprit.message);
    words.insert(words.end(), said.end() - std::min<ptrdiff_t>(std::ssize(said), 8), said.end());
    std::set<std::string> seen{value};
    std::erase_if(words, [&](const std::string& word) { return !seen.insert(word).second; });
    words.resize(std::min(words.size(), mostWordsTried));
    return words;
  }

  // As "linear" and "bilinear", which the standard has renamed into each other, TensorFlow's "same" and "same_upper",
  // or PyTorch's names for padding.
  static bool mayMeanSame(const std::string& word, const std::string& value) {
    static const std::map<std::string, std::string> standardWordOf{
        {"circular", "wrap"}, {"reflection", "reflect"}, {"replicate", "edge"}, {"zeros", "constant"}};
    if (const auto standard = standardWordOf.find(value); standard != standardWordOf.end() && standard->second == word)
      return true;
    constexpr size_t shortestStem = 4;
    const auto [shorter, longer] = word.size() < value.size() ? std::tie(word, value) : std::tie(value, word);
    const bool hasPrefix = longer.size() <= shorter.size() + 3 && longer.ends_with(shorter);
    return word == value || (shorter.size() >= shortestStem && (hasPrefix || word.starts_with(value + "_")));
  }

  void findOtherValues(RefusedAttribute& culprit) const {
    Attribute changed = culprit.attribute;
    if (changed.kind == AttributeKind::String && changed.strings.size() == 1) {
      const std::string value = changed.strings.front();
      for (const std::string& word : candidatesFor(culprit, value)) {
        changed.strings = {word};
        if (!loads(exam_, withAttribute(rest_, changed))) continue;
        culprit.takenWords.push_back(pythonQuoted(word));
        if (!culprit.replacement && mayMeanSame(lowerCase(word), lowerCase(value))) culprit.replacement = changed;
      }
    } else if (changed.kind == AttributeKind::Strings && changed.strings.size() <= mostWordsTried && schema_) {
      const std::vector<std::string> words = identifiersIn(schema_->doc);
      for (std::string& value : changed.strings) {
        const auto word = std::ranges::find(words, lowerCase(value), lowerCase);
        if (word != words.end()) value = *word;
      }
      if (loads(exam_, withAttribute(rest_, changed))) culprit.replacement = changed;
    }
  }

  Cause attributeCause(const std::string& name, std::string message) const {
    return {.kind = Cause::Kind::Model, .name = name, .message = std::move(message), .node = refused_.nodes.front()};
  }

  std::string reasonFor(const RefusedAttribute& culprit) const {
    const std::string& name = culprit.attribute.name;
    if (!culprit.takenWords.empty())
      return fmt::format("it loads with {} as {}", name, listed(culprit.takenWords, "or", mostWordsTried));
    if (culprit.replacement) return "it loads with " + settingText(*culprit.replacement);
    std::vector<std::string> others;
    for (const Attribute& other : rest_.node.attributes) {
      if (namesAttribute({.message = culprit.message}, other)) others.push_back(settingText(other));
    }
    if (!others.empty()) return fmt::format("{} does not go with {}", name, listed(others));
    return fmt::format("the runtime objects to that value of {}", name);
  }

  Diagnostic fault() const {
    std::vector<std::string> settings;
    for (const RefusedAttribute& culprit : culprits_) settings.push_back(settingText(culprit.attribute));
    Diagnostic found = refusalFault(exam_, refused_, codes::invalidAttribute,
                                    fmt::format("{} does not take {}", exam_.runtime.name, listed(settings, "or")));
    for (const RefusedAttribute& culprit : culprits_) {
      found.causes.push_back(attributeCause(culprit.attribute.name, reasonFor(culprit)));
    }
    const Node& node = exam_.model.node(found.node);
    found.causes.push_back(
        nodeCause(exam_.model, node.id, fmt::format("the node is {} of opset {}", operatorText(node), rest_.opset)));
    if (const auto fix = repair()) found.fixes.push_back(*fix);
    return found;
  }

  // Leaving an attribute out is offered only for a number of 0, which many writers use for "none". Any other value was
  // chosen, and the node would compute something else without it.
  std::optional<Fix> repair() const {
    LoneNode repaired = rest_;
    std::vector<Attribute> replacements;
    std::vector<std::string> removed;
    std::vector<std::string> assumptions;
    for (const RefusedAttribute& culprit : culprits_) {
      const Attribute& old = culprit.attribute;
      if (culprit.replacement) {
        repaired = withAttribute(repaired, *culprit.replacement);
        replacements.push_back(*culprit.replacement);
        assumptions.push_back(
            fmt::format("{} means {}", attributeText(old, 6), attributeText(*culprit.replacement, 6)));
      } else if (isRestLoaded_ && (old.floats == std::vector{0.0f} || old.ints == std::vector<int64_t>{0})) {
        removed.push_back(old.name);
        assumptions.push_back(fmt::format("{} means that it is not set", settingText(old)));
      } else {
        return {};
      }
    }
    if (!loads(exam_, repaired)) return {};
    return Fix::guess(changeAttributes(refused_.nodes, replacements, removed), listed(assumptions));
  }

  const Examination& exam_;
  const RefusedNodes& refused_;
  const OperatorSchema* schema_;
  LoneNode rest_;  // The node without the culprits.
  bool isRestLoaded_ = false;
  std::vector<RefusedAttribute> culprits_;
};

std::optional<Diagnostic> explainByLocale(const Examination& exam, const RefusedNodes& refused) {
  if (!refused.lone.node.is("StringNormalizer")) return {};
  for (const char* locale : {"C.UTF-8", "C"}) {
    if (!loads(exam, withAttribute(refused.lone, Attribute::ofString("locale", locale)))) continue;
    Diagnostic found = missingLocaleFault(exam.model, refused.nodes.front(), locale);
    found.runtimeName = exam.runtime.name;
    found.runtimeMessage = refused.refusal.message;
    return found;
  }
  return {};
}

}  // namespace

std::optional<Diagnostic> explainByAttributes(const Examination& exam, const RefusedNodes& refused) {
  const std::optional<Diagnostic> found = explainByLocale(exam, refused);
  return found ? found : AttributeSearch(exam, refused).explain();
}

Diagnostic missingLocaleFault(const Model& model, NodeId id, const std::string& available) {
  const std::optional<std::string> named = model.node(id).stringAttribute("locale");
  const std::string locale = named.value_or("en_US.UTF-8");
  std::vector<NodeId> alike = filtered(model.allNodes(), [&](NodeId other) {
    return model.node(other).is("StringNormalizer") && model.node(other).stringAttribute("locale") == named;
  });
  const std::string reason = named ? "its attribute locale is " + pythonQuoted(locale)
                                   : "it has no attribute locale, and ONNX Runtime then takes " + locale;
  Diagnostic found{.code = codes::missingLocale,
                   .message = fmt::format("it needs the locale {}, which is not installed", locale),
                   .node = id,
                   .causes = {{.kind = Cause::Kind::Model, .name = "locale", .message = reason, .node = id}},
                   .advice = {"install that locale wherever the model runs: on Debian, with locales-all"}};
  if (available.empty()) return found;
  found.fixes.push_back(Fix::guess(changeAttributes(alike, {Attribute::ofString("locale", available)}, {}),
                                   fmt::format("{} changes the case of your texts as {} does", available, locale)));
  return found;
}

}  // namespace onnxscope
