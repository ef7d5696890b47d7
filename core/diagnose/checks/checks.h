#pragma once

#include <array>

#include "core/diagnose/examination.h"
#include "core/diagnose/silent/checks.h"

namespace onnxscope {

void checkVersions(Examination& exam);
void checkNames(Examination& exam);
void checkWiring(Examination& exam);
void checkWeights(Examination& exam);
void checkOperators(Examination& exam);
void checkImports(Examination& exam);
void checkSubgraphs(Examination& exam);
void checkTypes(Examination& exam);
void checkLoading(Examination& exam);
void checkAttributeValues(Examination& exam);
void checkInputRanks(Examination& exam);
void checkFeeds(Examination& exam);
void checkStatedSizes(Examination& exam);
void checkIndices(Examination& exam);
void checkEmptyAxes(Examination& exam);
void checkLooseSqueezes(Examination& exam);
void checkBakedSizes(Examination& exam);
void checkSharedSymbols(Examination& exam);
void checkConflicts(Examination& exam);
void checkOnlySizes(Examination& exam);
void checkStoredShapes(Examination& exam);
void checkZipMaps(Examination& exam);

// As a runtime meets them: the file, the feeds, the sizes. Among the sizes, the faults that have a repair come first.
inline constexpr std::array allChecks{
    checkVersions,
    checkNames,
    checkWiring,
    checkWeights,
    checkOperators,
    checkImports,
    checkSubgraphs,
    checkTypes,
    checkLoading,
    checkAttributeValues,
    checkInputRanks,
    silent::checkFeedNames,
    checkFeeds,
    silent::checkMisusedInputs,
    checkStatedSizes,
    checkIndices,
    checkEmptyAxes,
    checkLooseSqueezes,
    silent::checkBakedWindows,
    checkBakedSizes,
    checkSharedSymbols,
    silent::checkFixedPositions,
    silent::checkRowOffsets,
    silent::checkLostBatch,
    silent::checkBakedCounts,
    checkConflicts,
    checkOnlySizes,
    checkStoredShapes,
    checkZipMaps,
    silent::checkConstantOutputs,
    silent::checkTrainingMode,
    silent::checkSharedScales,
};

}  // namespace onnxscope
