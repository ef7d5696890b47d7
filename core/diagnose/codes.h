#pragma once

// The stable codes of diagnostics. docs/diagnostics.md has an entry for each.
namespace onnxscope::codes {

inline constexpr const char* versionTooNew = "version-too-new";
inline constexpr const char* versionTooOld = "version-too-old";
inline constexpr const char* newerThanKnown = "newer-than-known";
inline constexpr const char* missingOpset = "missing-opset";

inline constexpr const char* danglingName = "dangling-name";
inline constexpr const char* duplicateName = "duplicate-name";
inline constexpr const char* repeatedNodeName = "repeated-node-name";
inline constexpr const char* unsortedNodes = "unsorted-nodes";
inline constexpr const char* cycle = "cycle";
inline constexpr const char* recursiveFunction = "recursive-function";

inline constexpr const char* unreadableWeight = "unreadable-weight";
inline constexpr const char* unusedWeight = "unused-weight";
inline constexpr const char* invalidSize = "invalid-size";
inline constexpr const char* unknownOperator = "unknown-operator";
inline constexpr const char* invalidNode = "invalid-node";
inline constexpr const char* invalidAttribute = "invalid-attribute";
inline constexpr const char* invalidSubgraph = "invalid-subgraph";
inline constexpr const char* missingLocale = "missing-locale";
inline constexpr const char* mixedTypes = "mixed-types";
inline constexpr const char* staleType = "stale-type";
inline constexpr const char* unknownRank = "unknown-rank";

inline constexpr const char* missingFeed = "missing-feed";
inline constexpr const char* feedType = "feed-type";
inline constexpr const char* feedRank = "feed-rank";
inline constexpr const char* feedLayout = "feed-layout";
inline constexpr const char* feedSize = "feed-size";
inline constexpr const char* fixedAxis = "fixed-axis";

inline constexpr const char* sharedSymbol = "shared-symbol";
inline constexpr const char* statedSize = "stated-size";
inline constexpr const char* bakedSize = "baked-size";
inline constexpr const char* foldedBatch = "folded-batch";
inline constexpr const char* onlyOneSize = "only-one-size";
inline constexpr const char* emptyAxis = "empty-axis";
inline constexpr const char* looseSqueeze = "loose-squeeze";
inline constexpr const char* sizeMismatch = "size-mismatch";
inline constexpr const char* tableTooShort = "table-too-short";
inline constexpr const char* indexOutOfRange = "index-out-of-range";
inline constexpr const char* outputShape = "output-shape";
inline constexpr const char* staleShape = "stale-shape";

inline constexpr const char* fixedPositions = "fixed-positions";
inline constexpr const char* lostBatch = "lost-batch";
inline constexpr const char* bakedWindow = "baked-window";
inline constexpr const char* bakedCount = "baked-count";
inline constexpr const char* bakedDivisor = "baked-divisor";
inline constexpr const char* constantOutput = "constant-output";
inline constexpr const char* unusedInput = "unused-input";
inline constexpr const char* trainingMode = "training-mode";
inline constexpr const char* unknownFeed = "unknown-feed";
inline constexpr const char* misusedInput = "misused-input";
inline constexpr const char* maskValues = "mask-values";
inline constexpr const char* sharedScale = "shared-scale";
inline constexpr const char* swallowedOverflow = "swallowed-overflow";

inline constexpr const char* nonFinite = "non-finite";
inline constexpr const char* unsupportedOperator = "unsupported-operator";
inline constexpr const char* optimizerFault = "optimizer-fault";
inline constexpr const char* runtimeFailure = "runtime-failure";

inline constexpr const char* nonTensorOutput = "non-tensor-output";
inline constexpr const char* branchShapes = "branch-shapes";
inline constexpr const char* unknownOutput = "unknown-output";
inline constexpr const char* runtimeSetup = "runtime-setup";

inline constexpr const char* refusedByTarget = "refused-by-target";
inline constexpr const char* cpuFallback = "cpu-fallback";
inline constexpr const char* sizeProfile = "size-profile";

inline constexpr const char* cacheMismatch = "cache-mismatch";
inline constexpr const char* encoderMismatch = "encoder-mismatch";
inline constexpr const char* loopsDiffer = "loops-differ";
inline constexpr const char* loopFeed = "loop-feed";

}  // namespace onnxscope::codes
