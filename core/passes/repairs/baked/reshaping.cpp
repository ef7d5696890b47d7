// A Reshape keeps the order of the elements, so at the traced sizes each input axis lies within a run of the target's
// entries. An entry that is a number and holds an axis which is to be freed must follow that axis.

#include <algorithm>

#include "core/passes/repairs/baked/rewrite.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::baked {
namespace {

// An axis of the input or an entry of the target. `start` is the product of the traced sizes before it.
struct Span {
  Expr expr;
  int64_t size = 1;
  int64_t start = 1;

  int64_t end() const { return start * size; }
  bool holds(const Span& other) const { return other.start % start == 0 && end() % other.end() == 0; }
};

struct Entry : Span {
  std::vector<Span> held;  // The dynamic axes of the input that lie in it.
  bool isAmbiguous = false;

  bool isNumber() const { return expr.constant() > 0; }
  bool isInferred() const { return expr.constant() == -1; }
};

template <class T>
bool setStarts(std::vector<T>& spans) {
  int64_t start = 1;
  for (Span& span : spans) {
    span.start = start;
    if (span.size <= 0 || __builtin_mul_overflow(start, span.size, &start)) return false;
  }
  return true;
}

template <class T>
int64_t totalOf(const std::vector<T>& spans) {
  return spans.empty() ? 1 : spans.back().end();
}

// An axis that earlier nodes merged counts as its parts.
std::vector<Expr> partsOf(const Pass& pass, const Expr& size) {
  if (const auto merged = pass.layouts.find(size); merged != pass.layouts.end()) return merged->second;
  if (size.symbols().size() != 1 || size.asSymbol()) return {size};
  const Expr symbol = Expr::symbol(size.symbols().front());
  const Expr factor = exactQuotient(size, symbol);
  return factor.constant() ? std::vector{symbol, factor} : std::vector{size};
}

class Alignment {
 public:
  explicit Alignment(Visit& visit) : visit_(visit), pass_(visit.pass) {}

