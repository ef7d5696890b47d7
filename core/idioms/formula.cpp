#include <algorithm>
#include <unordered_map>

#include "core/idioms/collector.h"
#include "core/idioms/formulas.h"
#include "core/rewrite/queries.h"

namespace onnxscope::idioms {
namespace {

// From the operator that gives a formula away to its last node.
constexpr int mostStepsToResult = 5;

struct Formula {
  IdiomKind kind;
  std::string_view title;
  rewrite::Pattern pattern;
};

// By a rare operator within them, so that few nodes are tried. Where one holds another, the larger comes first.
const std::unordered_map<std::string_view, std::vector<Formula>>& formulasByOperator() {
  using namespace rewrite::formulas;
  using enum IdiomKind;
  static const std::unordered_map<std::string_view, std::vector<Formula>> table{
      {"Erf", {{Activation, "GELU", Gelu().whole}, {Activation, "GELU", ErfcGelu().whole}}},
      {"Tanh", {{Activation, "GELU", TanhGelu().whole}, {Activation, "Gated Tanh", GatedTanh().whole}}},
      {"Sigmoid", {{Activation, "SiLU", Silu().whole}, {Activation, "QuickGELU", QuickGelu().whole}}},
      {"Softplus", {{Activation, "Mish", Mish().whole}}},
      {"HardSigmoid", {{Activation, "HardSwish", HardSwish().whole}}},
      {"Clip", {{Activation, "HardSwish", HardSwish().whole}, {Activation, "HardSigmoid", HardSigmoid().whole}}},
      {"Sqrt",
       {{Normalization, "LayerNorm", LayerNormalization().whole},
        {Normalization, "RMSNorm", RmsNormalization().whole}}},
      {"ReduceL2", {{Normalization, "L2 norm", L2Normalization().whole}}},
      {"InstanceNormalization", {{Normalization, "GroupNorm", GroupNormalization().whole}}},
      {"Neg", {{IdiomKind::RotaryEmbedding, "Rotary embedding", rewrite::formulas::RotaryEmbedding().whole}}},
      {"Sub",
       {{IdiomKind::RotaryEmbedding, "Rotary embedding", ComplexRotaryEmbedding().whole},
        {Normalization, "LayerNorm", KerasLayerNormalization().whole}}},
  };
  return table;
}

void appendScaleAndBias(const Collector& collector, Draft& draft) {
  for (const std::string_view step : {"Mul", "Add"}) {
    const Node* next = collector.freeAfter(*draft.last);
    if (!next || !next->is(step)) continue;
    if (collector.graph.isConstant(next->input(0)) || collector.graph.isConstant(next->input(1))) draft.append(*next);
  }
}

// A norm over the channels stands between a Transpose and its opposite.
void addTransposes(const Collector& collector, Draft& draft) {
  const Node* back = collector.freeAfter(*draft.last);
  const Node* forth = collector.graph.before(collector.model.node(std::ranges::min(draft.nodes)), 0);
  if (!back || !forth || !back->is("Transpose") || !forth->is("Transpose") || !collector.isFree(*forth)) return;
  if (!rewrite::undoesTranspose(*back, *forth)) return;
  draft.nodes.push_back(forth->id);
  draft.append(*back);
}

// The gate of a feed-forward block: an activation of one product, times another product.
void appendGate(const Collector& collector, Draft& draft) {
  const Node* gate = collector.freeAfter(*draft.last);
  if (!gate || !gate->is("Mul") || (draft.title != "SiLU" && draft.title != "GELU")) return;
  const Node* other = collector.graph.before(*gate, collector.graph.before(*gate, 0) == draft.last ? 1 : 0);
  if (!other || !other->opType.starts_with("MatMul")) return;
  draft.title = draft.title == "SiLU" ? "SwiGLU" : "GeGLU";
  draft.main = gate;
  draft.append(*gate);
}

// A norm takes all its means over the same axes, and never over the batch. Otherwise a card would hide the fault.
bool takesMeansAsNorm(const Collector& collector, const std::vector<NodeId>& nodes) {
  std::optional<std::vector<Dim>> earlier;
  for (const NodeId id : nodes) {
    const Node& node = collector.model.node(id);
    if (!node.is("ReduceMean") || !node.input(0) || !node.output(0)) continue;
    const auto& input = collector.graph.shapeOf(node.input(0)).shape;
    const auto& mean = collector.graph.shapeOf(node.output(0)).shape;
    if (!input || !mean || input->size() != mean->size()) continue;
    if (mean->size() > 1 && mean->front().expr != input->front().expr) return false;
    const auto isReduced = [](const Dim& size) { return size.expr.constant() == 1; };
    if (earlier && !std::ranges::equal(*earlier, *mean, {}, isReduced, isReduced)) return false;
    earlier = mean;
  }
  return true;
}

// Where the larger form cannot stand alone, the smaller one may.
bool addLargest(Collector& collector, Draft draft) {
  if (draft.kind == IdiomKind::Normalization) appendScaleAndBias(collector, draft);
  Draft larger = draft;
  if (draft.kind == IdiomKind::Normalization) addTransposes(collector, larger);
  if (draft.kind == IdiomKind::Activation) appendGate(collector, larger);
  return collector.add(std::move(larger)) || collector.add(std::move(draft));
}

}  // namespace

void findFormula(Collector& collector, const Node& node) {
  const auto formulas = formulasByOperator().find(node.opType);
  if (formulas == formulasByOperator().end()) return;
  std::vector<const Node*> chain;
  for (const Node* next = collector.freeAfter(node); next && std::ssize(chain) < mostStepsToResult;
       next = collector.freeAfter(*next)) {
    chain.push_back(next);
  }
  for (const Formula& formula : formulas->second) {
    for (const Node* last : chain) {
      std::optional<rewrite::Match> found = rewrite::match(formula.pattern, collector.graph, *last);
      if (!found || std::ranges::count(found->nodes, node.id) == 0) continue;
      if (!takesMeansAsNorm(collector, found->nodes)) continue;
      Draft draft{formula.kind, std::string(formula.title), last, last, std::move(found->nodes)};
      if (addLargest(collector, std::move(draft))) return;
    }
  }
}

}  // namespace onnxscope::idioms
