// Any diagnostic of the checks can explain a message. The evidence is that the message names its place or one of its
// causes, or has the words that runtimes use for its kind of fault. So a new check needs no code here.

#include <algorithm>

#include "core/diagnose/pasted/paste.h"

namespace onnxscope::pasted {
namespace {

using Codes = std::vector<std::string_view>;

// The codes of the faults that have nothing to do with sizes, and that the message has the words for.
Codes faultsOfFileIn(const Paste& paste) {
  using namespace codes;
  Codes found;
  const auto topic = [&](Phrases phrases, const Codes& explaining) {
    if (paste.says(phrases)) found.insert(found.end(), explaining.begin(), explaining.end());
  };
  topic({"IR version", "is till opset", "is under development"}, {versionTooNew});
  topic({"opset 7 or above", "opset 7 and above"}, {versionTooOld});
  topic({"No opset import", "Missing opset"}, {missingOpset});
  topic({"is not a graph input", "does not exist in the graph", "not output of any previous", "topological", "acyclic"},
        {danglingName, unsortedNodes, cycle});
  topic({"Duplicate definition", "single static assignment", "name is not unique"}, {duplicateName});
  topic({"same node name"}, {repeatedNodeName});
  topic({"external data", "External initializer", "Deserialize tensor", "cannot get file size", "No such file"},
        {unreadableWeight});
  topic({"Unrecognized attribute", "Required attribute", "Mismatched attribute", "has input size", "has output size"},
        {invalidNode, invalidAttribute});
  topic({"Type Error", "inconsistent type", "has unsupported type", "incompatible types", "same data type"},
        {mixedTypes, staleType});
  topic({"dynamic rank"}, {unknownRank});
  topic({"construct locale"}, {missingLocale});
  if (refusesOperator(paste)) found.insert(found.end(), {unknownOperator, unsupportedOperator});
  return found;
}

Codes faultsOfStoredShapesIn(const Paste& paste) {
  if (!paste.says({"re-use buffer", "merge shape info", "merging shape info", "existing shape differ",
                   "Expected shape from model"}))
    return {};
  return {codes::staleShape, codes::sharedSymbol, codes::outputShape};
}

// These give wrong values, or only restrict the sizes, so being at the failing node is no sign of being its cause.
bool raisesNoError(const Diagnostic& found) {
  using namespace codes;
  const Codes silent{onlyOneSize, lostBatch,    bakedDivisor, constantOutput,
                     unusedInput, trainingMode, maskValues,   sharedScale};
  return std::ranges::count(silent, found.code) > 0;
}

bool isBehindLocation(const Paste& paste, const Diagnostic& found) {
  const ValueId value = paste.location.value;
  return (value && std::ranges::count(found.misdeclared, value) > 0) ||
         std::ranges::any_of(found.causes, [&](const Cause& cause) {
           return paste.names(cause.node) || (value && std::ranges::count(cause.values, value) > 0);
         });
}

// 0 if nothing speaks for it.
int evidenceFor(const Paste& paste, const Codes& topics, const Diagnostic& found) {
  const bool isOnTopic = std::ranges::count(topics, found.code) > 0;
  const bool isHere = paste.isAtLocation(found);
  const bool isBehind = isBehindLocation(paste, found);
  const bool namesOperator = found.node && paste.mentions(paste.model.node(found.node).opType);
  const bool namesCause = std::ranges::any_of(found.causes, [&](const Cause& cause) {
    // A short name may be a word of the message by chance.
    return cause.name.size() > 4 && paste.mentions(cause.name);
  });
  const bool namesNothing = !paste.location.node && !paste.location.value;
  if (!isError(found)) {
    const bool fitsPlace = isHere || isBehind || (namesNothing && found.severity == Severity::Warning);
    const bool mayFailHere = isHere && topics.empty() && found.severity == Severity::Warning && !raisesNoError(found);
    if (!(isOnTopic && fitsPlace) && !mayFailHere) return 0;
  } else if (!isHere && !isOnTopic &&
             (!topics.empty() || !(isBehind || (namesNothing && (namesOperator || namesCause))))) {
    return 0;
  }
  return 8 * isHere + 4 * isOnTopic + 2 * isBehind + (namesOperator || namesCause) + isError(found);
}

Explanation withBestEvidence(const Paste& paste, const Codes& topics, const Analysis& analysis) {
  int best = 0;
  for (const Diagnostic& found : analysis.diagnostics) best = std::max(best, evidenceFor(paste, topics, found));
  if (best == 0) return {};
  return leading(analysis, [&](const Diagnostic& found) { return evidenceFor(paste, topics, found) == best; });
}

}  // namespace

bool mayBeAboutSizes(const Paste& paste) { return faultsOfFileIn(paste).empty(); }

Explanation byKnownFault(const Paste& paste) {
  Codes topics = faultsOfFileIn(paste);
  std::ranges::copy(faultsOfStoredShapesIn(paste), std::back_inserter(topics));
  // Some faults show only on the runtime that wrote the message, and others only on ours.
  Explanation found = withBestEvidence(paste, topics, paste.analysed(paste.analysis.plan));
  return found ? found : withBestEvidence(paste, topics, paste.analysis);
}

}  // namespace onnxscope::pasted
