#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/api/config.h"

namespace onnxscope {

// The command line, parsed. A command reads the members that it has options for.
struct Options {
  std::string command;  // Empty for the window.
  std::string model;
  std::string output;      // The model, the picture or the outputs that a command writes.
  std::string report;      // A file for the JSON, whatever is printed.
  std::string savedFeeds;  // A file for the inputs, the generated ones too.
  bool json = false;
  bool followLinks = false;
  std::string python;

  std::vector<std::string> feeds;    // FILE or INPUT=FILE.
  std::vector<std::string> dims;     // NAME=SIZE.
  std::vector<std::string> shapes;   // INPUT=1x32x64.
  std::vector<std::string> image;    // KEY=VALUE: how images become tensors.
  std::vector<std::string> samples;  // Folders or files.
  std::string text;
  std::optional<int> sampleRate;
  bool generate = false;
  bool cast = false;
  uint64_t seed = 0;

  std::vector<ProviderConfig> providers;  // At least one; compare has two.
  bool choosesProvider = false;           // Otherwise the window keeps the one that it had.
  const ProviderConfig& provider() const { return providers.front(); }

  // The window, and render.
  std::string example;
  std::string screenshot;
  std::string theme;
  std::string size;
  bool run = false;
  bool flat = false;
  bool horizontal = false;

  // check and run.
  std::vector<std::string> models;  // All that check is given; `model` is the first.
  std::string error;
  std::string until;
  bool step = false;
  bool profile = false;
  int runs = 0;       // 0 for as many as fit into a few seconds.
  std::string sweep;  // NAME or NAME=SIZES.
  bool markdown = false;
  bool strict = false;
  bool skipsOptimizerCheck = false;

  // How run reads the outputs.
  std::string view;
  std::string labels;
  std::string boxFormat;
  double threshold = 0.5;

  // decode.
  std::string encoder;
  std::string tokenIds;
  std::vector<std::string> bindings;  // INPUT=ROLE or OUTPUT=logits.
  std::optional<int64_t> tokens;
  std::optional<int64_t> chunk;
  int64_t overlap = 0;
  std::optional<int64_t> savedStep;
  bool ignoreEnd = false;
  bool noCacheCheck = false;
  bool dryRun = false;

  // cost; the module is also the one that edit extracts and render draws.
  std::string module;
  bool formulas = false;

  // edit and fix.
  std::vector<std::string> axes;           // INPUT:AXIS=NAME_OR_SIZE.
  std::vector<std::string> retypedInputs;  // INPUT=TYPE.
  std::vector<std::string> frozenInputs;   // INPUT, INPUT=VALUES or INPUT=FILE.
  std::vector<std::string> removedInputs;
  std::vector<std::string> keptBefore;  // Nodes at which the model is split.
  std::vector<std::string> keptFrom;
  std::optional<int64_t> opset;
  bool storeShapes = false;
  bool guess = false;

  std::string targetType;  // Of convert.

  // The accuracy to reach.
  std::optional<double> minCosine;
  std::optional<double> minSnr;

  // compare and reduce.
  std::string against;   // Another model.
  std::string expected;  // Saved outputs.
  std::optional<double> tolerance;
  bool blame = false;
  bool randomWeights = false;
};

}  // namespace onnxscope
