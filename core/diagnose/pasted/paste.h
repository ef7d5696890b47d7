#pragma once

#include "core/diagnose/examination.h"
#include "core/model/error_location.h"

namespace onnxscope::pasted {

using Phrases = std::initializer_list<std::string_view>;
// An analysis whose first diagnostic explains the message, or nothing if a way of reading the message does not apply.
using Explanation = std::optional<Analysis>;

// A message from elsewhere, and the model that it is about.
class Paste {
 public:
  Paste(const Analysis& given, std::string_view message);

  const Analysis& analysis;
  const Model& model;
  std::string text;  // The lines that tell of the error.
  ErrorLocation location;

  // These three ignore case and spaces, since a line may have been wrapped anywhere.
  bool says(Phrases phrases) const { return textAfter(phrases).has_value(); }
  // The rest of the message after the first of the phrases that it has.
  std::optional<std::string_view> textAfter(Phrases phrases) const;
  // The name that follows, in quotes or up to the next space.
  std::optional<std::string> nameAfter(Phrases phrases) const;
  // Whether the name stands in the message as a word of its own.
  bool mentions(std::string_view name) const;

  // The same message, as if it named this node.
  Paste at(NodeId node) const;
  bool names(NodeId node) const;
  bool isAtLocation(const Diagnostic& found) const;

  // What the checks find for these inputs, on a runtime with the limits that the message quotes.
  Analysis analysed(FeedPlan plan) const;
  // The given feeds, with guessed sizes for the other inputs; nothing if the guess contradicts them.
  std::optional<FeedPlan> withGivenFeeds(FeedPlan guess) const;
  // The given analysis, with one more diagnostic in front.
  Analysis ledBy(Diagnostic found) const;
  // "image is declared float32 [1, 3, 224, 224]".
  Cause declaredCause(ValueId value) const;

 private:
  std::string letters_;  // The text in lower case, without spaces and line breaks.
};

// Moves the first diagnostic that explains the message to the front.
Explanation leading(Analysis result, const std::function<bool(const Diagnostic&)>& explains);
bool isError(const Diagnostic& found);
// Whether it says that the runtime lacks an operator, or a form of one.
bool refusesOperator(const Paste& paste);
// False for a message that is plainly about something else, such as a type or an attribute.
bool mayBeAboutSizes(const Paste& paste);

// The ways to read a message, by the file that each is in.

// setup.cpp: the model is sound, but not what surrounds it.
Explanation byMachine(const Paste& paste);
Explanation byFiles(const Paste& paste);
Explanation byMissingLocale(const Paste& paste);
Explanation byMissingProfile(const Paste& paste);
// interface.cpp: the caller and the model disagree on an input or an output.
Explanation byOutputKind(const Paste& paste);
Explanation byUnknownName(const Paste& paste);
Explanation byMissingInput(const Paste& paste);
Explanation byInputType(const Paste& paste);
Explanation byInputShape(const Paste& paste);
// sizes.cpp: a node fails on sizes that the user's feeds, or the message, give.
Explanation byGivenInputs(const Paste& paste);
Explanation byQuotedSizes(const Paste& paste);
Explanation byQuotedIndex(const Paste& paste);
Explanation byExampleSizes(const Paste& paste);
Explanation bySizesAlone(const Paste& paste);
// known_faults.cpp: the checks have found it, with no help from the message.
Explanation byKnownFault(const Paste& paste);
// refusals.cpp: the node is valid, but that runtime does not take it.
Explanation byBranches(const Paste& paste);
Explanation byRefusal(const Paste& paste);

}  // namespace onnxscope::pasted
