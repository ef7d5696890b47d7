#pragma once

#include "app/services/target/questioner.h"
#include "core/feeds/feed_plan.h"

namespace onnxscope::target {

struct Finding {
  Refused refused;  // With the nodes of the original.
  bool isRepaired = true;
};

struct Rewrite {
  std::string title;
  std::string assumption;
};

struct Findings {
  std::vector<Finding> list;
  ModelPtr repaired;  // The original, if nothing helped.
  std::vector<Rewrite> rewrites;
  bool isComplete = true;  // The target took all that was left. Otherwise it may refuse more.
};

// An importer stops at its first refusal. So each is repaired, or else cut out, and the target is asked again.
// `first` is what its answer to the whole model showed.
Findings findAndRepair(Questioner& questioner, const ModelPtr& model, const Feeds& feeds, std::vector<Refused> first,
                       bool mayGuess);

}  // namespace onnxscope::target
