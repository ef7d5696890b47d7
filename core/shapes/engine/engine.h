#pragma once

#include "core/base/limits.h"
#include "core/model/model.h"
#include "core/shapes/engine/data.h"
#include "core/shapes/engine/real.h"
#include "core/shapes/engine/symbol_table.h"
#include "core/symbolic/facts.h"

namespace onnxscope::shapes {

// Thrown by a rule whose node cannot run, and by one that cannot tell the shapes.
struct Failure {
  Demand demand;
  std::vector<Place> operands;
  std::string message;
  Caveat caveat = Caveat::None;
};

struct Undecided {
  std::string why;  // Reads after the node's name.
};

struct Visit {
  std::vector<Known> outputs;
  bool failed = false;  // It cannot run to its end.
};

// Walks the graphs and applies each node's rule. What rules have in common happens here: trails, reasons for what is
// unknown, and turning demands into requirements, conflicts and facts.
class Engine {
 public:
  Engine(const Model& model, const InferenceOptions& options, const Progress& progress);
  // Throws an Error if it is cancelled.
  ShapesPtr run();
  // Before run(): takes the requirements as facts from the start, and assumes nothing else.
  void assumeOnly(std::span<const Requirement> requirements);
  bool mayAssume() const { return mayAssume_; }

  const Model& model() const { return model_; }
  const Known& value(ValueId id) const;
  Facts& facts() { return scope_->facts; }
  Trails& trails() { return data_->trails; }
  SymbolTable& symbols() { return symbols_; }
  std::vector<Place> placesOf(Axes operands) const;
  // Whether input sizes alone decide that the current graph runs.
  bool runsBySizes() const { return scope_->sure; }

  // Records what the node needs, and from then on takes it as a fact. False when it cannot be met.
  bool demand(const Node& node, const Condition& condition, Demand kind, Axes operands);
  // Takes it as a fact, although the model may run without it: when `otherwise` holds, or always.
  void assume(const Condition& condition, const Condition& otherwise = {});

  // Infers a subgraph that runs when the condition holds. `given` may be assumed inside.
  Visit visit(GraphId graph, std::vector<Known> inputs, const Condition& when, const Condition& given = {});

  // Whether failsAfter() may be asked about a condition: it is one of input sizes, and there is effort left.
  bool mayLookAhead(const Condition& when) const;
  // Whether one of the next nodes is sure to fail if the current one gives these outputs, as it does when the condition
  // holds. What they require in that case is recorded.
  bool failsAfter(const Node& node, std::span<const Known> outputs, const Condition& when);

  // What was recorded since a mark can be taken back.
  struct Mark {
    size_t requirements, branchRequirements, conflicts, assumptions;
  };
  Mark mark() const;
  void rollBack(const Mark& mark);

  // values.cpp
  Known knownOf(const Tensor& tensor);
  Known knownOf(const Weight& weight);
  Real realOf(const Dim& element) const;
  Dim elementOf(const Real& real);

 private:
  // See Facts. Real models use a small part of this.
  static constexpr int64_t effortPerStage = 120'000;
  static constexpr int64_t effortPerNode = 10;
  // See repeat(). A node's operands and attributes come on top.
  static constexpr int64_t workPerNode = 24;
  static constexpr int64_t mostRepeatedWork = 48 * limits::expandedFunctionNodes;

  // See failsAfter(): how far it looks, how often within itself, and how many nodes it may infer in all.
  static constexpr size_t lookaheadReach = 1024;
  static constexpr int deepestLookahead = 3;
  static constexpr int64_t mostLookaheadNodes = 30'000;

  // One visit to a graph.
  struct Scope {
    Facts facts;
    Condition guard;      // When it runs, as far as input sizes tell.
    bool sure = true;     // It runs whenever the guard holds, whatever the data.
    bool reached = true;  // Otherwise it is inferred only to be shown.
    bool failed = false;
    std::unordered_set<Condition> demanded;
  };

  struct Assumption {
    Condition condition;
    Condition exception;        // When the model may run without it.
    size_t requirementsBefore;  // These do not rest on it.
  };

  struct Call {
    const Node* caller;
    GraphId function;
    bool isFirst;
  };

  std::vector<Known> inferGraph(const Graph& graph, std::vector<Known> inputs);
  void inferNodes(std::span<const NodeId> nodes);
  Scope scopeWhen(const Condition& when) const;
  void repeat(int64_t work);
  void inferNode(const Node& node);
  void inferRewritten(Node node, Inputs inputs);
  void inferOutputs(const Node& node, Inputs inputs);
  void applyRule(const Node& node, Inputs inputs, std::span<Known> outputs);
  void callFunction(const Node& node, GraphId function, Inputs inputs, std::span<Known> outputs);
  void showSubgraphs(const Node& node);
  Node withAttributesBound(const Node& node);
  void record(Requirement requirement);
  void recordFailure(const Node& node, Failure failure);
  int32_t addReason(const Node& node, std::string_view why);
  int32_t addReason(std::string reason);
  void define(ValueId id, Known known);

  // values.cpp
  bool holdsStoredData(ValueId id) const;
  void defineInputs();
  Known inputOf(const Value& input);
  Known storedOf(const Node& node, const DeclaredType& type);
  Dim storedAxis(const Node& node, const DeclaredDim& stored);

  // finish.cpp
  void dropAssumptionsThatAlwaysHold();
  void excuse(std::vector<Requirement>& requirements, const std::vector<Requirement>& recorded);
  void listAssumptions();
  void simplifyValues();
  void listSymbols();
  void finish();

  const Model& model_;
  const InferenceOptions& options_;
  const Progress& progress_;
  std::shared_ptr<Shapes::Data> data_;
  SymbolTable symbols_;
  std::vector<Real> reals_;                             // By Dim::fraction.
  std::map<std::string, Dim, std::less<>> namedSizes_;  // What names in stored shapes stand for.

  int64_t effort_ = 0;
  Scope top_{Facts(effort_)};
  Scope* scope_ = &top_;
  int nesting_ = 0;
  std::span<const NodeId> following_;  // The current node's successors in its graph's order.
  int lookaheadDepth_ = 0;
  int64_t lookaheadNodes_ = 0;
  int64_t nodesVisited_ = 0;
  bool isRepeating_ = false;
  bool mayAssume_ = true;
  int64_t repeatedWork_ = 0;
  bool lastDemandWasOfData_ = false;
  std::vector<Assumption> assumptions_;
  std::vector<Call> calls_;
  std::unordered_set<GraphId> visited_;
  std::unordered_map<ValueId, Known> atFirstCall_;
};

}  // namespace onnxscope::shapes
