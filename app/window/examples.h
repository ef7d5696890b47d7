#pragma once

#include <QString>

#include <span>

#include "core/base/result.h"

namespace onnxscope {

class Workbench;

// A broken model that is built into the program, with feeds that show its fault.
struct Example {
  // What it takes to see the fault.
  enum class Action { Run, CompareWithExpected, Decode };

  const char* name;
  const char* title;
  const char* summary;
  Action action = Action::Run;
  const char* provider = "onnxruntime";
};

struct ExampleFiles {
  QString model;
  QString feeds;
};

std::span<const Example> examples();
// The first of examples(): one for each story of the manual.
std::span<const Example> storyExamples();
Result<const Example*> findExample(const QString& name);
bool isExample(const QString& modelPath);
// Runtimes need real files, so it is written to the user's data folder.
Result<ExampleFiles> unpackExample(const Example& example);
// Takes the action of the example, which must be open.
void showFaultOfExample(Workbench& workbench, const QString& name);

}  // namespace onnxscope
