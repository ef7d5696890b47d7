#pragma once

#include "providers/api/config.h"

namespace onnxscope {

// What a provider can do, as far as that is known without loading it. Code outside providers/ asks this, and never
// tests a provider's name.
struct Capabilities {
  std::string_view provider;  // As in ProviderConfig.
  std::string_view title;
  // The provider to compare with when the user names only this one.
  std::string_view secondOpinion;
  bool hasDevices = false;
  // It has optimisation levels and passes that can be turned off, and Worker::optimizedModel shows their result.
  bool hasOptimizer = false;
  // It runs the operators that it lacks on another runtime, and RunResult::placement lists those nodes.
  bool borrowsOperators = false;
  // It computes as the standard says, so a proof may fall back on it.
  bool isReference = false;
  // Its profiler holds a record of every kernel call, which a long Loop would fill the memory with.
  bool profilerRecordsEveryCall = false;
  // On its default device, a node loads in a model exactly if it loads alone with the same types. The checks ask it.
  bool loadsNodesAlone = false;
  // It is a script in the user's Python, and may not be installed. It keeps no profile of its own.
  bool isInPython = false;
  // It builds for a range of sizes, which trtexec must be told.
  bool needsSizeProfile = false;
  // The file that ProviderConfig::runtimeLibrary names. For a provider that borrows, it is the lender's.
  std::string_view libraryName;
  // One of its ProviderConfig::options. Empty if it takes none.
  std::string_view exampleOption;
  // See python_scripts.h. Null if the runtime has no Python package.
  std::string (*pythonScript)(const ProviderConfig&, const std::string& modelFile,
                              const std::string& feedsFile) = nullptr;
};

const std::vector<Capabilities>& allCapabilities();
// An unknown provider can do nothing.
const Capabilities& capabilitiesOf(const ProviderConfig& config);

// Somewhere that a model is deployed, which may refuse what the standard allows. Only it can say what it accepts.
bool isTarget(const ProviderConfig& config);

// Every provider with its name and title, but for the user's scripts.
const std::vector<ProviderInfo>& knownProviders();

}  // namespace onnxscope
