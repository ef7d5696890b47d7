#include <filesystem>
#include <fstream>

#include "app/services/reduce.h"
#include "core/base/digest.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/own_files.h"
#include "core/model/save.h"
#include "core/platform/atomic_file.h"
#include "core/platform/python.h"
#include "core/tensor/npy.h"
#include "providers/api/capabilities.h"
#include "providers/api/python_scripts.h"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

// A script starts with the checksums of its own text and of its feeds, by which the next reduction knows that the user
// has not changed them or put other files there.
std::string checksumLine(uint64_t script, uint64_t feeds) {
  return fmt::format("# Written by onnxscope reduce: script {:016x}, feeds {:016x}", script, feeds);
}

uint64_t checksumOfRest(std::istream&& file) {
  Digest digest;
  std::string piece(1 << 16, '\0');
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    digest.addBytes(std::string_view(piece).substr(0, file.gcount()));
  return digest.value();
}

Result<> checkWrittenByReduce(const std::string& script, const std::string& feeds) {
  std::error_code unreadable;
  std::string firstLine;
  const auto check = [&](const std::string& path, std::string_view role) -> Result<> {
    if (!fs::exists(fs::symlink_status(path, unreadable))) return {};
    if (fs::is_regular_file(path, unreadable)) {
      std::ifstream file(path, std::ios::binary);
      if (path == script) std::getline(file, firstLine);
      if (firstLine.find(fmt::format("{} {:016x}", role, checksumOfRest(std::move(file)))) != firstLine.npos) return {};
    }
    return fail("the {} would replace {}, which is not as reduce wrote it: move it away, or choose another name", role,
                path);
  };
  return check(script, "script").and_then([&] { return check(feeds, "feeds"); });
}

bool needsNamedPython(const ProviderConfig& config) {
  const Capabilities& capabilities = capabilitiesOf(config);
  return capabilities.isInPython && !capabilities.pythonScript && !namedPython().empty();
}

// The script runs in the folder of its files, so other paths are absolute.
std::vector<std::string> commandToRun(const ProviderConfig& config, const std::string& model,
                                      const std::string& feeds) {
  std::vector<std::string> command{"onnxscope", "run", model, "--feed", feeds, "--provider", config.spec()};
  if (!config.fallback) command.emplace_back("--no-fallback");
  if (needsNamedPython(config)) command.insert(command.end(), {"--python", userPython().value_or(namedPython())});
  if (!config.customOpLibrary.empty())
    command.insert(command.end(), {"--custom-op-library", fs::absolute(config.customOpLibrary)});
  for (const auto& [key, value] : config.options)
    command.insert(command.end(), {"--provider-option", fmt::format("{}={}", key, value)});
  return command;
}

}  // namespace

std::string Reduction::headline() const {
  return fmt::format("Reduced {} to {} in {}", counted(nodesBefore, "node"), model->allNodes().size(),
                     counted(trials, "trial"));
}

std::string Reduction::privacyText() const {
  const std::string names = listed(kept, "and", kept.size());
  std::vector<std::string> sentences;
  if (kept.empty()) {
    sentences.emplace_back(randomised.empty() ? "It holds no weights or feeds." : "Its weights and feeds are random.");
  } else if (!triedRandomWeights) {
    sentences.push_back(fmt::format("It holds your own values in {}.", names));
  } else {
    sentences.push_back(fmt::format("It still holds your own values in {}, which could not be replaced{}.", names,
                                    randomised.empty() ? "" : "; the other weights and feeds are random"));
  }
  sentences.emplace_back("Names, shapes and the settings of standard operators are yours.");
  if (keptNotes)
    sentences.emplace_back("Any doc strings and metadata are in it too, since the fault did not show without them.");
  if (!config.customOpLibrary.empty()) sentences.emplace_back("The script has the path of your custom operators.");
  if (!config.providerLibrary.empty()) sentences.emplace_back("The script has the path of your plugin.");
  if (config.device.ends_with(".py")) sentences.emplace_back("The script has the path of your provider.");
  if (needsNamedPython(config)) sentences.emplace_back("The script has the path of your Python.");
  if (!config.options.empty()) sentences.emplace_back("The script has your provider options.");
  return joined(sentences, " ");
}

std::string Reduction::python(const std::string& modelFile, const std::string& feedsFile) const {
  const auto script = capabilitiesOf(config).pythonScript;
  if (!script) {
    return fmt::format("import subprocess\n\nsubprocess.run({}, check=True)\n",
                       pythonList(commandToRun(config, modelFile, feedsFile)));
  }
  std::string text = script(config, modelFile, feedsFile);
  if (symptom.kind == Symptom::Kind::Nan)
    text += "assert not any(np.isnan(output).any() for output in outputs), \"an output holds NaN\"\n";
  if (symptom.kind == Symptom::Kind::OptimizerChangesOutputs)
    text += fmt::format(
        "options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL\n"
        "plain = ort.InferenceSession({}, options, providers=providers).run(None, feeds)\n"
        "for optimised, expected in zip(outputs, plain):\n"
        "    np.testing.assert_allclose(optimised, expected, rtol={:g})\n",
        pythonQuoted(modelFile), symptom.tolerance);
  return text;
}

ReductionFiles::ReductionFiles(std::string modelPath) : model(std::move(modelPath)) {
  const std::string stem = model.ends_with(".onnx") ? model.substr(0, model.size() - 5) : model;
  feeds = stem + ".npz";
  script = stem + "_repro.py";
}

Result<> ReductionFiles::checkSpare(const Model& original, const FeedPlan& plan) const {
  ProtectedFiles sources;
  sources.addModel(original);
  for (const auto& [input, origin] : plan.origins) sources.add(origin, "a feed");
  for (const std::string& path : {model, feeds, script})
    if (Result<> spare = sources.checkMayWrite(path); !spare) return spare;
  return checkWrittenByReduce(script, feeds);
}

Result<> ReductionFiles::write(const Reduction& reduction, const Progress& progress) const {
  return guarded([&] {
    orThrow(checkWrittenByReduce(script, feeds));
    orThrow(saveModel(*reduction.model, model, progress));
    orThrow(writeNpz(feeds, reduction.feeds));
    const std::string text = reduction.python(fs::path(model).filename(), fs::path(feeds).filename());
    const uint64_t feedsChecksum = checksumOfRest(std::ifstream(feeds, std::ios::binary));
    orThrow(writeFile(script, checksumLine(Digest().addBytes(text).value(), feedsChecksum) + '\n' + text));
  });
}

}  // namespace onnxscope
