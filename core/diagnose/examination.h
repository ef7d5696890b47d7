#pragma once

#include <unordered_set>

#include "core/diagnose/analysis.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/exporter.h"
#include "core/diagnose/wording.h"
#include "core/shapes/infer.h"

namespace onnxscope {

// What the checks look at, and what they have found so far. They run in order, from the faults that hide others to
// those that follow from others, and each marks what it explains, so that one fault is one diagnostic.
struct Examination {
  // Thrown by infer(), and caught by examine().
  struct Cancelled {};
  static constexpr size_t mostRepairedSingly = 3;

  const ModelPtr& snapshot;
  const Model& model;
  const FeedPlan& plan;
  const RuntimeTraits& runtime;
  const Shapes& symbolic;
  const FeedShapes& feedShapes;
  const Shapes* concrete;  // Null when there are no feeds, or when the model does not take their shapes.
  NodeId focus;            // Where a run failed. Of several nodes that one fault breaks, this one is reported.
  const Progress& progress;
  NodeLoader* loader = nullptr;  // Null if the runtime cannot be asked.

  Diagnostics found;
  std::unordered_set<NodeId> explainedNodes;
  std::unordered_set<ValueId> explainedOutputs;
  std::set<std::string> explainedSymbols;

  // Counts what goes beyond a few dozen of one code and severity, instead of listing it.
  void report(Diagnostic diagnostic);
  // For one that is costly to make: it is made only if it is listed.
  void report(const std::string& code, Severity severity, const std::function<Diagnostic()>& make);
  // Puts one repair of `count` faults first in the diagnostics of that code which it `covers`, if they are more than a
  // few. Repairing them one by one would take an analysis for each.
  void offerForAll(const std::string& code, size_t count, const std::function<Fix()>& make,
                   const std::function<bool(const Diagnostic&)>& covers);
  // How many have been reported, listed or not.
  int countOf(const std::string& code) const;

  // The node to report goes first: the one at the focus, if it is among them.
  std::vector<NodeId> withFocusFirst(std::vector<NodeId> nodes) const;

  ShapesPtr infer(const Model& other, const InferenceOptions& options = {}) const;
  // The shapes of the model, or of one edited from it, on the feeds; the symbolic ones when there are none.
  ShapesPtr inferOnFeeds(const Model& other) const;
  const Shapes& shapes() const { return concrete ? *concrete : symbolic; }
  // Those that no check has explained yet: the one at the focus first, then the certain ones.
  std::vector<const Conflict*> openConflicts() const;
  // Marks the conflicts that a repaired model no longer has, and returns them.
  std::vector<const Conflict*> explainConflictsGoneFrom(const Shapes& repaired);

  // Gives a diagnostic the conflict's node and words, and makes it a warning if that node may not run.
  void describe(const Conflict& conflict, Diagnostic& diagnostic) const;

  std::map<std::pair<std::string, Severity>, int> counts;
};

// What is really fed, for inference.
InferenceOptions feedFacts(const Model& model, const FeedPlan& plan, const FeedShapes& feedShapes);

// Runs every check on an analysis that has its shapes. Errors come first.
Result<Diagnostics> examine(const Analysis& analysis, NodeId focus, const Progress& progress);

// The analysis again, on the sizes that are fed even if we chose them all, and as seen from a node that failed.
Result<AnalysisPtr> reanalyseAt(const Analysis& analysis, NodeId focus, const Progress& progress);

}  // namespace onnxscope
