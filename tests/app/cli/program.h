#pragma once

#include <QJsonDocument>

#include "tests/support/scratch.h"

namespace onnxscope {

// What a call of the program left.
struct Outcome {
  int status = -1;  // -1 if it crashed or hung.
  QByteArray output;
  QByteArray errors;

  // Null unless the standard output is JSON and nothing else.
  QJsonDocument json() const { return QJsonDocument::fromJson(output); }
};

// The real onnxscope, with no display, working in a scratch folder that also takes its settings.
class ProgramRun {
 public:
  // Standard output goes to the file, if one is named.
  Outcome call(const QStringList& arguments, const QString& outputFile = {}) const;
  // `feed` is one of the example's, such as "bad.npz".
  Outcome callOnExample(const char* command, const char* example, const char* feed,
                        const QStringList& options = {}) const;
  // Saves ONNX text, as for modelFromText, in the folder.
  void writeModel(const std::string& name, std::string_view text) const;

  Scratch folder;
};

}  // namespace onnxscope

// Fails the test, showing all that was printed, unless the call had this exit status and printed the text.
#define VERIFY_EXITS(outcome, expected, text)                                  \
  do {                                                                         \
    const Outcome& checked = (outcome);                                        \
    const QByteArray printed = checked.output + checked.errors;                \
    QVERIFY2(checked.status == (expected) && printed.contains(text),           \
             "status " + QByteArray::number(checked.status) + ": " + printed); \
  } while (false)
