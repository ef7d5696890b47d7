#include "core/diagnose/refusals/node_loader.h"

#include <algorithm>

#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/node_key.h"

namespace onnxscope {
namespace {

constexpr int mostRefusalsSought = 32;

std::string loneNodeName(size_t index) { return fmt::format("lone_node_{}_", index); }
std::string loneInputName(size_t index, size_t slot) { return fmt::format("lone_input_{}_{}_", index, slot); }
std::string loneOutputName(size_t index, size_t slot) { return fmt::format("lone_output_{}_{}_", index, slot); }

// False if the model imports another version of that domain already.
bool importFor(const LoneNode& lone, std::vector<Opset>& opsets) {
  const auto imported = std::ranges::find(opsets, lone.node.domain, &Opset::domain);
  if (imported != opsets.end()) return imported->version == lone.opset;
  opsets.push_back({lone.node.domain, lone.opset});
  return true;
}

void addLoneNode(const LoneNode& lone, size_t index, ModelEditor& editor) {
  const GraphId graph = editor.mainGraph().id;
  Node node{.name = loneNodeName(index),
            .opType = lone.node.opType,
            .domain = lone.node.domain,
            .attributes = lone.node.attributes};
  for (Attribute& attribute : node.attributes) {
    // The new model has no folder in which external data could be found.
    for (WeightPtr& weight : attribute.tensors) weight = weight->read().map(Weight::of).value_or(weight);
  }
  for (size_t slot = 0; slot < lone.inputs.size(); ++slot) {
    const bool isGiven = lone.inputs[slot].kind != ValueKind::Unknown;
    node.inputs.push_back(isGiven ? editor.addValue(graph, loneInputName(index, slot), lone.inputs[slot]) : ValueId{});
    if (isGiven) editor.mainGraph().inputs.push_back(node.inputs.back());
  }
  for (size_t slot = 0; slot < lone.node.outputs.size(); ++slot) {
    node.outputs.push_back(lone.node.outputs[slot] ? editor.addValue(graph, loneOutputName(index, slot)) : ValueId{});
    if (node.outputs.back()) editor.mainGraph().outputs.push_back(node.outputs.back());
  }
  editor.addNode(graph, std::move(node));
}

// The nodes side by side; null if they need different versions of one domain.
ModelPtr modelOfLoneNodes(const std::vector<const LoneNode*>& nodes) {
  // Every supported runtime reads this IR version, and none refuses newer operators or types because of it.
  static const ModelPtr empty = parseModelText(R"(<ir_version: 8, opset_import: ["": 13]> lone () => () {})").value();
  ModelEditor editor(empty);
  std::vector<Opset> opsets;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (!importFor(*nodes[index], opsets)) return nullptr;
    addLoneNode(*nodes[index], index, editor);
  }
  std::erase_if(opsets, [](const Opset& opset) { return opset.version <= 0; });
  if (!opsets.empty()) editor.header().opsets = std::move(opsets);
  return editor.finish();
}

void replaceEverywhere(std::string& text, const std::string& old, const std::string& with) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
}

}  // namespace

std::string LoneNode::keyOf(const Node& node, int64_t opset, std::span<const DeclaredType> inputs) {
  NodeKey key(node, opset);
  for (const DeclaredType& input : inputs) {
    key.add(static_cast<int64_t>(input.kind));
    key.add(static_cast<int64_t>(input.contained.empty() ? input.element : input.contained.front().element));
  }
  return key.take();
}

NodeLoader::Answer NodeLoader::refusalOf(const LoneNode& node, const Progress& progress) {
  return refusalsOf({&node, 1}, progress).map([](const auto& refusals) { return refusals.front(); });
}

Result<std::vector<std::optional<Refusal>>> NodeLoader::refusalsOf(std::span<const LoneNode> nodes,
                                                                   const Progress& progress) {
  std::vector<Question> questions;
  for (const LoneNode& lone : nodes) questions.push_back({&lone, LoneNode::keyOf(lone.node, lone.opset, lone.inputs)});
  std::vector<Question> open = questions;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(open, [&](const Question& each) { return each.key.empty() || answers_.contains(each.key); });
  }
  int refusalsLeft = mostRefusalsSought;
  if (const Result<> asked = ask(open, refusalsLeft, progress); !asked) return fail(asked.error());

  const std::lock_guard lock(mutex_);
  std::vector<std::optional<Refusal>> refusals;
  for (const Question& question : questions) {
    const auto answer = answers_.find(question.key);
    refusals.push_back(answer == answers_.end() ? std::nullopt : answer->second);
  }
  return refusals;
}

// Halves a refused set of nodes until each refusal is that of one.
Result<> NodeLoader::ask(std::span<const Question> questions, int& refusalsLeft, const Progress& progress) {
  if (questions.empty() || refusalsLeft == 0) return {};
  std::vector<const LoneNode*> nodes;
  for (const Question& question : questions) nodes.push_back(question.node);
  const ModelPtr model = modelOfLoneNodes(nodes);
  const Answer answer = model ? load_(model, Optimizer::Off, progress) : Refusal{};
  if (!answer) return fail(answer.error());
  if (*answer && questions.size() > 1) {
    const size_t half = questions.size() / 2;
    return ask(questions.first(half), refusalsLeft, progress).and_then([&] {
      return ask(questions.subspan(half), refusalsLeft, progress);
    });
  }
  if (*answer) --refusalsLeft;
  const std::lock_guard lock(mutex_);
  for (const Question& question : questions) answers_[question.key] = *answer;
  return {};
}

NodeLoader::Answer NodeLoader::refusalOf(const ModelPtr& whole, const Progress& progress) {
  {
    const std::lock_guard lock(mutex_);
    if (lastWhole_.lock() == whole) return refusalOfLastWhole_;
  }
  const Answer answer = load_(whole, Optimizer::AsChosen, progress);
  if (!answer) return answer;
  const std::lock_guard lock(mutex_);
  lastWhole_ = whole;
  refusalOfLastWhole_ = *answer;
  return answer;
}

std::string NodeLoader::withRealNames(std::string message, const Model& model, const Node& node) {
  replaceEverywhere(message, loneNodeName(0), model.displayName(node.id));
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (node.inputs[slot]) replaceEverywhere(message, loneInputName(0, slot), model.value(node.inputs[slot]).name);
  }
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (node.outputs[slot]) replaceEverywhere(message, loneOutputName(0, slot), model.value(node.outputs[slot]).name);
  }
  return message;
}

}  // namespace onnxscope
