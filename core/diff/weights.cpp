#include "core/diff/weights.h"

#include <cmath>
#include <unordered_set>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/weight_data.h"

namespace onnxscope {

std::string WeightMove::text() const {
  if (changed == 0) return "with the same values";
  const std::string moved =
      changed == count ? "every element changed" : fmt::format("{} of {} changed", changed, counted(count, "element"));
  if (!std::isfinite(largest)) return moved + ", some to or from NaN or Inf";
  const std::string share = std::isfinite(relative) ? fmt::format("; {:.3g}% in all", 100 * relative) : "";
  return fmt::format("{}, by at most {:.3g}{}", moved, largest, share);
}

namespace diff {
namespace {

constexpr int64_t largeWeight = 1024;

// The elements of a weight, a piece at a time. Unless they are raw in a file, the whole must be in memory meanwhile.
class WeightPieces {
 public:
  explicit WeightPieces(const Weight& weight) : weight_(weight) {
    if (!readsInParts(weight)) whole_ = Weight::of(orThrow(weight.read()));
  }

  bool atEnd() const { return done_ >= weight_.count(); }
  Tensor next() {
    constexpr int64_t pieceLength = 1 << 16;
    const int64_t first = done_;
    done_ = std::min(first + pieceLength, weight_.count());
    return orThrow(readElements(whole_ ? *whole_ : weight_, first, done_ - first));
  }

 private:
  const Weight& weight_;
  WeightPtr whole_;
  int64_t done_ = 0;
};

Hash hashOfElements(const Tensor& piece) {
  if (piece.type() != ElementType::String) return hashOfBytes(piece.bytes());
  Hash hash = 0;
  for (const std::string& text : piece.as<std::string>()) hash = mixed(hash, hashOf(text));
  return hash;
}

Hash hashOfType(const Weight& weight) { return mixed(hashOfBytes(std::span(weight.dims())), weight.type()); }

}  // namespace

WeightPtr dataOf(const Model& model, ValueId id) {
  return id && model.value(id).weight ? model.value(id).weight : model.constant(id);
}

// An edited model shares most weights with its original, and the large ones among those need not be read.
WeightComparer::WeightComparer(const Model& before, const Model& after, const Progress& progress)
    : progress_(progress) {
  std::unordered_set<const Weight*> large;
  for (const ValueId id : before.allValues())
    if (const WeightPtr& weight = before.value(id).weight; weight && weight->count() > largeWeight)
      large.insert(weight.get());
  for (const ValueId id : after.allValues())
    if (const WeightPtr& weight = after.value(id).weight; large.contains(weight.get()))
      entries_[weight.get()] = {.keepAlive = weight, .digest = mixed(hashOfType(*weight), id.index)};
}

const WeightComparer::Entry& WeightComparer::entryOf(const WeightPtr& weight) {
  if (const auto known = entries_.find(weight.get()); known != entries_.end()) return known->second;
  const Result<Hash> digest = guarded([&] {
    Hash hash = hashOfType(*weight);
    for (WeightPieces pieces(*weight); !pieces.atEnd() && !progress_.cancelled();)
      hash = mixed(hash, hashOfElements(pieces.next()));
    return hash;
  });
  throwIfCancelled(progress_);
  if (!digest) unread_.push_back(digest.error().message);
  return entries_[weight.get()] = {
             .keepAlive = weight, .digest = digest.value_or(hashOfType(*weight)), .isRead = digest.has_value()};
}

Hash WeightComparer::digest(const WeightPtr& weight) { return entryOf(weight).digest; }

bool WeightComparer::areEqual(const WeightPtr& a, const WeightPtr& b) {
  if (a == b || digest(a) == digest(b)) return true;
  if (hashOfType(*a) != hashOfType(*b)) return false;
  if (entryOf(a).isRead && entryOf(b).isRead) return false;
  // One was passed over, or cannot be read, which unread() reports.
  const std::optional<WeightMove> moved = move(*a, *b);
  return !moved || moved->changed == 0;
}

std::optional<WeightMove> WeightComparer::move(const Weight& from, const Weight& to) const {
  const auto isNumeric = [](const Weight& weight) { return isFloating(weight.type()) || isWhole(weight.type()); };
  if (from.dims() != to.dims() || !isNumeric(from) || !isNumeric(to)) return std::nullopt;
  const Result<WeightMove> measured = guarded([&] {
    WeightMove move{.count = from.count()};
    double gapSquares = 0;
    double squares = 0;
    for (WeightPieces before(from), after(to); !before.atEnd() && !progress_.cancelled();) {
      const Tensor was = orThrow(before.next().cast(ElementType::Float64));
      const Tensor is = orThrow(after.next().cast(ElementType::Float64));
      for (int64_t i = 0; i < was.count(); ++i) {
        const double a = was.as<double>()[i];
        const double b = is.as<double>()[i];
        if (std::isfinite(a)) squares += a * a;
        if (a == b || (std::isnan(a) && std::isnan(b))) continue;
        const double gap = std::isnan(a - b) ? INFINITY : std::abs(a - b);
        ++move.changed;
        move.largest = std::max(move.largest, gap);
        gapSquares += gap * gap;
      }
    }
    move.relative = gapSquares == 0 ? 0 : std::sqrt(gapSquares / squares);
    return move;
  });
  throwIfCancelled(progress_);
  return measured ? std::optional(*measured) : std::nullopt;
}

}  // namespace diff
}  // namespace onnxscope
