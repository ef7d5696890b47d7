#include "core/model/error_location.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/base/replace_all.h"
#include "core/model/model.h"
#include "core/model/node_finder.h"

// A message is searched for the phrases in which runtimes are known to quote a name, and failing that for any word that
// can only be a name from the model.
namespace onnxscope {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t longestName = 1024;
constexpr size_t mostMentions = 200;

enum class Names { Node, NodeOrOutput, NodeNumber, Kernel, Output, Operand, Tensor, Operator };

// A name stands between `before` and one of the characters in `after`.
struct Phrase {
  std::string_view before;
  std::string_view after;
  Names names;
};

constexpr Phrase phrases[] = {
    // ONNX Runtime, with any execution provider, and the onnx library.
    {"Name:'", "'", Names::Node},
    {"Name: '", "'", Names::Node},
    {"Node (", ")", Names::Node},
    {"Node(", ")", Names::Node},
    {"node (", ")", Names::Node},
    {"Node:", " ", Names::Node},
    {"In Node, (\"", "\"", Names::Node},
    {"node name (", ")", Names::Node},
    {"node name: ", ") ", Names::Node},
    {"Bad node spec for node. Name: ", " ", Names::Node},
    {"(node:'", "'", Names::Node},
    {"for node: ", " ", Names::Node},
    {"implementation for the node ", ":", Names::Node},
    {"Node input '", "'", Names::Operand},
    {"however input '", "'", Names::Operand},
    {"definition of name (", ")", Names::Output},
    {"definition-site for (", ")", Names::Output},
    {"output arg (", ")", Names::Output},
    {"Graph output (", ")", Names::Tensor},
    {"for input: ", " ", Names::Tensor},
    {"for output: ", " ", Names::Tensor},
    {"Missing Input: ", " ", Names::Tensor},
    {"Required inputs (['", "'", Names::Tensor},
    {"input '", "'", Names::Tensor},
    {"for output ", " ", Names::Tensor},
    {"info for output. '", "'", Names::Tensor},
    {"Deserialize tensor ", " ", Names::Tensor},
    {"Fatal error: ", "( ", Names::Operator},
    {"No Op registered for ", " ", Names::Operator},
    // In a browser.
    {"Kernel \"[", "\"", Names::Kernel},
    {"cannot resolve operator '", "'", Names::Operator},
    // Triton.
    {"tensor '", "'", Names::Tensor},
    {"output '", "'", Names::Tensor},
    {"for I/O '", "'", Names::Tensor},
    // OpenCV.
    {"onnx_node!", ")\" ", Names::Node},
    {"Unsupported operations: ", " ", Names::Operator},
    // OpenVINO, which names a node after its output if that is the graph's.
    {"with name '", "'", Names::NodeOrOutput},
    {"friendly_name '", "'", Names::NodeOrOutput},
    {"Operation name: ", " ", Names::NodeOrOutput},
    {"): ", ">", Names::NodeOrOutput},
    {"isn't found for node \"", "\"", Names::Operand},
    {"found for operations: ", ", ", Names::Operator},
    // TensorRT.
    {"with name: ", " ", Names::Node},
    {" -> \"", "\"", Names::Output},
    {"ForeignNode[", ".]", Names::NodeOrOutput},
    {"TensorRT input: ", " ", Names::Tensor},
    {"input shape for ", " .", Names::Tensor},
    {"Failed to import initializer: ", " ", Names::Operand},
    {"Quantized constant (", ")", Names::Operand},
    {"Invalid Node - ", " ", Names::Node},
    {"Layer ", ":", Names::Node},
    {"Internal Error (", ":", Names::Node},
    {"In node ", " ", Names::NodeNumber},
    {"registered for op: ", ". ", Names::Operator},
    {"could not find plugin: ", " ", Names::Operator},
    {"Cannot find plugin: ", ", ", Names::Operator},
};

struct Mention {
  size_t at = 0;  // Of the name.
  const Phrase* phrase = nullptr;
};

// A line break, with its indentation, becomes `lineBreak`.
std::string cleaned(std::string_view message, std::string_view lineBreak) {
  const std::string text = unescapedMessage(message);
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\n') {
      result += text[i];
      continue;
    }
    result += lineBreak;
    while (i + 1 < text.size() && (text[i + 1] == ' ' || text[i + 1] == '\t')) ++i;
  }
  return result + ' ';
}

