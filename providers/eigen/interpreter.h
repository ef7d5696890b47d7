#pragma once

#include "providers/api/provider.h"
#include "providers/api/stopwatch.h"
#include "providers/eigen/expansions.h"

namespace onnxscope::eigen {

// Walks graphs and gives each node to what implements it. One is made for each run.
class Interpreter {
 public:
  // Gives the provider that runs the operators that have no kernel, or says why there is none.
  using Lender = FunctionRef<Result<Provider*>()>;

  Interpreter(Program& program, Expansions& expansions, Lender lender, uint32_t seed, bool profile)
      : user_(program), expansions_(expansions), lender_(lender), seed_(seed), profile_(profile) {}

  // Both throw a RunFailure.
  NamedData run(const NamedData& feeds);
  std::vector<Datum> runAlone(const Node& node, int64_t opset, std::span<const Datum> inputs);

  // Without the time of the nodes inside it.
  const std::map<NodeId, double>& seconds() const { return seconds_; }
  const std::map<NodeId, std::string>& borrowed() const { return borrowed_; }

 private:
  // Where a node runs: `caller` called the function that it is in, and supplies the attributes that it refers to.
  struct Scope {
    Program& program;
    const Node* caller = nullptr;
    const FunctionHeader* function = nullptr;
    int depth = 0;
  };

  std::vector<Datum> runGraph(Scope scope, GraphId id, std::vector<Datum> inputs);
  std::vector<Datum> runBoundGraph(const Scope& scope, const Graph& graph);
  void runStep(const Scope& scope, Step& step);
  std::vector<Datum> runNode(const Scope& scope, Step& step, int64_t opset, std::vector<Datum> inputs);
  std::vector<Datum> dispatch(const Scope& scope, const Node& node, Step& step, std::vector<Datum> inputs);
  std::vector<Datum> callFunction(const Scope& scope, const Node& node, GraphId function, std::vector<Datum> inputs);
  std::vector<Datum> runExpansion(const Scope& scope, Program& body, const Node& node, std::span<const Datum> inputs);
  std::vector<Datum> borrow(const Model& model, const Node& node, const Implementation& how,
                            std::span<const Datum> inputs);

  Program& user_;
  Expansions& expansions_;
  Lender lender_;
  uint32_t seed_;
  bool profile_;
  Stopwatch clock_;
  NodeId userNode_;          // The node of the user's model that is running.
  double timeAssigned_ = 0;  // The sum of `seconds_`.
  std::map<NodeId, double> seconds_;
  std::map<NodeId, std::string> borrowed_;
};

}  // namespace onnxscope::eigen
