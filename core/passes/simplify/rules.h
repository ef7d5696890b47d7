#pragma once

#include "core/passes/simplify/simplify.h"
#include "core/rewrite/driver.h"
#include "core/rewrite/queries.h"

// The parts of the simplifier.
namespace onnxscope::rewrite {

using Rules = std::vector<Rule>;

// What folding may still spend, over all rounds.
struct FoldingBudget {
  int64_t fileBytes = 0;    // How much the weights may grow.
  int64_t memoryBytes = 0;  // Past this, a result is computed again when it is read.
};

// constants.cpp
Rule foldKnownSizes();
Rule foldConstants(const SimplifyOptions& options, FoldingBudget& budget);
Rule foldDecidedIf();
// no_ops.cpp
Rules noOpRules();
// chains.cpp
Rules chainRules();
// around_elementwise.cpp
Rule cancelAroundElementwise();
// duplicate_nodes.cpp. It remembers the nodes that it has seen, so it serves one rewriter.
Rule mergeDuplicateNodes();
// One for each file of fusions/, whose function has the file's name.
Rules fusionRules();

// duplicate_weights.cpp. A matrix of more than `leastTransposedBytes` that is another one transposed goes too.
Result<> mergeDuplicateWeights(Rewriter& rewriter, int64_t leastTransposedBytes, Tally& tally,
                               const Progress& progress);
// sizes/rewrite_sizes.cpp
Result<> rewriteSizes(Rewriter& rewriter, const Shapes& shapes, Tally& tally, const Progress& progress);

}  // namespace onnxscope::rewrite
