// A message from elsewhere is read in each way that could apply, the most telling first. Wherever it can, a reading
// only works out the inputs that the message implies, and leaves the diagnosis to the usual checks.

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/trimmed.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/pasted/paste.h"

namespace onnxscope {
namespace {

Diagnostic unexplainedMessage(const pasted::Paste& paste) {
  const auto [node, value, exact] = paste.location;
  Diagnostic found = unexplainedFailure(paste.analysis, node, value, paste.text);
  if (found.code != codes::runtimeFailure) return found;
  if (node) {
    if (!paste.analysis.plan.given.empty())
      found.details.emplace_back("the sizes of the given feeds fit this node, so the message may be of other inputs");
  } else if (value) {
    found.message = "the runtime refuses " + paste.model.value(value).name;
    found.causes.push_back(paste.declaredCause(value));
  } else {
    found.message = "the message names no node or tensor of this model";
    found.advice.emplace_back("paste the whole message, and check that it is this model's");
  }
  return found;
}

Analysis firstExplanation(const pasted::Paste& paste) {
  using namespace pasted;
  for (const auto reading : {byGivenInputs, byMachine, byOutputKind, byUnknownName, byMissingInput, byInputType,
                             byInputShape, byQuotedSizes, byKnownFault, byFiles, byMissingLocale, byMissingProfile,
                             byBranches, byRefusal, byQuotedIndex, byExampleSizes, bySizesAlone}) {
    if (Explanation found = reading(paste)) return std::move(*found);
  }
  return paste.ledBy(unexplainedMessage(paste));
}

}  // namespace

Result<AnalysisPtr> explainPastedError(const Analysis& analysis, std::string_view message) {
  if (trimmed(message).empty()) return fail("The error message is empty");
  if (std::ssize(message) > limits::pastedMessageBytes) {
    return fail("The error message is longer than the limit of {}. Paste only the lines around the error",
                byteSizeText(limits::pastedMessageBytes));
  }
  const pasted::Paste paste(analysis, message);
  Analysis explained = firstExplanation(paste);
  Diagnostic& first = explained.diagnostics.front();
  first.severity = Severity::Error;
  first.runtimeName = "The runtime";
  first.runtimeMessage = paste.text;
  fillPath(*explained.model, first);
  return std::make_shared<const Analysis>(std::move(explained));
}

}  // namespace onnxscope
