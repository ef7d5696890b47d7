#pragma once

#include "core/diagnose/examination.h"

// The checks for faults that raise no error.
namespace onnxscope::silent {

void checkFeedNames(Examination& exam);
void checkMisusedInputs(Examination& exam);
void checkBakedWindows(Examination& exam);
void checkFixedPositions(Examination& exam);
void checkRowOffsets(Examination& exam);
void checkLostBatch(Examination& exam);
void checkBakedCounts(Examination& exam);
void checkConstantOutputs(Examination& exam);
void checkTrainingMode(Examination& exam);
void checkSharedScales(Examination& exam);

}  // namespace onnxscope::silent
