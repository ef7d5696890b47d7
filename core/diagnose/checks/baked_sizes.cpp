#include "core/passes/repairs/baked_sizes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/objections.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

SymbolSet inputSymbols(const Shapes& shapes) {
  SymbolSet all;
  for (const Symbol& symbol : shapes.symbols()) {
    if (!symbol.axes.empty()) all.insert(symbol.identifier);
  }
  return all;
}

// Where inference loses the rank, requirements say nothing; a model that works on one row may still be traced on it.
SymbolSet batchThatWorksAlone(const Examination& exam) {
  if (!exam.concrete || exam.openConflicts().empty()) return {};
  const auto symbols = exam.symbolic.symbols();
  const auto batch =
      std::ranges::find_if(symbols, [](const Symbol& s) { return !s.axes.empty() && s.axes.front().index == 0; });
  if (batch == symbols.end()) return {};
  InferenceOptions oneRow = feedFacts(exam.model, {}, exam.feedShapes);
  for (const Place axis : batch->axes) {
    const auto fact = oneRow.inputs.find(axis.value);
    if (fact == oneRow.inputs.end() || axis.index >= std::ssize(fact->second.dims)) return {};
    if (fact->second.dims[axis.index] != exam.feedShapes.sizes.at(batch->identifier)) return {};
    fact->second.dims[axis.index] = 1;
  }
  return exam.infer(exam.model, oneRow)->conflicts().empty() ? SymbolSet{batch->identifier} : SymbolSet{};
}

std::optional<Tracing> findTracing(const Examination& exam) {
  const SymbolSet all = inputSymbols(exam.symbolic);
  if (all.empty()) return {};
  auto working = chooseSizes(exam.symbolic);
  if (!working) working = tracedSizes(exam.model, exam.symbolic, all);
  if (!working) return {};
  SymbolSet suspects = suspectSymbols(exam.model, exam.symbolic, *working);
  if (suspects.empty()) suspects = batchThatWorksAlone(exam);
  if (suspects.empty()) return {};
  const auto traced = tracedSizes(exam.model, exam.symbolic, suspects);
  return traced ? std::optional(Tracing{*traced, suspects}) : std::nullopt;
}

// A folding Reshape runs on any batch, and takes the rows into another axis.
bool folds(const Examination& exam, const BakedSite& site) {
  const Node& node = exam.model.node(site.node);
  if (site.number != 1 || site.index != 0) return false;
  if (!node.is("Reshape")) return node.is("Flatten");
  const auto target = site.holder ? exam.symbolic.of(site.holder).elements : std::nullopt;
  return target && std::ranges::count(*target, Expr(-1), &Dim::expr) > 0;
}

// The constant that holds the number, which may reach the node through a Concat.
ValueId constantOf(const Examination& exam, const BakedSite& site) {
  if (!site.holder || exam.model.constant(site.holder)) return site.holder;
  for (const Place source : exam.symbolic.sources({site.holder, site.index, Place::Part::Element})) {
    if (exam.model.constant(source.value) && sizeAt(exam.symbolic, source) == site.number) return source.value;
  }
  return site.holder;
}

Cause siteCause(const Examination& exam, const BakedSite& site) {
  const Model& model = exam.model;
  const Node& node = model.node(site.node);
  const std::string meaning = exam.symbolic.shortText(site.meaning);
  if (node.is("Flatten")) {
    return nodeCause(
        model, site.node,
        fmt::format("{} has axis=0, which flattens {} too; axis=1 keeps it", nodeText(model, site.node), meaning));
  }
  if (site.number == 1 && !site.isAxis && ops::isAnyOf(node, {"Squeeze", "Gather"})) {
    return nodeCause(model, site.node, fmt::format("{} takes {} to be 1", nodeText(model, site.node), meaning));
  }
  const ValueId constant = constantOf(exam, site);
  if (!constant) {
    return nodeCause(
        model, site.node,
        fmt::format("{} has a fixed {} where {} belongs", nodeText(model, site.node), site.number, meaning));
  }
  const std::string& name = model.value(constant).name;
  Cause cause = valueCause(
      model, constant,
      site.isAxis ? fmt::format("axis {} of {} is a fixed {} where {} belongs", site.index, name, site.number, meaning)
                  : fmt::format("{} has a fixed {} where {} belongs", name, site.number, meaning));
  std::vector<std::string> sizes;
  for (const Dim& size : exam.symbolic.of(site.holder).elements.value_or(std::vector<Dim>{})) {
    sizes.push_back(exam.symbolic.shortText(size.expr));
  }
  if (!site.isAxis && !sizes.empty())
    cause.details = {fmt::format("{} is given [{}]", nodeText(model, site.node), joined(sizes))};
  return cause;
}

class Report {
 public:
  Report(Examination& exam, const Tracing& tracing, const BakedSizeRepair& repair)
      : exam_(exam),
        model_(exam.model),
        tracing_(tracing),
        repair_(repair),
        freed_(repair.freed.begin(), repair.freed.end()) {}

