#include "app/services/target/size_profile.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "app/services/target/reasons.h"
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
constexpr std::string_view exportedFile = "EXPORTED.onnx";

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

SizeProfile::Inputs inputsAt(const Analysis& analysis, const Sizes& sizes) {
  std::map<ValueId, Dims> byId;
  for (const Symbol& symbol : analysis.symbolic->symbols()) {
    for (const Place axis : symbol.axes) {
      const auto planned = analysis.feedShapes.inputs.find(axis.value);
      if (planned == analysis.feedShapes.inputs.end() || axis.index >= std::ssize(planned->second)) continue;
      byId.insert(*planned).first->second[axis.index] = sizes.at(symbol.identifier);
    }
  }
  SizeProfile::Inputs inputs;
  for (const auto& [id, dims] : byId) inputs.emplace_back(analysis.model->value(id).name, dims);
  return inputs;
}

// "--minShapes=ids:1x1,mask:1x1".
std::string shapesOption(std::string_view option, const SizeProfile::Inputs& inputs) {
  std::vector<std::string> shapes;
  for (const auto& [name, dims] : inputs) {
    std::vector<std::string> axes;
    for (const int64_t size : dims) axes.push_back(std::to_string(size));
    shapes.push_back((name.find(':') == std::string::npos ? name : '\'' + name + '\'') + ':' + joined(axes, "x"));
  }
  return shellQuoted(fmt::format("--{}={}", option, joined(shapes, ",")));
}

std::string trtexecCommand(const Model& model, const SizeProfile& profile) {
  const bool isFile = model.isAsLoaded() && !model.path().empty();
  const std::string file = isFile ? std::filesystem::path(model.path()).filename().string() : std::string(exportedFile);
  return joined({"trtexec", shellQuoted("--onnx=" + file), shapesOption("minShapes", profile.smallest),
                 shapesOption("optShapes", profile.usual), shapesOption("maxShapes", profile.largest)},
                " ");
}

}  // namespace

std::optional<SizeProfile> sizeProfileOf(const Analysis& analysis) {
  const Sizes& usual = analysis.feedShapes.sizes;
  const SizeRange range(analysis);
  const auto hasSize = [&](const Symbol& symbol) { return symbol.axes.empty() || usual.contains(symbol.identifier); };
  if (usual.empty() || !std::ranges::all_of(analysis.symbolic->symbols(), hasSize) || !range.meetsRequirements(usual))
    return {};
  SizeProfile profile{.smallest = inputsAt(analysis, range.smallest(usual)), .usual = inputsAt(analysis, usual)};
  profile.largest = inputsAt(analysis, range.largest(usual, profile.unlimited));
  return profile;
}

ProviderConfig withSizeProfile(ProviderConfig config, const SizeProfile& profile) {
  const auto asJson = [](const SizeProfile::Inputs& inputs) {
    return nlohmann::json(std::map(inputs.begin(), inputs.end()))
        .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  config.options["smallest"] = asJson(profile.smallest);
  config.options["largest"] = asJson(profile.largest);
  return config;
}

Diagnostic sizeProfileDiagnostic(const Analysis& analysis, const SizeProfile& profile,
                                 const std::optional<RunFailure>& refusal) {
  const Model& model = *analysis.model;
  const std::string& name = analysis.runtime.name;
  Diagnostic found{.code = codes::sizeProfile, .severity = Severity::Note};
  if (refusal) {
    found.severity = Severity::Warning;
    found.message = name + " builds the model for the fed sizes, but not for a range of sizes";
    found.details = {trtexecCommand(model, {profile.usual, profile.usual, profile.usual}),
                     fmt::format("it refused {} {}", shapesOption("minShapes", profile.smallest),
                                 shapesOption("maxShapes", profile.largest))};
    if (const std::string reason = reasonIn(refusal->message); !reason.empty())
      found.causes.push_back({.message = reason});
    found.advice.emplace_back(
        "pinning the axes that never change, with `simplify --dim NAME=SIZE`, may let the others vary");
    found.runtimeName = name;
    found.runtimeMessage = refusal->message;
    return found;
  }
  found.message = name + " builds the model for this range of sizes, which meets its requirements";
  found.details = {trtexecCommand(model, profile)};
  found.advice.push_back(fmt::format("the usual sizes are those of the {}", analysis.feedShapes.chosen.empty()
                                                                                ? "feeds"
                                                                                : "generated feeds, which --dim sets"));
  std::vector<std::string> unlimited;
  for (const std::string& symbol : profile.unlimited)
    unlimited.push_back(symbolText(model, *analysis.symbolic->findSymbol(symbol)));
  if (!unlimited.empty()) {
    found.advice.push_back(fmt::format("no limit is known for {}, so the largest is about {} times the usual size",
                                       listed(unlimited), roomToGrow));
  }
  return found;
}

void nameExportedFile(Diagnostics& diagnostics, const std::string& path) {
  const std::string unnamed = fmt::format("trtexec --onnx={} ", exportedFile);
  for (Diagnostic& found : diagnostics) {
    if (found.code == codes::sizeProfile && found.details.front().starts_with(unnamed))
      found.details.front().replace(0, unnamed.size(), "trtexec " + shellQuoted("--onnx=" + path) + ' ');
  }
}

}  // namespace onnxscope::target
