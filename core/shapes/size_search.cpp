#include "core/shapes/size_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/shapes/usual_sizes.h"
#include "core/symbolic/facts.h"
#include "core/symbolic/scanning.h"

namespace onnxscope {
namespace {

constexpr int64_t largestSize = int64_t{1} << 31;
// Effort counts sizes tried; putting one into a condition costs as much as several.
constexpr int64_t effortPerSearch = 100'000;
constexpr int64_t effortPerSubstitution = 8;
constexpr size_t longestSearch = 2000;  // Symbols that constrain each other; the search recurses on them.
constexpr size_t smallSizes = 8;

// Symbols that constrain each other.
struct Group {
  std::vector<std::string> symbols;
  std::vector<Condition> conditions;
};

// What is left to meet. An empty tensor is no solution, unless the fixed sizes make it so.
std::vector<Condition> conditionsGiven(std::span<const Requirement> requirements, const Sizes& fixed) {
  std::vector<Condition> conditions;
  for (const Requirement& requirement : requirements) {
    const Condition rest = whenNotEmpty(substitute(requirement.condition, fixed));
    if (truthOf(rest) != Truth::Yes && isKnown(rest)) conditions.push_back(rest);
  }
  return conditions;
}

// Nothing if a condition is false already.
std::optional<std::vector<Group>> groupsOf(const Shapes& shapes, const std::vector<Condition>& conditions,
                                           const Sizes& fixed) {
  const auto symbols = shapes.symbols();
  std::vector<size_t> leaders(symbols.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leaderOf = [&](const std::string& identifier) {
    size_t index = shapes.findSymbol(identifier) - symbols.data();
    while (leaders[index] != index) index = leaders[index] = leaders[leaders[index]];
    return index;
  };
  for (const Condition& condition : conditions) {
    const std::vector<std::string> linked = condition.symbols();
    if (linked.empty()) return std::nullopt;
    for (const std::string& identifier : linked) {
      const auto [first, second] = std::minmax({leaderOf(identifier), leaderOf(linked[0])});
      leaders[second] = first;
    }
  }
  std::vector<Group> groups(symbols.size());
  for (const Symbol& symbol : symbols) {
    if (!symbol.axes.empty() && !fixed.contains(symbol.identifier))
      groups[leaderOf(symbol.identifier)].symbols.push_back(symbol.identifier);
  }
  for (const Condition& condition : conditions)
    groups[leaderOf(condition.symbols()[0])].conditions.push_back(condition);
  std::erase_if(groups, [](const Group& group) { return group.symbols.empty(); });
  return groups;
}

// Where one symbol's size is looked for: outwards from `start`.
struct Span {
  int64_t start = 0;
  Interval limits;
};

// Backtracking over a group. Each size that is chosen goes into the conditions, which the algebra then solves for
// their last symbol. The reach doubles until there is a solution, so that no size is far out while others could be.
class Search {
 public:
  Search(const Group& group, std::function<Span(const std::string&)> spanOf)
      : symbols_(group.symbols), conditions_(group.conditions), spanOf_(std::move(spanOf)) {
    for (size_t i = 0; i < conditions_.size(); ++i) {
      for (const std::string& symbol : conditions_[i].symbols()) mentions_[symbol].push_back(i);
    }
  }

  // Among the first few sizes that fit a symbol, those that `sizes` has least often go first. With `strictly`, no size
  // is used twice.
  Search& varying(bool strictly) {
    varies_ = true;
    strictly_ = strictly;
    return *this;
  }

  bool addTo(Sizes& sizes) {
    if (symbols_.size() > longestSearch) return false;
    effort_ = effortPerSearch / (strictly_ ? 5 : 1) + 8 * effortPerSubstitution * std::ssize(conditions_);
    for (auto entry = sizes.begin(); entry != sizes.end() && sizes.size() <= longestSearch; ++entry)
      ++uses_[entry->second];
    const auto hasCandidate = [&](const std::string& symbol) { return !Candidates(*this, symbol).isEmpty(); };
    reach_ = largestSize;
    if (!std::all_of(symbols_.begin(), symbols_.end(), hasCandidate)) return false;
    for (reach_ = symbols_.size() == 1 ? largestSize : smallSizes; reach_ <= largestSize && effort_ > 0; reach_ *= 2) {
      if (std::all_of(symbols_.begin(), symbols_.end(), hasCandidate) && assign(0, sizes)) return true;
    }
    return false;
  }

 private:
  // The sizes that meet the conditions in one symbol alone, the nearest to its start first.
  class Candidates {
   public:
    Candidates(Search& search, const std::string& symbol)
        : search_(search), symbol_(symbol), span_(search.spanOf_(symbol)) {
      span_.limits = {std::max(span_.limits.low, span_.start - search.reach_),
                      std::min(span_.limits.high, span_.start + search.reach_)};
      for (const size_t index : search.mentions_[symbol]) {
        if (search.conditions_[index].symbols() == std::vector{symbol}) own_ = own_ && search.conditions_[index];
      }
      if (!isKnown(own_)) own_ = {};
      above_ = from(span_.start, 1);
      below_ = from(span_.start - 1, -1);
    }

    bool isEmpty() const { return !above_ && !below_; }

    std::optional<int64_t> next() {
      const bool upwards = above_ && (!below_ || search_.varies_ || *above_ - span_.start <= span_.start - *below_);
      std::optional<int64_t>& side = upwards ? above_ : below_;
      const auto size = side;
      // There may be no further one, and looking for it must leave enough to try this one.
      const int64_t reserve = std::max<int64_t>(search_.effort_ / 2, 0);
      search_.effort_ -= reserve;
      if (size) side = upwards ? from(*size + 1, 1) : from(*size - 1, -1);
      search_.effort_ += reserve;
      return size;
    }

   private:
    std::optional<int64_t> from(int64_t size, int direction) {
      if (!span_.limits.contains(size)) return std::nullopt;
      return firstSize(own_, symbol_, size, direction > 0 ? span_.limits.high : span_.limits.low, search_.effort_);
    }

    Search& search_;
    const std::string& symbol_;
    Span span_;
    Condition own_;
    std::optional<int64_t> above_;
    std::optional<int64_t> below_;
  };

  bool assign(size_t index, Sizes& sizes) {
    if (index == symbols_.size()) return true;
    Candidates candidates(*this, symbols_[index]);
    std::vector<int64_t> first;
    for (std::optional<int64_t> size; varies_ && first.size() < smallSizes && (size = candidates.next());)
      first.push_back(*size);
    std::stable_sort(first.begin(), first.end(),
                     [&](int64_t a, int64_t b) { return std::pair(a < 2, uses_[a]) < std::pair(b < 2, uses_[b]); });
    for (const int64_t size : first) {
      if (attempt(index, size, sizes)) return true;
    }
    while (const auto size = candidates.next()) {
      if (attempt(index, *size, sizes)) return true;
    }
    return false;
  }

  bool attempt(size_t index, int64_t size, Sizes& sizes) {
    if (effort_ < 0 || (strictly_ && uses_[size] > 0)) return false;
    const std::string& symbol = symbols_[index];
    const std::vector<size_t>& mentions = mentions_[symbol];
    std::vector<Condition> previous;
    bool possible = true;
    for (size_t i = 0; i < mentions.size() && possible; ++i) {
      Condition& condition = conditions_[mentions[i]];
      previous.push_back(condition);
      condition = substitute(condition, Sizes{{symbol, size}});
      possible = truthOf(condition) != Truth::No && isKnown(condition);
      effort_ -= effortPerSubstitution;
    }
    ++uses_[size];
    if (possible && assign(index + 1, sizes)) {
      sizes[symbol] = size;
      return true;
    }
    --uses_[size];
    for (size_t i = 0; i < previous.size(); ++i) conditions_[mentions[i]] = previous[i];
    return false;
  }

  std::vector<std::string> symbols_;
  std::vector<Condition> conditions_;
  std::function<Span(const std::string&)> spanOf_;
  std::map<std::string, std::vector<size_t>> mentions_;
  std::map<int64_t, int> uses_;
  bool varies_ = false;
  bool strictly_ = false;
  int64_t reach_ = 0;
  int64_t effort_ = 0;
};

bool chooseFor(const Group& group, bool fewSymbols, Sizes& sizes) {
  const auto search = [&](int64_t least, bool distinct) {
    return Search(group, [=](const std::string&) { return Span{2, {least, largestSize}}; })
        .varying(distinct)
        .addTo(sizes);
  };
  return (fewSymbols && search(2, true)) || search(2, false) || search(1, false) || search(0, false);
}

std::optional<Sizes> choose(const Shapes& shapes, const std::vector<Condition>& conditions, Sizes sizes) {
  const auto groups = groupsOf(shapes, conditions, sizes);
  if (!groups) return std::nullopt;
  for (const Group& group : *groups) {
    if (!chooseFor(group, sizes.size() + group.symbols.size() <= smallSizes, sizes)) return std::nullopt;
  }
  return sizes;
}

// Working sizes that are above the current ones for direction 1, below them for -1, or on either side for 0. Only
// `symbol` moves, if one is given. Otherwise all do that are not 0, and none of those becomes 0.
std::optional<Sizes> moved(const Shapes& shapes, const Sizes& current, int direction, const std::string& symbol = {}) {
  Sizes fixed = current;
  std::erase_if(fixed, [&](const auto& entry) { return symbol.empty() ? entry.second != 0 : entry.first == symbol; });
  const auto groups = groupsOf(shapes, conditionsGiven(shapes.requirements(), fixed), fixed);
  if (!groups) return std::nullopt;
  const auto spanOf = [&](const std::string& identifier) {
    const int64_t size = current.contains(identifier) ? std::clamp<int64_t>(current.at(identifier), 0, largestSize) : 2;
    const int64_t least = symbol.empty() ? 1 : 0;
    return Span{size, {direction > 0 ? size : least, direction < 0 ? size : largestSize}};
  };
  Sizes sizes = current;
  for (const Group& group : *groups) {
    const auto holds = [&](const Condition& condition) { return condition.evaluate(current) == Truth::Yes; };
    if (std::all_of(group.conditions.begin(), group.conditions.end(), holds)) continue;
    if (!Search(group, spanOf).addTo(sizes)) return std::nullopt;
  }
  return sizes;
}

double distance(const Sizes& current, const Sizes& other) {
  constexpr double perChangedSymbol = 0.1;
  double total = 0;
  for (const auto& [symbol, size] : current) {
    // Squared, so that two sizes that grow tenfold are nearer than one that grows a hundredfold.
    const auto from = static_cast<double>(size);
    const double change = std::log1p(std::abs(static_cast<double>(other.at(symbol)) - from) / (std::abs(from) + 1));
    if (change > 0) total += perChangedSymbol + change * change;
  }
  return total;
}

// Those that the fixed sizes leave open.
std::vector<Condition> statedSizes(const Shapes& shapes, const Sizes& fixed) {
  std::vector<Condition> conditions;
  for (const Symbol& symbol : shapes.symbols()) {
    const Condition fits = substitute(isEqual(Expr::symbol(symbol.identifier), statedSize(symbol, shapes)), fixed);
    if (isKnown(fits) && truthOf(fits) == Truth::Unknown) conditions.push_back(fits);
  }
  return conditions;
}

// Meets all that is `preferred` if it can. Two branches may want different sizes, and then the earlier one gets its
// way.
std::optional<Sizes> chooseWithMost(const Shapes& shapes, std::vector<Condition> preferred,
                                    std::vector<Condition> needed, const Sizes& fixed) {
  constexpr size_t mostTriedSingly = 12;
  if (!preferred.empty()) {
    std::vector<Condition> all = preferred;
    all.insert(all.end(), needed.begin(), needed.end());
    if (auto sizes = choose(shapes, all, fixed)) return sizes;
  }
  std::optional<Sizes> best = choose(shapes, needed, fixed);
  if (!best || preferred.size() < 2 || preferred.size() > mostTriedSingly) return best;
  for (const Condition& condition : preferred) {
    needed.push_back(condition);
    if (condition.evaluate(*best) == Truth::Yes) continue;
    const std::optional<Sizes> sizes = choose(shapes, needed, fixed);
    if (sizes) best = sizes;
    if (!sizes) needed.pop_back();
  }
  return best;
}

std::optional<int64_t> onlySizeUnder(const std::vector<Condition>& conditions, const std::string& identifier) {
  const Expr symbol = Expr::symbol(identifier);
  Facts facts;
  for (const Condition& condition : conditions) facts.assume(condition);
  facts.assume(isAtLeast(symbol, 1));
  facts.propagate();
  return facts.onlyValue(symbol);
}

}  // namespace

std::optional<Sizes> chooseSizes(const Shapes& shapes, const Sizes& fixed, std::span<const Condition> wishes) {
  std::vector<Requirement> preferences;
  for (const Condition& wish : wishes) preferences.push_back({wish});
  std::ranges::copy(shapes.branchRequirements(), std::back_inserter(preferences));
  const auto meeting = [&](const std::vector<Condition>& needed) {
    return chooseWithMost(shapes, conditionsGiven(preferences, fixed), needed, fixed);
  };
  const std::vector<Condition> required = conditionsGiven(shapes.requirements(), fixed);
  const auto plain = meeting(required);
  std::vector<Condition> stated = statedSizes(shapes, fixed);
  if (stated.empty()) return plain;
  stated.insert(stated.end(), required.begin(), required.end());
  const auto named = meeting(stated);
  // "past + 1" on a mask that must cover all new tokens would leave one token, on which few faults show.
  const auto shrinks = [&](const auto& entry) { return entry.second < 2 && plain->at(entry.first) >= 2; };
  const auto isGiven = [&](const Symbol& symbol) {
    return fixed.contains(symbol.identifier) && statedSize(symbol, shapes).isKnown();
  };
  if (!named || !plain) return named ? named : plain;
  return std::ranges::any_of(shapes.symbols(), isGiven) || std::ranges::none_of(*named, shrinks) ? named : plain;
}

std::vector<Sizes> nearestWorkingSizes(const Shapes& shapes, const Sizes& current, size_t most) {
  std::set<std::string> blamed;
  for (const Requirement& requirement : shapes.requirements()) {
    if (requirement.condition.evaluate(current) != Truth::No) continue;
    for (std::string& symbol : requirement.condition.symbols()) {
      if (blamed.size() < smallSizes) blamed.insert(std::move(symbol));
    }
  }
  std::set<Sizes> found;
  const auto add = [&](const std::optional<Sizes>& sizes) {
    if (sizes) found.insert(*sizes);
  };
  for (const int direction : {-1, 1}) {
    for (const std::string& symbol : blamed) add(moved(shapes, current, direction, symbol));
  }
  // Moving several symbols is offered only where it is needed, or changes less.
  const std::set<Sizes> singles = found;
  for (const int direction : {0, -1, 1}) {
    const auto sizes = moved(shapes, current, direction);
    const auto isNearer = [&](const Sizes& single) { return distance(current, single) <= distance(current, *sizes); };
    if (sizes && std::none_of(singles.begin(), singles.end(), isNearer)) add(sizes);
  }
  if (found.empty()) {
    if (auto any = chooseSizes(shapes)) {
      any->insert(current.begin(), current.end());
      add(any);
    }
  }
  std::vector<Sizes> nearest(found.begin(), found.end());
  std::stable_sort(nearest.begin(), nearest.end(),
                   [&](const Sizes& a, const Sizes& b) { return distance(current, a) < distance(current, b); });
  nearest.resize(std::min(nearest.size(), most));
  return nearest;
}

std::optional<int64_t> onlySize(const Shapes& shapes, std::string_view identifier) {
  std::vector<Condition> all;
  for (const Requirement& requirement : shapes.requirements()) all.push_back(whenNotEmpty(requirement.condition));
  return onlySizeUnder(all, std::string(identifier));
}

Sizes onlySizes(const Shapes& shapes) {
  std::vector<Condition> all;
  std::map<std::string, std::vector<Condition>> mentions;
  std::set<std::string> linked;
  for (const Requirement& requirement : shapes.requirements()) {
    all.push_back(whenNotEmpty(requirement.condition));
    const std::vector<std::string> symbols = requirement.condition.symbols();
    for (const std::string& symbol : symbols) mentions[symbol].push_back(all.back());
    if (symbols.size() > 1) linked.insert(symbols.begin(), symbols.end());
  }
  Sizes sizes;
  int64_t effort = effortPerSearch;
  for (const Symbol& symbol : shapes.symbols()) {
    const std::string& identifier = symbol.identifier;
    if (symbol.axes.empty() || !mentions.contains(identifier)) continue;
    // A symbol may be held through others. Once the effort is spent, only its own requirements are looked at.
    const bool looksAtAll = linked.contains(identifier) && effort > 0;
    if (looksAtAll) effort -= std::ssize(all);
    if (const auto size = onlySizeUnder(looksAtAll ? all : mentions[identifier], identifier)) sizes[identifier] = *size;
  }
  return sizes;
}

}  // namespace onnxscope
