#include "app/services/target/size_profile.h"

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/shapes/usual_sizes.h"

namespace onnxscope::target {
namespace {

constexpr int64_t longestPeriod = 256;
// A size that may be this large has no limit worth knowing.
constexpr int64_t unlimitedSize = 1 << 20;
constexpr int64_t roomToGrow = 4;
constexpr size_t mostSymbols = 16;

class SizeRange {
 public:
  explicit SizeRange(const Analysis& analysis) : model_(*analysis.model), shapes_(*analysis.symbolic) {
    for (const Symbol& symbol : shapes_.symbols()) {
      if (symbol.axes.empty()) continue;
      (statedSize(symbol, shapes_).isKnown() ? derived_ : free_).push_back(symbol.identifier);
    }
  }

  bool meetsRequirements(const Sizes& sizes) const {
    return std::ranges::none_of(shapes_.requirements(), [&](const Requirement& requirement) {
      return requirement.condition.evaluate(sizes) == Truth::No;
    });
  }

  Sizes smallest(Sizes sizes) const {
    for (const std::string& symbol : varied()) sizes = farthest(sizes, symbol, 1);
    return sizes;
  }

  // Axes without a limit get some room first, and those with one then take what is left.
  Sizes largest(const Sizes& usual, std::vector<std::string>& unlimited) const {
    Sizes sizes = usual;
    for (const std::string& symbol : varied()) {
      if (farthest(usual, symbol, unlimitedSize).at(symbol) < unlimitedSize - longestPeriod) continue;
      unlimited.push_back(symbol);
      sizes = farthest(sizes, symbol, std::max(sizes.at(symbol), roomToGrow * std::max<int64_t>(usual.at(symbol), 1)));
    }
    for (const std::string& symbol : varied()) {
      if (std::ranges::count(unlimited, symbol) == 0) sizes = farthest(sizes, symbol, unlimitedSize);
    }
    return sizes;
  }

 private:
  std::span<const std::string> varied() const { return std::span(free_).first(std::min(free_.size(), mostSymbols)); }

  // With the symbol at that size. Others follow only where they have to, and only in the same direction.
  std::optional<Sizes> moved(const Sizes& from, const std::string& symbol, int64_t size) const {
    Sizes fixed = from;
    fixed[symbol] = size;
    if (derived_.empty() && meetsRequirements(fixed)) return fixed;
    for (const std::string& other : derived_) fixed.erase(other);
    const auto goesAlong = [&](const auto& entry) {
      const int64_t was = from.contains(entry.first) ? from.at(entry.first) : entry.second;
      return size > from.at(symbol) ? entry.second >= was : entry.second <= was;
    };
    std::vector<Sizes> attempts{fixed};
    for (const std::string& other : varied()) {
      if (other != symbol) attempts.emplace_back(fixed).erase(other);
    }
    for (const Sizes& attempt : attempts) {
      const std::optional<Sizes> sizes = usualSizes(model_, shapes_, attempt);
      if (sizes && std::ranges::all_of(*sizes, goesAlong)) return sizes;
    }
    return {};
  }

  // Working sizes come at regular steps, such as every multiple of 32.
  Sizes farthest(const Sizes& from, const std::string& symbol, int64_t goal) const {
    const int64_t start = from.at(symbol);
    const int64_t direction = goal < start ? -1 : 1;
    const int64_t distance = start == 0 && direction > 0 && goal == 1 ? 0 : std::abs(goal - start);
    int64_t period = 1;
    while (period <= std::min(distance, longestPeriod) && !moved(from, symbol, start + direction * period)) ++period;
    if (period > std::min(distance, longestPeriod)) return from;
    int64_t good = 1;
    int64_t bad = distance / period + 1;
    while (good + 1 < bad) {
      const int64_t middle = (good + bad) / 2;
      (moved(from, symbol, start + direction * period * middle) ? good : bad) = middle;
    }
    return moved(from, symbol, start + direction * period * good).value_or(from);
  }

  const Model& model_;
  const Shapes& shapes_;
  std::vector<std::string> free_;
  std::vector<std::string> derived_;  // Those whose name states their size, as "past + sequence" does.
};

// "--minShapes=ids:1x1,mask:1x1", for the inputs that have a dynamic axis.
std::string shapesOption(std::string_view option, const Analysis& analysis, const Sizes& sizes) {
  std::map<ValueId, Dims> inputs;
  for (const Symbol& symbol : analysis.symbolic->symbols()) {
    for (const Place axis : symbol.axes) {
      const auto planned = analysis.feedShapes.inputs.find(axis.value);
      if (planned == analysis.feedShapes.inputs.end() || axis.index >= std::ssize(planned->second)) continue;
      inputs.insert(*planned).first->second[axis.index] = sizes.at(symbol.identifier);
    }
  }
  std::vector<std::string> shapes;
  for (const auto& [input, dims] : inputs) {
    const std::string& name = analysis.model->value(input).name;
    std::vector<std::string> axes;
    for (const int64_t size : dims) axes.push_back(std::to_string(size));
    shapes.push_back((name.find(':') == std::string::npos ? name : '\'' + name + '\'') + ':' + joined(axes, "x"));
  }
  return shellQuoted(fmt::format("--{}={}", option, joined(shapes, ",")));
}

}  // namespace

std::optional<Diagnostic> sizeProfileNote(const Analysis& analysis) {
  const Sizes& usual = analysis.feedShapes.sizes;
  const SizeRange range(analysis);
  const auto hasSize = [&](const Symbol& symbol) { return symbol.axes.empty() || usual.contains(symbol.identifier); };
  if (usual.empty() || !std::ranges::all_of(analysis.symbolic->symbols(), hasSize) || !range.meetsRequirements(usual))
    return {};

  std::vector<std::string> unlimited;
  const Sizes largest = range.largest(usual, unlimited);
  const std::string& path = analysis.model->path();
  const std::string file =
      analysis.model->isAsLoaded() ? std::filesystem::path(path).filename().string() : "model.onnx";
  Diagnostic note{
      .code = codes::sizeProfile,
      .severity = Severity::Note,
      .message = "dynamic axes need a smallest, a usual and a largest size, and these meet the model's requirements",
      .details = {
          joined({"trtexec", shellQuoted("--onnx=" + file), shapesOption("minShapes", analysis, range.smallest(usual)),
                  shapesOption("optShapes", analysis, usual), shapesOption("maxShapes", analysis, largest)},
                 " ")}};
  note.advice.push_back(
      fmt::format("the usual sizes are those of the {}, and only they were built",
                  analysis.feedShapes.chosen.empty() ? "feeds" : "generated feeds, which --dim sets"));
  for (std::string& symbol : unlimited) symbol = symbolText(*analysis.model, *analysis.symbolic->findSymbol(symbol));
  if (!unlimited.empty()) {
    note.advice.push_back(fmt::format("no limit is known for {}, so the largest is about {} times the usual size",
                                      listed(unlimited), roomToGrow));
  }
  return note;
}

}  // namespace onnxscope::target