std::vector<Mention> mentionsIn(std::string_view text) {
  std::vector<Mention> mentions;
  for (const Phrase& phrase : phrases) {
    size_t count = 0;
    for (size_t at = text.find(phrase.before); at != npos && count++ < mostMentions;
         at = text.find(phrase.before, at + 1)) {
      mentions.push_back({at + phrase.before.size(), &phrase});
    }
  }
  std::ranges::stable_sort(mentions, {}, &Mention::at);
  return mentions;
}

// The operator in "while running Add node. Name:'", or in "Could not find an implementation for Add(14) node with".
std::string_view operatorBefore(std::string_view text, size_t at) {
  constexpr size_t reach = 160;
  text = text.substr(at - std::min(at, reach), std::min(at, reach));
  for (const std::string_view lead : {"while running ", "implementation for "}) {
    const size_t start = text.rfind(lead);
    if (start == npos) continue;
    text.remove_prefix(start + lead.size());
    return text.substr(0, std::min(text.find_first_of(" ("), text.find("node")));
  }
  return {};
}

std::string asIdentifier(std::string_view name) {
  std::string identifier(name);
  std::ranges::replace_if(identifier, [](unsigned char c) { return !std::isalnum(c); }, '_');
  return identifier;
}

class Locator {
 public:
  explicit Locator(const Model& model) : model_(model), finder_(model) {}

  ErrorLocation fromPhrases(std::string_view text) const {
    ErrorLocation found;
    for (const Mention& mention : mentionsIn(text)) {
      const ErrorLocation next = resolve(text, mention, found.node);
      if (!found.value) found.value = next.value;
      // Nested graphs are reported from the outside in; any other later mention is a repetition or a consequence.
      const bool better = !found.node || isInside(next.node, found.node) || (next.exact && !found.exact);
      if (!next.node || !better) continue;
      found.node = next.node;
      found.exact = next.exact;
    }
    return found;
  }

  ErrorLocation fromWords(std::string_view text) const {
    const std::vector<std::string_view> words = nameLikeWords(text);
    for (const std::string_view word : words) {
      // TensorRT makes the layer /If_OutputLayer of the node /If.
      const std::string_view stem = word.ends_with("Layer") ? word.substr(0, word.rfind('_')) : word;
      for (const std::string_view name : {word, stem})
        if (const NodeId node = finder_.named(name)) return {.node = node, .exact = true};
    }
    for (const std::string_view word : words) {
      if (const ValueId value = model_.findValue(word)) return {model_.producer(value), value};
    }
    return fromIdentifiers(words);
  }

 private:
  static std::vector<std::string_view> nameLikeWords(std::string_view text) {
    constexpr std::string_view separators = " \t'\"`()[]{}<>,;=";
    std::vector<std::string_view> words;
    for (size_t start = text.find_first_not_of(separators); start != npos;) {
      const size_t end = text.find_first_of(separators, start);
      std::string_view word = text.substr(start, end - start);
      word = word.substr(0, word.find_last_not_of(".:") + 1);
      const bool quoted = start > 0 && std::string_view("'\"`").find(text[start - 1]) != npos;
      const bool unlikeProse = word.find_first_of("/_#0123456789") != npos;
      if ((quoted || unlikeProse) && word.find_first_not_of("0123456789.-") != npos) words.push_back(word);
      start = text.find_first_not_of(separators, end);
    }
    return words;
  }

  // Core ML and others turn /layer.0/Add into _layer_0_Add.
  ErrorLocation fromIdentifiers(const std::vector<std::string_view>& words) const {
    std::unordered_map<std::string, NodeId> nodes;
    for (const NodeId id : model_.allNodes()) nodes.emplace(asIdentifier(model_.node(id).name), id);
    for (const ValueId id : model_.allValues()) nodes.emplace(asIdentifier(model_.value(id).name), model_.producer(id));
    for (const std::string_view word : words) {
      const auto entry = nodes.find(std::string(word));
      if (entry != nodes.end() && entry->second) return {.node = entry->second};
    }
    return {};
  }

  bool isInside(NodeId inner, NodeId outer) const {
    while (inner) {
      const Graph& graph = model_.graph(model_.node(inner).graph);
      if (graph.owner == outer || (graph.function && model_.functionOf(model_.node(outer)) == graph.id)) return true;
      inner = graph.owner;
    }
    return false;
  }

