#include "app/cli/profile_option.h"

#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

struct SweepOption {
  const Symbol* symbol;
  std::vector<int64_t> sizes;
};

// NAME or NAME=SIZES, where the name may hold "=".
SweepOption parseSweepOption(const Analysis& analysis, std::string_view text) {
  const Shapes& shapes = *analysis.symbolic;
  const size_t equals = shapes.findSymbol(text) != nullptr ? text.npos : text.rfind('=');
  const Symbol* symbol = shapes.findSymbol(text.substr(0, equals));
  if (symbol == nullptr || symbol->axes.empty()) {
    std::vector<std::string> names;
    for (const Symbol& each : shapes.symbols()) {
      if (!each.axes.empty()) names.push_back(each.identifier);
    }
    refuse("--sweep {}: the inputs have no such symbol; they have {}", text, names.empty() ? "none" : listed(names));
  }
  if (equals == text.npos) return {symbol, usualSweepSizes(analysis, *symbol)};
  const auto sizes = parseSweepSizes(text.substr(equals + 1));
  if (!sizes) refuse("--sweep {}: {}", text, sizes.error().message);
  return {symbol, *sizes};
}

}  // namespace

std::optional<Profile> requestedProfile(const Options& options, Worker& worker, const DiagnosedRun& run) {
  if (!options.profile) return {};
  const Analysis& analysis = *run.analysis;
  const SweepOption swept = options.sweep.empty() ? SweepOption{} : parseSweepOption(analysis, options.sweep);
  if (run.result.failure) return {};
  Profile profile = summariseProfile(analysis.model, analysis.symbolic, run.result);
  const Progress progress = terminal::progress();
  profile.timing = orThrow(timeRuns(worker, analysis.model, run.feeds.data, run.config, options.runs, progress));
  if (swept.symbol != nullptr)
    profile.sweep = orThrow(sweep(worker, analysis, run.config, *swept.symbol, swept.sizes, options.runs, progress));
  return profile;
}

}  // namespace onnxscope