  Diagnostic make() {
    found_.node = repair_.sites.front().node;
    if (!describeConflict() && !describeWrongValues()) {
      found_.severity = Severity::Warning;
      found_.message =
          fmt::format("the model works only when {}", sizesText(model_, exam_.symbolic, freed_, tracing_.sizes));
    }
    addCauses();
    std::vector<std::string> names;
    for (const std::string& identifier : freed_)
      names.push_back(symbolText(model_, *exam_.symbolic.findSymbol(identifier)));
    const auto count = std::ssize(repair_.sites);
    std::string title =
        fmt::format("Make {} follow {}", count == 1 ? "the baked size" : counted(count, "baked size"), listed(names));
    found_.fixes.push_back(freeingGuess(exam_, std::move(title), repair_, tracing_));
    found_.advice.push_back(bakedSizeAdvice(exam_.model));
    return found_;
  }

 private:
  bool describeConflict() {
    if (!exam_.concrete) return false;
    repaired_ = exam_.inferOnFeeds(*repair_.model);
    const auto gone = exam_.explainConflictsGoneFrom(*repaired_);
    if (gone.empty()) return false;
    exam_.describe(*gone.front(), found_);
    return true;
  }

  bool hasOtherSize(const BakedSite& site) const {
    return site.meaning.evaluate(exam_.feedShapes.sizes) != site.number;
  }

  // The run survives, but an output has another shape than it should, or its rows were mixed.
  bool describeWrongValues() {
    if (!exam_.concrete) return false;
    for (const ValueId id : model_.mainGraph().outputs) {
      const auto dims = exam_.concrete->of(id).dims();
      const auto wanted = repaired_->of(id).dims();
      if (!dims || !wanted || dims == wanted) continue;
      found_.value = id;
      found_.message =
          fmt::format("the output {} is {} instead of {}", model_.value(id).name, dimsText(*dims), dimsText(*wanted));
      return true;
    }
    for (const BakedSite& site : repair_.sites) {
      const Node& node = model_.node(site.node);
      if (!node.is("Reshape") || folds(exam_, site) || !hasOtherSize(site)) continue;
      const auto dims = exam_.concrete->of(node.output(0)).dims();
      const auto input = exam_.concrete->of(node.input(0)).dims();
      if (!dims || !input || input != repaired_->of(node.input(0)).dims() ||
          dims == repaired_->of(node.output(0)).dims())
        continue;
      found_.node = site.node;
      found_.message = fmt::format("{} happens to fit {}, but its elements end up in the wrong places",
                                   dimsText(*input), dimsText(*dims));
      return true;
    }
    for (const auto& [identifier, mixing] : nodesMixingFoldedRows(model_, exam_.symbolic)) {
      if (!repair_.freed.contains(identifier) || Expr::symbol(identifier).evaluate(exam_.feedShapes.sizes) < 2)
        continue;
      found_.message =
          fmt::format("the rows of the batch are mixed in {}, which gives wrong values", nodeText(model_, mixing));
      return true;
    }
    return false;
  }

  void addCauses() {
    const std::vector<bool> upstream = nodesNeededFor(model_, model_.node(found_.node).inputs);
    const auto& sites = repair_.sites;
    const auto here = std::ranges::find(sites, found_.node, &BakedSite::node);
    const auto before = std::ranges::find_if(sites, [&](const BakedSite& site) { return upstream[site.node.index]; });
    // A fold upstream is what makes a later number wrong.
    const bool foldsBefore = before != sites.end() && folds(exam_, *before);
    const BakedSite& first = here != sites.end() && !foldsBefore ? *here
                             : before != sites.end()             ? *before
                                                                 : sites.front();
    found_.code = folds(exam_, first) ? codes::foldedBatch : codes::bakedSize;
    found_.causes.push_back(siteCause(exam_, first));
    if (first.node != found_.node && found_.causes.front().kind != Cause::Kind::Node) {
      const std::string_view deed =
          folds(exam_, first) ? "folds the rows into another axis" : "gives its output that size";
      found_.causes.push_back(nodeCause(model_, first.node, fmt::format("{} {}", nodeText(model_, first.node), deed)));
    }
    const std::vector<std::string> symbols = first.meaning.symbols();
    const auto own = std::ranges::find_first_of(symbols, freed_);
    const std::string sizes = exam_.concrete && found_.severity == Severity::Error
                                  ? sizesText(model_, exam_.symbolic, freed_, exam_.feedShapes.sizes)
                                  : "the inputs declare that size dynamic";
    found_.causes.push_back(
        symbolCause(*exam_.symbolic.findSymbol(own == symbols.end() ? freed_.front() : *own), sizes));
    if (sites.size() > 1) found_.details.push_back(fmt::format("sizes are baked in at {} places", sites.size()));
  }

  Examination& exam_;
  const Model& model_;
  const Tracing& tracing_;
  const BakedSizeRepair& repair_;
  std::vector<std::string> freed_;
  ShapesPtr repaired_;
  Diagnostic found_;
};

}  // namespace

void checkBakedSizes(Examination& exam) {
  const auto tracing = findTracing(exam);
  if (!tracing) return;
  const auto repair = freeBakedSizes(exam.snapshot, exam.symbolic, *tracing, exam.progress);
  if (!repair) throw Examination::Cancelled{};
  if (!*repair || (*repair)->sites.empty()) return;
  exam.explainedSymbols.insert((*repair)->freed.begin(), (*repair)->freed.end());
  exam.report(Report(exam, *tracing, **repair).make());
}

}  // namespace onnxscope
