#pragma once

#include <QString>

#include <span>

#include "core/base/result.h"

namespace onnxscope {

// A broken model that is built into the program, with feeds that show its fault.
struct Example {
  const char* name;
  const char* title;
  const char* summary;
  const char* provider = "onnxruntime";
};

struct ExampleFiles {
  QString model;
  QString feeds;
};

std::span<const Example> examples();
Result<const Example*> findExample(const QString& name);
bool isExample(const QString& modelPath);
// Runtimes need real files, so it is written to the user's data folder.
Result<ExampleFiles> unpackExample(const Example& example);

}  // namespace onnxscope
