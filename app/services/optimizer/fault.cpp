#include "app/services/optimizer/fault.h"

#include <algorithm>

#include "app/services/blame/reference.h"
#include "app/services/optimizer/rounding.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/model/editor.h"
#include "core/model/traversal.h"
#include "core/passes/repairs/barriers.h"
#include "core/passes/repairs/branches.h"
#include "core/shapes/infer.h"

namespace onnxscope::optimizer {
namespace {

constexpr const char* storedShapes = "value_info";
constexpr size_t mostBarriersTried = 4;
// More nodes than this are no single fusion, but a stretch whose layout was changed.
constexpr size_t longestFusion = 3;

std::vector<NodeId> withoutConstants(const Model& model, std::span<const NodeId> nodes) {
  return filtered(nodes, [&](NodeId id) { return !model.node(id).is("Constant"); });
}

// The model cut off after these nodes. Its outputs are their results that the model returns or a removed node read.
ModelPtr modelUpTo(const ModelPtr& model, std::span<const NodeId> nodes) {
  std::vector<ValueId> results;
  for (const NodeId id : nodes)
    std::ranges::copy_if(model->node(id).outputs, std::back_inserter(results),
                         [](ValueId output) { return bool(output); });
  const std::vector<bool> needed = nodesNeededFor(*model, results);
  std::erase_if(results, [&](ValueId id) {
    const auto uses = model->uses(id);
    return !model->isGraphOutput(id) &&
           std::ranges::all_of(uses, [&](Use use) { return bool(needed[use.node.index]); });
  });
  ModelEditor editor(model);
  for (const NodeId id : model->mainGraph().nodes)
    if (!needed[id.index]) editor.removeNode(id);
  editor.mainGraph().outputs = results;
  return editor.finish();
}

// The node that completes what the optimiser gets wrong: cut off before it, the model is right.
NodeId firstFaultyNode(const ModelPtr& model, std::span<const NodeId> nodes,
                       const std::function<bool(const ModelPtr&)>& showsFault) {
  if (nodes.empty()) return {};
  return *std::partition_point(nodes.begin(), nodes.end() - 1, [&](const NodeId& last) {
    return !showsFault(modelUpTo(model, {nodes.data(), &last + 1}));
  });
}

// The inputs of the node and of those before it, nearest first, and after its own inputs its first reader's.
std::vector<Use> edgesAround(const Model& model, NodeId node) {
  std::vector<Use> edges;
  const auto addInputsOf = [&](NodeId reader) {
    for (int slot = 0; slot < std::ssize(model.node(reader).inputs); ++slot) {
      const ValueId input = model.node(reader).inputs[slot];
      if (input && model.producer(input) && !model.constant(input)) edges.push_back({reader, slot});
    }
  };
  addInputsOf(node);
  const size_t own = edges.size();
  if (const ValueId output = model.node(node).output(0); output && !model.uses(output).empty())
    edges.push_back(model.uses(output).front());
  for (size_t i = 0; i < own; ++i) addInputsOf(model.producer(model.node(edges[i].node).input(edges[i].slot)));
  return edges;
}

// A fault that a pattern causes comes back wherever the pattern does, so the barrier goes between all such operators.
std::optional<Fix> barrierThatCures(const Experiment& experiment, const DiagnosedRun& run, NodeId node,
                                    const std::function<bool(const RunResult&)>& isRight) {
  const Model& model = *run.analysis->model;
  const auto operatorsAt = [&](Use use) {
    const NodeId producer = model.producer(model.node(use.node).input(use.slot));
    return std::pair(producer ? model.node(producer).opType : "", model.node(use.node).opType);
  };
  std::set<std::pair<std::string, std::string>> tried;
  for (const Use edge : edgesAround(model, node)) {
    const auto operators = operatorsAt(edge);
    if (tried.size() == mostBarriersTried || !tried.insert(operators).second) continue;
    std::vector<Use> alike;
    for (const ValueId id : model.allValues()) {
      const ValueShape& shape = run.analysis->symbolic->of(id);
      if (shape.kind != ValueKind::Tensor || !shape.shape || shape.shape->empty()) continue;
      std::ranges::copy_if(model.uses(id), std::back_inserter(alike),
                           [&](Use use) { return operatorsAt(use) == operators; });
    }
    if (alike.empty()) continue;
    experiment.report("Trying to keep the optimiser away from " + model.displayName(node));
    const std::string places = alike.size() == 1 ? "" : " at " + counted(std::ssize(alike), "place");
    Edit edit = insertBarriers(fmt::format("Keep {} and {} apart{}, with a Concat that changes nothing",
                                           operators.first, operators.second, places),
                               alike);
    const auto edited = edit.apply(run.analysis->model);
    if (!edited || !isRight(experiment.run(*edited, run.feeds.data, run.config))) continue;
    return Fix::guess(std::move(edit), fmt::format("your runtime optimises as {} {} does, on which it was tried",
                                                   run.analysis->runtime.name, run.analysis->runtime.version));
  }
  return {};
}

// Among nodes that run one after the other, or in the branch that an If among them takes.
NodeId wronglyComputedNode(const Experiment& experiment, const DiagnosedRun& run, const ModelPtr& model,
                           const std::vector<NodeId>& nodes) {
  const std::vector<NodeId> computing = withoutConstants(*model, nodes);
  NodeId found = nodes.back();
  // The last node of a short run is the one that was fused. A branch is searched however short it is.
  if (computing.size() > longestFusion || model != run.analysis->model) {
    const Rounding rounding(*model, *orThrow(inferShapes(*model, {}, experiment.quiet())), run.config);
    found = firstFaultyNode(model, computing, [&](const ModelPtr& part) {
      const RunResult plain = referenceRun(experiment, part, run.feeds.data, run.config).result;
      const RunResult optimized = experiment.run(part, run.feeds.data, run.config);
      return !optimized.failure && std::ranges::any_of(plain.outputs, [&](const auto& output) {
        return rounding.isExceeded(model->findValue(output.first), output.second, optimized.outputs.at(output.first),
                                   Rounding::wideMargin);
      });
    });
  }
  if (!found || !model->node(found).is("If")) return found;
  const Node& choice = model->node(found);
  const auto flag = Experiment::optional(
      experiment.step(model, run.feeds.data, run.config)->value(choice.input(0), experiment.quiet()));
  if (!flag || flag->tensor.count() != 1) return found;
  const bool condition = flag->tensor.integer(0) != 0;
  const auto inlined = inlineBranches("", {{found, condition}}).apply(model);
  if (!inlined) return found;
  const GraphId branch = choice.graphAttribute(condition ? "then_branch" : "else_branch");
  const std::vector<NodeId> inner =
      filtered(model->sortedNodes(branch), [&](NodeId id) { return (*inlined)->contains(id); });
  const NodeId inside = inner.empty() ? NodeId{} : wronglyComputedNode(experiment, run, *inlined, inner);
  return inside ? inside : found;
}

// Without VNNI, x86 processors add products of uint8 and int8 in 16 bits, which may saturate.
bool explainSaturation(const Experiment& experiment, const DiagnosedRun& run,
                       const std::function<bool(const RunResult&)>& isRight, Diagnostic& found) {
  const ModelPtr& model = run.analysis->model;
  ProviderConfig precise = run.config;
  precise.options["session.x64quantprecision"] = "1";
  if (!hasInt8Weights(*model) || !isRight(experiment.run(model, run.feeds.data, precise))) return false;
  found.details.emplace_back("on this processor, which lacks VNNI, sums of uint8 times int8 overflow in 16 bits");
  found.advice.insert(
      found.advice.begin(),
      {"quantise with reduce_range=True, or with uint8 weights",
       R"(or keep the fast kernels, with options.add_session_config_entry("session.x64quantprecision", "1"))"});
  return true;
}

}  // namespace

void addBlame(const Blame& blame, Diagnostic& found) {
  for (const std::string& pass : blame.passes) {
    found.causes.push_back(
        {.kind = Cause::Kind::Model,
         .name = pass,
         .message = fmt::format("its pass {} {}", pass, blame.fails ? "makes it fail" : "is at fault")});
  }
  if (blame.outcome == Blame::Outcome::Level)
    found.details.emplace_back("no single pass that can be turned off is at fault, but a lower level avoids it");
  if (!blame.untruths.empty()) {
    found.causes.push_back({.kind = Cause::Kind::Model,
                            .name = storedShapes,
                            .message = "the shapes that the file states misled it",
                            .details = shortened(blame.untruths, 3)});
  }
  for (const auto& [where, setting] : blame.settings()) {
    // The call is too long a word for a callout, and every other binding has the same entry.
    if (where == "C++" && !blame.passes.empty()) {
      found.advice.push_back(fmt::format(
          R"(in other languages, set the session's entry optimization.disable_specified_optimizers to "{}")",
          joined(blame.cured.disabledPasses, ";")));
    } else {
      found.advice.push_back(fmt::format("to avoid it in {}: {}", where, setting));
    }
  }
}

Passes blamedPasses(const Diagnostic& found) {
  Passes passes;
  for (const Cause& cause : found.causes) {
    if (found.code == codes::optimizerFault && cause.kind == Cause::Kind::Model && cause.name != storedShapes)
      passes.push_back(cause.name);
  }
  return passes;
}

std::optional<Diagnostic> explainFailure(Worker& worker, const DiagnosedRun& run, const Progress& progress) {
  const Experiment experiment(worker, progress);
  const ModelPtr& model = run.analysis->model;
  const RunFailure& failure = *run.result.failure;
  const std::string& runtime = run.analysis->runtime.name;
  const ReferenceRun reference = referenceRun(experiment, model, run.feeds.data, run.config);
  if (reference.result.failure || reference.config == run.config) return {};
  if (run.config.optimization == Optimization::None) {
    return Diagnostic{.code = codes::optimizerFault,
                      .message = runtime + " loads this model only with optimisation on",
                      .node = failure.node,
                      .advice = {"use at least the basic level: --optimize basic"}};
  }
  Diagnostic found{
      .code = codes::optimizerFault,
      .message = fmt::format("{}'s optimiser breaks the model, which runs {}", runtime, reference.setting()),
      .node = failure.node};
  const BlameRequest request{
      .model = model,
      .config = run.config,
      .feeds = run.feeds.data,
      .difference = [](const NamedData&) { return std::string(); },
      .listsAlternatives = false,
      .reference = reference,
      .loadFailure = failure.stage == RunFailure::Stage::Load ? run.result.failure : std::nullopt};
  const auto blame = Experiment::optional(blameOptimizer(worker, request, progress));
  if (blame && blame->found()) {
    addBlame(*blame, found);
  } else {
    found.advice.push_back(fmt::format("run it with --optimize {}", optimizationName(reference.config.optimization)));
  }
  if (!found.node) {
    experiment.report("Looking for the node at which the optimiser fails");
    found.node = firstFaultyNode(model, withoutConstants(*model, model->sortedNodes(model->mainGraph().id)),
                                 [&](const ModelPtr& part) {
                                   const RunResult result = experiment.run(part, run.feeds.data, run.config);
                                   return result.failure && result.failure->stage == failure.stage;
                                 });
  }
  if (!found.node) return found;
  if (const auto fix =
          barrierThatCures(experiment, run, found.node, [](const RunResult& result) { return !result.failure; }))
    found.fixes.push_back(*fix);
  return found;
}

Diagnostic explainWrongValues(Worker& worker, const DiagnosedRun& run, const Blame& blame,
                              const std::vector<NodeId>& nodes, const std::function<bool(const RunResult&)>& isRight,
                              const Progress& progress) {
  const Experiment experiment(worker, progress);
  const Model& model = *run.analysis->model;
  experiment.report("Looking for the node that the optimiser gets wrong");
  Diagnostic found{.code = codes::optimizerFault,
                   .message = fmt::format("{}'s optimiser changes what the model computes", run.analysis->runtime.name),
                   .node = wronglyComputedNode(experiment, run, run.analysis->model, nodes)};
  addBlame(blame, found);
  for (const ValueId input : model.node(found.node).inputs) {
    const NodeId before = input && !model.constant(input) ? model.producer(input) : NodeId{};
    if (std::ranges::count(nodes, before) == 0) continue;
    found.causes.push_back(
        nodeCause(model, before, fmt::format("it rewrites this node together with {}", nodeText(model, before))));
    break;
  }
  if (explainSaturation(experiment, run, isRight, found)) return found;
  if (const auto fix = barrierThatCures(experiment, run, found.node, isRight)) found.fixes.push_back(*fix);
  return found;
}

}  // namespace onnxscope::optimizer
