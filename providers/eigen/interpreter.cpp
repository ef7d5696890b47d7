#include "providers/eigen/interpreter.h"

#include <algorithm>

#include "providers/api/references.h"
#include "providers/eigen/contract.h"
#include "providers/eigen/kernels/registry.h"

namespace onnxscope::eigen {
namespace {

// Subgraphs and function calls nest on the stack.
constexpr int deepestNesting = 256;

// What no feed would change is a failure to load.
struct BrokenModel : Rejection {};

std::string labelOf(const Node& node) {
  return node.name.empty() ? node.opType : fmt::format("{} \"{}\"", node.opType, node.name);
}

RunFailure failureAt(const Node& node, const std::string& why, RunFailure::Stage stage, ValueId value = {}) {
  return {stage, fmt::format("{}: {}", labelOf(node), why), node.id, value, true};
}

Implementation implementationOf(const Model& model, const Node& node, int64_t opset) {
  Implementation how{opset, findSchema(node.domain, node.opType, opset)};
  if (node.domain.empty()) how.kernel = how.schema ? findKernel(node.opType) : findRetiredKernel(node.opType);
  if (!how.kernel) how.function = model.functionOf(node);
  if (how.function) how.schema = nullptr;
  try {
    require(!how.kernel || !node.outputs.empty(), "the node has no outputs");
    if (how.kernel && how.schema)
      require(!how.schema->deprecated, "the operator was removed in opset {}", how.schema->sinceVersion);
    if (how.schema) checkSlotsAndAttributes(node, *how.schema, opset);
  } catch (const Rejection& rejection) {
    throw BrokenModel{rejection};
  }
  return how;
}

std::string whyUnimplemented(const Node& node, const Implementation& how) {
  const std::string domain = node.domain.empty() ? "ai.onnx" : node.domain;
  if (how.opset == 0) return fmt::format("the model imports no opset of {}", domain);
  if (how.schema) return "the eigen provider lacks this operator";
  return fmt::format("ONNX defines no such operator in opset {} of {}, and the model has no function of that name",
                     how.opset, domain);
}

}  // namespace

NamedData Interpreter::run(const NamedData& feeds) {
  const Model& model = user_.model();
  const Graph& graph = model.mainGraph();
  for (const auto& [id, weight] : user_.plan(graph.id).weights) user_.value(id) = weight;
  for (const ValueId input : graph.inputs) {
    const auto feed = feeds.find(model.value(input).name);
    if (feed != feeds.end()) user_.value(input) = feed->second;
    if (!user_.value(input)) user_.value(input).emplace();
  }
  std::vector<Datum> results = runBoundGraph({user_}, graph);
  NamedData outputs;
  for (size_t i = 0; i < results.size(); ++i) outputs[model.value(graph.outputs[i]).name] = std::move(results[i]);
  return outputs;
}

std::vector<Datum> Interpreter::runAlone(const Node& node, int64_t opset, std::span<const Datum> inputs) {
  Step step{&node};
  if (!node.subgraphs().empty())
    throw failureAt(node, "a node with a subgraph cannot run alone", RunFailure::Stage::Run);
  std::vector<Datum> slots(inputs.begin(), inputs.end());
  slots.resize(node.inputs.size());
  return runNode({user_}, step, opset, std::move(slots));
}

std::vector<Datum> Interpreter::runGraph(Scope scope, GraphId id, std::vector<Datum> inputs) {
  require(++scope.depth <= deepestNesting, "functions and subgraphs are nested more than {} deep", deepestNesting);
  const Graph& graph = scope.program.model().graph(id);
  Plan& plan = scope.program.plan(id);
  if (std::exchange(plan.running, true)) throw BrokenModel{{"the function calls itself, which ONNX forbids"}};
  for (const ValueId input : graph.inputs) scope.program.value(input).emplace();
  for (const auto& [weightId, weight] : plan.weights) scope.program.value(weightId) = weight;
  for (size_t i = 0; i < inputs.size(); ++i) scope.program.value(graph.inputs[i]) = std::move(inputs[i]);
  std::vector<Datum> outputs = runBoundGraph(scope, graph);
  plan.running = false;
  return outputs;
}

std::vector<Datum> Interpreter::runBoundGraph(const Scope& scope, const Graph& graph) {
  const Model& model = scope.program.model();
  for (Step& step : scope.program.plan(graph.id).steps) runStep(scope, step);
  std::vector<Datum> outputs;
  for (const ValueId id : graph.outputs) {
    std::optional<Datum>& value = scope.program.value(id);
    if (!value) {
      throw RunFailure{.stage = RunFailure::Stage::Load,
                       .message = fmt::format("Nothing computes the output \"{}\"", model.value(id).name),
                       .value = id};
    }
    // A sequence that a loop carries would otherwise be copied in every iteration.
    const bool sole =
        !value->items.empty() && model.value(id).graph == graph.id && std::ranges::count(graph.outputs, id) == 1;
    outputs.push_back(sole ? std::move(*value) : *value);
  }
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const ValueId id : *ids) {
      if (model.value(id).graph == graph.id) scope.program.value(id).reset();
    }
  }
  return outputs;
}