  void run() {
    const auto target = visit_.sizes("shape", 1);
    if (!target || !visit_.axesOf(0) || !measure(*target)) return;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i].expr.constant()) continue;
      if (axes_[i].size == 1) {
        placeUnitAxis(i);
      } else {
        placeAxis(axes_[i]);
      }
    }
    rememberLayouts();
    if (pass_.strategy.rewritesNodesThatRun || std::ranges::none_of(entries_, &Entry::isInferred))
      rewriteTarget(*target);
  }

 private:
  bool copiesZeros() const { return visit_.node.intAttribute("allowzero").value_or(0) == 0; }

  bool measure(const std::vector<Size>& target) {
    const std::vector<Dim>& input = *visit_.axesOf(0);
    for (const Dim& axis : input) {
      for (const Expr& part : partsOf(pass_, axis.expr)) axes_.push_back({part, pass_.traced(part).value_or(0)});
    }
    for (size_t i = 0; i < target.size(); ++i) {
      const bool copies = target[i].expr.constant() == 0 && copiesZeros() && i < input.size();
      Entry& entry = entries_.emplace_back(Entry{{copies ? input[i].expr : target[i].expr}});
      entry.size = entry.isInferred() ? 1 : pass_.traced(entry.expr).value_or(0);
    }
    if (!setStarts(axes_) || !setStarts(entries_) || entries_.empty()) return false;
    const auto inferred = std::ranges::find_if(entries_, &Entry::isInferred);
    if (inferred != entries_.end()) inferred->size = totalOf(axes_) / totalOf(entries_);
    return setStarts(entries_) && totalOf(axes_) == totalOf(entries_);
  }

  void placeAxis(const Span& axis) {
    const auto whole = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.holds(axis); });
    if (whole != entries_.end()) {
      whole->held.push_back(axis);
      return;
    }
    // The axis is cut into several entries. Unless one of them is computed, the outermost is likeliest to grow.
    std::vector<Entry*> parts;
    for (Entry& entry : entries_) {
      if (entry.start < axis.end() && axis.start < entry.end()) parts.push_back(&entry);
    }
    if (parts.empty() || !std::ranges::all_of(parts, &Entry::isNumber)) return;
    parts.front()->held.push_back(axis);
    parts.front()->isAmbiguous = true;
  }

  // An axis that was 1 leaves no trace in the products, so only its neighbours say where it went.
  void placeUnitAxis(size_t index) {
    const Span& axis = axes_[index];
    const auto isUnitHere = [&](const Span& span) { return span.size == 1 && span.start == axis.start; };
    std::vector<Entry*> units;
    for (Entry& entry : entries_) {
      if (isUnitHere(entry) && entry.held.empty()) units.push_back(&entry);
    }
    const auto computed = std::ranges::find_if(units, [](const Entry* entry) { return !entry->isNumber(); });
    if (computed != units.end()) {
      (*computed)->held.push_back(axis);
      return;
    }
    if (units.empty()) return mergeUnitAxis(axis);
    const auto before = std::count_if(axes_.begin(), axes_.begin() + static_cast<ptrdiff_t>(index),
                                      [&](const Span& span) { return isUnitHere(span) && span.expr.constant(); });
    Entry& chosen = *units[std::min<size_t>(before, units.size() - 1)];
    chosen.held.push_back(axis);
    chosen.isAmbiguous = units.size() > 1 && index > 0;
  }

  // The axis becomes the outer part of the next entry, unless that is the last one, which holds the features.
  void mergeUnitAxis(const Span& axis) {
    auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) { return candidate.end() > axis.start; });
    const bool isBetween = entry != entries_.begin() && (entry == entries_.end() || entry->start == axis.start);
    if (isBetween) {
      const auto mentionsAxis = [&](const Entry& other) { return exactQuotient(other.expr, axis.expr).isKnown(); };
      const bool goesBack = entry == entries_.end() || mentionsAxis(entry[-1]) || entry[-1].isInferred() ||
                            (entry + 1 == entries_.end() && !mentionsAxis(*entry));
      if (goesBack) --entry;
    }
    if (entry == entries_.end()) return;
    entry->held.push_back(axis);
    if (isBetween || entries_.size() == 1) entry->isAmbiguous = true;
  }

  static Expr meaningOf(const Entry& entry) {
    Expr product = entry.size;
    int64_t traced = 1;
    for (const Span& axis : entry.held) {
      product = product * axis.expr;
      traced *= axis.size;
    }
    return floorDiv(product, traced);
  }

  void rememberLayouts() {
    for (const Entry& entry : entries_) {
      std::vector<Expr> parts;
      Expr product = 1;
      for (const Span& axis : axes_) {
        const bool isHeld = std::ranges::any_of(
            entry.held, [&](const Span& held) { return held.expr == axis.expr && held.start == axis.start; });
        if (!isHeld && !(axis.expr.constant() > 1 && entry.holds(axis))) continue;
        parts.push_back(axis.expr);
        product = product * axis.expr;
      }
      if (parts.size() > 1 && !entry.held.empty() && product == meaningOf(entry)) pass_.layouts[product] = parts;
    }
  }

  // A computed entry that is not simply what it holds, such as height // 4, accounts for its symbols by itself.
  bool isAccountedFor(const Span& axis) const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) {
      const std::vector<std::string> symbols = entry.expr.symbols();
      return std::ranges::find_first_of(symbols, axis.expr.symbols()) != symbols.end() &&
             entry.expr != meaningOf(entry);
    });
  }

  // In the shortest form: a 0 that copies the axis, a -1, or else nodes that compute it.
  std::optional<Size> sizeFor(size_t index, const Entry& entry, bool mayInfer) const {
    const std::vector<Dim>& input = *visit_.axesOf(0);
    // allowzero means nothing to a target of numbers that are not 0, and may go.
    const bool mayCopy =
        copiesZeros() || std::ranges::all_of(entries_, [](const Entry& e) { return e.isNumber() || e.isInferred(); });
    if (mayCopy && index < input.size() && input[index].expr == meaningOf(entry)) return Size{0};
    if (mayInfer) return Size{-1};
    std::vector<Expr> factors;
    int64_t traced = 1;
    for (const Span& axis : entry.held) {
      factors.push_back(axis.expr);
      traced *= axis.size;
    }
    return visit_.productOf(factors, entry.size, traced);
  }

  void rewriteTarget(std::vector<Size> target) {
    bool mayInfer = std::ranges::none_of(entries_, &Entry::isInferred);
    const size_t sitesBefore = visit_.rewrite.sites.size();
    for (size_t i = 0; i < entries_.size(); ++i) {
      Entry entry = entries_[i];
      std::erase_if(entry.held, [&](const Span& axis) { return !pass_.follows(axis.expr) || isAccountedFor(axis); });
      if (!entry.isNumber() || entry.held.empty()) continue;
      const auto size = sizeFor(i, entry, mayInfer);
      if (!size) continue;
      if (size->expr == -1) mayInfer = false;
      if (size->expr == 0 && !copiesZeros()) visit_.setAttribute("allowzero", 0);
      target[i] = *size;
      visit_.addSite(1, static_cast<int>(i), entry.size, meaningOf(entry));
      if (entry.isAmbiguous) visit_.markAmbiguous();
    }
    if (visit_.rewrite.sites.size() > sitesBefore) visit_.setSizes("shape", 1, std::move(target));
  }

  Visit& visit_;
  Pass& pass_;
  std::vector<Span> axes_;
  std::vector<Entry> entries_;
};

}  // namespace

void realignReshape(Visit& visit) { Alignment(visit).run(); }

}  // namespace onnxscope::baked
