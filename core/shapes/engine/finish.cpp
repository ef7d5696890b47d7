#include <algorithm>

#include "core/base/cancelling.h"
#include "core/shapes/engine/engine.h"

// Once the whole graph is known: fewer and shorter requirements, and sizes simplified by all of them.
namespace onnxscope::shapes {
namespace {

// Each requirement is held against each of these.
constexpr size_t mostExceptions = 16;

void assumeAll(Facts& facts, std::span<const Requirement> requirements) {
  for (const Requirement& requirement : requirements) facts.assume(requirement.condition);
  facts.propagate();
}

// Simplifies each under all the others, in n log n steps. The later half goes first, so that of two that say the same
// the earlier one stays. Each step keeps the meaning of the whole list.
void simplifyTogether(std::span<Requirement> requirements, const Facts& others, const Progress& progress) {
  throwIfCancelled(progress);
  if (requirements.size() == 1) {
    const Condition simple = others.simplify(requirements[0].condition);
    if (truthOf(whenNotEmpty(simple)) != Truth::No) requirements[0].condition = simple;
  }
  if (requirements.size() <= 1) return;
  const auto earlier = requirements.first(requirements.size() / 2);
  const auto later = requirements.subspan(earlier.size());
  for (const auto& [half, rest] : {std::pair(later, earlier), std::pair(earlier, later)}) {
    Facts facts(&others);
    assumeAll(facts, rest);
    simplifyTogether(half, facts, progress);
  }
}

// A requirement that shares no symbol with the others is simplified alone, which is quicker.
void simplifyThoseThatShareSymbols(std::vector<Requirement>& requirements, const Facts& given,
                                   const Progress& progress) {
  std::unordered_map<std::string, int> timesNamed;
  for (const Requirement& requirement : requirements)
    for (std::string& symbol : requirement.condition.symbols()) ++timesNamed[std::move(symbol)];
  std::vector<size_t> positions;
  std::vector<Requirement> sharing;
  for (size_t i = 0; i < requirements.size(); ++i) {
    const auto isShared = [&](const std::string& symbol) { return timesNamed[symbol] > 1; };
    if (std::ranges::any_of(requirements[i].condition.symbols(), isShared)) {
      positions.push_back(i);
      sharing.push_back(std::move(requirements[i]));
    } else {
      simplifyTogether({&requirements[i], 1}, given, progress);
    }
  }
  simplifyTogether(sharing, given, progress);
  for (size_t i = 0; i < sharing.size(); ++i) requirements[positions[i]] = std::move(sharing[i]);
}

std::vector<Requirement> distinctClauses(const std::vector<Requirement>& requirements) {
  std::vector<Requirement> distinct;
  std::unordered_set<Condition> seen;
  for (const Requirement& requirement : requirements) {
    for (const Condition& clause : clausesOf(requirement.condition)) {
      if (seen.insert(clause).second) distinct.emplace_back(requirement).condition = clause;
    }
  }
  return distinct;
}

void minimise(std::vector<Requirement>& requirements, const Facts& given, const Progress& progress) {
  // What the first round makes plain, such as that no tensor is empty, helps the second.
  for (int round = 0; round < 2; ++round) {
    requirements = distinctClauses(requirements);
    simplifyThoseThatShareSymbols(requirements, given, progress);
  }
  requirements = distinctClauses(requirements);
}

// Where an earlier broadcast demands the same of tensors that are not empty, the requirement names that earlier node.
void setEmptyCasesApart(std::vector<Requirement>& requirements, const std::vector<Requirement>& recorded) {
  std::unordered_map<Condition, const Requirement*> firstWithRule;
  for (const Requirement& requirement : recorded) {
    const Condition rule = whenNotEmpty(withEmptyCasesApart(requirement.condition));
    if (requirement.demand == Demand::Broadcast) firstWithRule.emplace(rule, &requirement);
  }
  std::unordered_map<NodeId, size_t> order;
  for (const Requirement& requirement : recorded) order.emplace(requirement.node, order.size());
  for (Requirement& requirement : requirements) {
    const Condition condition = withEmptyCasesApart(requirement.condition);
    const auto first = firstWithRule.find(whenNotEmpty(condition));
    if (first != firstWithRule.end() && order[first->second->node] < order[requirement.node])
      requirement = *first->second;
    requirement.condition = condition;
  }
  std::stable_sort(requirements.begin(), requirements.end(),
                   [&](const auto& a, const auto& b) { return order[a.node] < order[b.node]; });
}

template <class Change>
void forEachDim(Known& known, Change change) {
  for (std::optional<Shape>* dims : {&known.shape, &known.elements}) {
    if (*dims) std::for_each((*dims)->begin(), (*dims)->end(), change);
  }
}

}  // namespace

// An exception that needs another symbol to be 0 never arises in a model that requires it not to be.
void Engine::dropAssumptionsThatAlwaysHold() {
  if (assumptions_.empty()) return;
  std::unordered_set<std::string> neverZero;
  for (const Requirement& requirement : data_->requirements) {
    const std::vector<std::string> symbols = requirement.condition.symbols();
    if (symbols.size() == 1 && requirement.condition.evaluate({{symbols[0], 0}}) == Truth::No)
      neverZero.insert(symbols[0]);
  }
  effort_ = effortPerStage;
  std::erase_if(assumptions_, [&](const Assumption& assumption) {
    const std::vector<std::string> own = assumption.condition.symbols();
    Facts filled(effort_);
    for (const std::string& symbol : assumption.exception.symbols()) {
      if (neverZero.contains(symbol) && !std::ranges::binary_search(own, symbol))
        filled.assume(isAtLeast(Expr::symbol(symbol), 1));
    }
    return filled.decide(assumption.exception) == Truth::No;
  });
}

// A requirement that was drawn from assumed sizes does not bind an input for which they are wrong.
void Engine::excuse(std::vector<Requirement>& requirements, const std::vector<Requirement>& recorded) {
  std::vector<const Assumption*> open;
  std::unordered_set<Condition> seen;
  for (const Assumption& assumption : assumptions_) {
    const Condition& exception = assumption.exception;
    const bool bySizes = isKnown(exception) && !symbols_.anyFromData(exception.symbols());
    if (bySizes && open.size() < mostExceptions && seen.insert(exception).second) open.push_back(&assumption);
  }
  if (open.empty()) return;
  effort_ = effortPerStage;
  std::unordered_map<Condition, size_t> firstRecorded;
  for (size_t i = 0; i < recorded.size(); ++i) firstRecorded.emplace(recorded[i].condition, i);
  for (Requirement& requirement : requirements) {
    throwIfCancelled(progress_);
    const auto first = firstRecorded.find(requirement.condition);
    Facts broken(effort_);
    broken.assume(!requirement.condition);
    Condition excuses = whenEmpty(requirement.condition);
    for (const Assumption* assumption : open) {
      if (first != firstRecorded.end() && first->second < assumption->requirementsBefore) break;
      const Condition more = excuses || broken.simplify(assumption->exception);
      if (isKnown(more)) excuses = more;
    }
    const Condition excused = unlessEmpty(whenNotEmpty(requirement.condition), excuses);
    if (isKnown(excused)) requirement.condition = excused;
  }
  std::erase_if(requirements, [](const Requirement& requirement) { return !requirement.condition.term(); });
}

void Engine::listAssumptions() {
  std::unordered_set<Condition> seen;
  for (const Assumption& assumption : assumptions_) {
    if (seen.insert(assumption.condition).second) data_->assumptions.push_back(assumption.condition);
  }
}

void Engine::simplifyValues() {
  effort_ = effortPerStage;
  for (auto& [id, known] : atFirstCall_) data_->values[id.index] = std::move(known);
  assumeAll(facts(), data_->requirements);
  std::unordered_map<Expr, Expr> simplified;
  for (Known& known : data_->values) {
    throwIfCancelled(progress_);
    forEachDim(known, [&](Dim& dim) {
      if (!dim.expr.term()) return;
      const auto [entry, isNew] = simplified.try_emplace(dim.expr);
      if (isNew) entry->second = facts().withPlainQuotients(facts().simplify(dim));
      dim.expr = entry->second;
    });
  }
}

// Passes over a loop leave symbols behind that no value mentions.
void Engine::listSymbols() {
  std::vector<Expr> sizes;
  std::unordered_set<Expr> seen;
  for (Known& known : data_->values) {
    forEachDim(known, [&](const Dim& dim) {
      if (dim.expr.term() && seen.insert(dim.expr).second) sizes.push_back(dim.expr);
    });
  }
  std::unordered_set<std::string> used;
  const auto use = [&](const Expr& size) {
    for (std::string& identifier : size.symbols()) used.insert(std::move(identifier));
  };
  std::for_each(sizes.begin(), sizes.end(), use);
  for (auto symbol = symbols_.symbols().rbegin(); symbol != symbols_.symbols().rend(); ++symbol) {
    if (symbol->axes.empty() && !used.contains(symbol->identifier)) continue;
    data_->symbols.emplace_back(*symbol).atMost = facts().simplify(symbol->atMost);
    use(symbol->atMost);
  }
  std::reverse(data_->symbols.begin(), data_->symbols.end());
  for (const auto key : {&Symbol::identifier, &Symbol::name}) {
    for (size_t i = 0; i < data_->symbols.size(); ++i) data_->symbolIndex.emplace(data_->symbols[i].*key, i);
  }
  data_->symbolIndex.erase("");
}

void Engine::finish() {
  effort_ = effortPerStage;
  Facts required(effort_);
  const std::vector<Requirement> recorded = data_->requirements;
  minimise(data_->requirements, required, progress_);
  assumeAll(required, data_->requirements);
  // Two branches need not both run, so neither's requirements may simplify the other's.
  for (Requirement& requirement : data_->branchRequirements) simplifyTogether({&requirement, 1}, required, progress_);
  data_->branchRequirements = distinctClauses(data_->branchRequirements);

  std::unordered_set<NodeId> failing;
  std::erase_if(data_->conflicts, [&](const Conflict& conflict) { return !failing.insert(conflict.node).second; });

  simplifyValues();
  setEmptyCasesApart(data_->requirements, recorded);
  setEmptyCasesApart(data_->branchRequirements, {});
  dropAssumptionsThatAlwaysHold();
  excuse(data_->requirements, recorded);
  excuse(data_->branchRequirements, {});
  listAssumptions();
  listSymbols();
  const std::function isTaken = [&](const std::string& name) { return data_->symbolIndex.contains(name); };
  for (const Known& known : data_->values) {
    throwIfCancelled(progress_);
    for (size_t axis = 0; known.shape && axis < known.shape->size(); ++axis) {
      data_->abbreviations.add((*known.shape)[axis], isTaken);
    }
  }
  for (const auto& [name, definition] : data_->abbreviations.definitions())
    data_->aliases.push_back({name, definition});
}

}  // namespace onnxscope::shapes