void Interpreter::runStep(const Scope& scope, Step& step) {
  Program& program = scope.program;
  const Node& node = *step.node;
  const bool isUsers = &program == &user_;
  const double start = profile_ && isUsers ? clock_.seconds() - timeAssigned_ : 0;
  std::vector<Datum> inputs(node.inputs.size());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const ValueId id = node.inputs[slot];
    if (!id) continue;
    std::optional<Datum>& value = program.value(id);
    if (!value) {
      const char* why = program.model().isDangling(id) ? "nothing defines" : "is part of a cycle";
      throw failureAt(node, fmt::format("it reads \"{}\", which {}", program.model().value(id).name, why),
                      RunFailure::Stage::Load, id);
    }
    inputs[slot] = step.takesInput[slot] ? std::move(*value) : *value;
  }
  if (isUsers) userNode_ = node.id;
  std::vector<Datum> outputs = runNode(scope, step, program.model().opsetOf(node), std::move(inputs));
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    if (node.outputs[slot]) program.value(node.outputs[slot]) = std::move(outputs[slot]);
  }
  for (const ValueId id : step.released) program.value(id).reset();
  if (profile_ && isUsers) {
    const double own = clock_.seconds() - timeAssigned_ - start;
    seconds_[node.id] += own;
    timeAssigned_ += own;
  }
}

std::vector<Datum> Interpreter::runNode(const Scope& scope, Step& step, int64_t opset, std::vector<Datum> inputs) {
  if (step.constant) return {*step.constant};
  const Node bound = step.hasReferences ? withReferencesBound(*step.node, scope.caller, scope.function) : Node{};
  const Node& node = step.hasReferences ? bound : *step.node;
  try {
    if (!step.implementation || step.hasReferences)
      step.implementation = implementationOf(scope.program.model(), node, opset);
    std::vector<Datum> outputs = dispatch(scope, node, step, std::move(inputs));
    outputs.resize(node.outputs.size());
    if (step.implementation->kernel && node.is("Constant") && !step.hasReferences) step.constant = outputs.front();
    return outputs;
  } catch (const BrokenModel& broken) {
    throw failureAt(node, broken.message, RunFailure::Stage::Load);
  } catch (const Rejection& rejection) {
    throw failureAt(node, rejection.message, RunFailure::Stage::Run);
  } catch (const std::bad_alloc&) {
    throw failureAt(node, "there is not enough memory", RunFailure::Stage::Run);
  } catch (const std::exception& exception) {
    throw failureAt(node, exception.what(), RunFailure::Stage::Run);
  }
}

std::vector<Datum> Interpreter::dispatch(const Scope& scope, const Node& node, Step& step, std::vector<Datum> inputs) {
  const Implementation& how = *step.implementation;
  const Model& model = scope.program.model();
  if (how.schema) checkInputTypes(*how.schema, inputs);
  if (how.kernel) {
    const auto runSubgraph = [&](GraphId id, std::vector<Datum> values) {
      return runGraph(scope, id, std::move(values));
    };
    Call call{model,
              node,
              how.opset,
              how.schema,
              std::move(inputs),
              std::vector<Datum>(node.outputs.size()),
              runSubgraph,
              seed_ + static_cast<uint32_t>(node.id.index),
              step.visits++};
    how.kernel(call);
    return std::move(call.outputs);
  }
  if (how.function) return callFunction(scope, node, how.function, std::move(inputs));
  if (how.schema && how.schema->hasFunctionBody && node.subgraphs().empty()) {
    return runExpansion(scope, *orReject(expansions_.programFor(node, how.opset, inputs)), node, inputs);
  }
  return borrow(model, node, how, inputs);
}

std::vector<Datum> Interpreter::callFunction(const Scope& scope, const Node& node, GraphId function,
                                             std::vector<Datum> inputs) {
  const Graph& body = scope.program.model().graph(function);
  require(inputs.size() <= body.inputs.size() && node.outputs.size() <= body.outputs.size(),
          "the node has {} inputs and {} outputs, but the function has {} and {}", inputs.size(), node.outputs.size(),
          body.inputs.size(), body.outputs.size());
  try {
    return runGraph({scope.program, &node, &*body.function, scope.depth}, function, std::move(inputs));
  } catch (RunFailure& failure) {
    // The outermost few calls say enough.
    if (scope.depth < 4) failure.message += fmt::format(" (called from {})", labelOf(node));
    throw;
  }
}

std::vector<Datum> Interpreter::runExpansion(const Scope& scope, Program& body, const Node& node,
                                             std::span<const Datum> inputs) {
  std::vector<Datum> given;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (node.inputs[slot]) given.push_back(inputs[slot]);
  }
  std::vector<Datum> results;
  try {
    results = runGraph({body, nullptr, nullptr, scope.depth}, body.model().mainGraph().id, std::move(given));
  } catch (const RunFailure& failure) {
    body.reset();
    std::string summary;
    for (const Datum& input : inputs) summary += (summary.empty() ? "" : ", ") + datumText(input);
    reject("its inputs ({}) fail in the standard's definition of the operator, at {}", summary, failure.message);
  }
  std::vector<Datum> outputs(node.outputs.size());
  for (size_t slot = 0, next = 0; slot < outputs.size(); ++slot) {
    if (node.outputs[slot]) outputs[slot] = std::move(results.at(next++));
  }
  return outputs;
}

std::vector<Datum> Interpreter::borrow(const Model& model, const Node& node, const Implementation& how,
                                       std::span<const Datum> inputs) {
  const Result<Provider*> lender =
      node.subgraphs().empty() ? lender_() : fail("a node with a subgraph cannot be borrowed");
  if (!lender) throw BrokenModel{{fmt::format("{}; {}", whyUnimplemented(node, how), lender.error().message)}};
  const std::string name = (*lender)->info().traits.name;
  Result<std::vector<Datum>> outputs = (*lender)->runNode(model, node, how.opset, inputs);
  if (!outputs) reject("{}, and {} said: {}", whyUnimplemented(node, how), name, outputs.error().message);
  borrowed_[userNode_] = name;
  return std::move(*outputs);
}

}  // namespace onnxscope::eigen
