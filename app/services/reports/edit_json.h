#pragma once

#include "app/services/fix.h"
#include "app/services/reduce.h"
#include "app/services/reports/json.h"
#include "app/services/simplify.h"
#include "core/passes/changes.h"

namespace onnxscope {

std::string_view outcomeName(ProofStep::Outcome outcome);
Json proofJson(const Proof& proof);
Json changesJson(const std::vector<Change>& changes);
Json fixOutcomeJson(const Model& original, const FixOutcome& outcome, const std::vector<Change>& changes);
Json simplificationJson(const Model& original, const ProvenSimplification& result);
Json reductionJson(const Reduction& reduction, const ReductionFiles& files, const Feeds& feeds);

}  // namespace onnxscope