  // A name may hold the character that ends it, so the longest reading that the model knows wins.
  std::string_view nameAt(std::string_view text, const Mention& mention) const {
    const std::string_view rest = text.substr(mention.at, longestName);
    const std::string_view after = mention.phrase->after;
    const size_t first = rest.find_first_of(after);
    if (first == npos) return {};
    std::string_view name = rest.substr(0, first);
    for (size_t end = rest.find_first_of(after, first + 1); end != npos; end = rest.find_first_of(after, end + 1)) {
      const std::string_view longer = rest.substr(0, end);
      if (model_.findValue(longer) || (!longer.starts_with('#') && finder_.named(longer))) name = longer;
    }
    return name;
  }

  ErrorLocation resolve(std::string_view text, const Mention& mention, NodeId around) const {
    const std::string_view name = nameAt(text, mention);
    const ValueId value = model_.findValue(name);
    switch (mention.phrase->names) {
      case Names::Node: {
        const std::string_view opType = operatorBefore(text, mention.at);
        return name.empty() ? onlyUnnamed(opType) : finder_.find(name, opType, around);
      }
      case Names::NodeOrOutput:
        if (value && !finder_.named(name)) return {model_.producer(value), value, bool(model_.producer(value))};
        return finder_.find(name, {}, around);
      // It also counts within subgraphs, so it is only the last resort.
      case Names::NodeNumber: return {.node = numbered(name)};
      case Names::Kernel: {
        const size_t end = name.find("] ");
        return end == npos ? ErrorLocation{} : finder_.find(name.substr(end + 2), name.substr(0, end), around);
      }
      case Names::Output: return value ? ErrorLocation{model_.producer(value), value, true} : ErrorLocation{};
      case Names::Operand:
        if (!value || model_.uses(value).empty()) return {.value = value};
        return {model_.uses(value).front().node, value, true};
      case Names::Tensor: return {.value = value};
      case Names::Operator: return firstOfOperator(name);
    }
    return {};
  }

  NodeId numbered(std::string_view number) const {
    const std::vector<NodeId>& nodes = model_.mainGraph().nodes;
    size_t index = nodes.size();
    std::from_chars(number.data(), number.data() + number.size(), index);
    return index < nodes.size() ? nodes[index] : NodeId{};
  }

  ErrorLocation onlyUnnamed(std::string_view opType) const {
    NodeId only;
    for (const NodeId id : model_.allNodes()) {
      const Node& node = model_.node(id);
      if (!node.name.empty() || node.opType != opType) continue;
      if (only) return {};
      only = id;
    }
    return {.node = only, .exact = bool(only)};
  }

  // An operator that the runtime lacks: "com.example:Foo", "com.example.Foo" or "Foo-17".
  ErrorLocation firstOfOperator(std::string_view name) const {
    name.remove_prefix(name.find_last_of(":.") + 1);
    name = name.substr(0, name.find('-'));
    for (const NodeId id : model_.allNodes()) {
      if (model_.node(id).opType == name) return {.node = id, .exact = true};
    }
    return {};
  }

  const Model& model_;
  NodeFinder finder_;
};

}  // namespace

std::string unescapedMessage(std::string_view message) {
  constexpr std::pair<std::string_view, std::string_view> escapes[] = {
      {"\\n", "\n"}, {"\\'", "'"}, {"\\\"", "\""}, {"\\/", "/"},  {"‘", "'"},       {"’", "'"},
      {"“", "\""},   {"”", "\""},  {"&#39;", "'"}, {"&gt;", ">"}, {"&quot;", "\""}, {"\r", ""}};
  std::string text(message);
  for (const auto& [from, to] : escapes) replaceAll(text, from, to);
  return text;
}

ErrorLocation locateError(const Model& model, std::string_view message) {
  const Locator locator(model);
  const std::string spaced = cleaned(message, " ");
  ErrorLocation found = locator.fromPhrases(spaced);
  // A terminal may have wrapped the line in the middle of a name.
  const ErrorLocation unwrapped = locator.fromPhrases(cleaned(message, ""));
  if (unwrapped.node && (!found.node || (unwrapped.exact && !found.exact))) found = unwrapped;
  if (!found.node && !found.value) found = locator.fromWords(spaced);
  found.exact = found.exact && found.node;
  return found;
}

}  // namespace onnxscope
