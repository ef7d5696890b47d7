#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/model.h"

namespace onnxscope {

// A node on its own, with no more of its inputs than their types.
struct LoneNode {
  Node node;
  int64_t opset = 0;                 // 0 if its domain is not imported.
  std::vector<DeclaredType> inputs;  // One for each slot.

  // Equal for nodes that load alike; empty for one that cannot be compared.
  static std::string keyOf(const Node& node, int64_t opset, std::span<const DeclaredType> inputs);
};

// Why a runtime does not load a model.
struct Refusal {
  enum class Kind { UnknownOperator, NoKernel, Other };

  Kind kind = Kind::Other;
  std::string message;  // The runtime's own words.
};

// Asks a runtime whether it loads nodes, and remembers the answers. Safe to share between threads.
// A runtime that cannot be asked refuses nothing, and a call fails only when it is cancelled.
class NodeLoader {
 public:
  using Answer = Result<std::optional<Refusal>>;
  // How the runtime's optimiser is set. It may remove a node that the runtime lacks.
  enum class Optimizer { Off, AsChosen };
  using Load = std::function<Answer(const ModelPtr&, Optimizer, const Progress&)>;

  explicit NodeLoader(Load load) : load_(std::move(load)) {}

  Answer refusalOf(const LoneNode& node, const Progress& progress);
  // The same for many nodes, in one load if none is refused. It stops looking after a few dozen refusals.
  Result<std::vector<std::optional<Refusal>>> refusalsOf(std::span<const LoneNode> nodes, const Progress& progress);
  Answer refusalOf(const ModelPtr& whole, const Progress& progress);

  // A refusal's message, with the names that the node and its inputs have in the model.
  static std::string withRealNames(std::string message, const Model& model, const Node& node);

 private:
  struct Question {
    const LoneNode* node;
    std::string key;
  };

  Result<> ask(std::span<const Question> questions, int& refusalsLeft, const Progress& progress);

  Load load_;
  std::mutex mutex_;  // Guards what follows, and is never held while the runtime works.
  std::unordered_map<std::string, std::optional<Refusal>> answers_;
  std::weak_ptr<const Model> lastWhole_;
  std::optional<Refusal> refusalOfLastWhole_;
};

}  // namespace onnxscope
