#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/pasted/paste.h"
#include "core/diagnose/refusals/attributes.h"
#include "core/feeds/input_type.h"

namespace onnxscope::pasted {
namespace {

// By file, the first weight that lies in it.
std::map<std::string, ValueId> externalFilesOf(const Model& model) {
  std::map<std::string, ValueId> files;
  for (const ValueId id : model.allValues()) {
    const WeightPtr weight = model.storedData(id);
    if (weight && !weight->externalFile().empty()) files.emplace(weight->externalFile(), id);
  }
  return files;
}

std::string adviceOnExternalData(const Paste& paste, const std::string& file) {
  if (paste.says({"MountedFiles", "preloaded files"}))
    return fmt::format(
        "a browser has no folder, so pass the file to the session: externalData: [{{path: {0}, data: {0}}}]",
        pythonQuoted(file));
  if (paste.says({"out of bounds", "file_length"}))
    return fmt::format("the copy of {} there is cut short or from another export: copy it again, with the model", file);
  return fmt::format("put {} beside the model under that very name, and load the model by its path, not from bytes",
                     file);
}

Explanation byExternalData(const Paste& paste) {
  const std::map<std::string, ValueId> files = externalFilesOf(paste.model);
  const auto named = std::ranges::find_if(files, [&](const auto& entry) {
    return paste.mentions(std::string_view(entry.first).substr(entry.first.rfind('/') + 1));
  });
  const bool isAboutData =
      paste.says({"external data", "External initializer", "Deserialize tensor", "model_path must not be empty"});
  if (files.empty() || (named == files.end() && !isAboutData)) return {};
  const auto isUnreadable = [](const Diagnostic& found) { return found.code == codes::unreadableWeight; };
  if (Explanation found = leading(paste.analysis, isUnreadable)) return found;
  const auto& [file, weight] = named == files.end() ? *files.begin() : *named;
  return paste.ledBy({.code = codes::unreadableWeight,
                      .message = fmt::format("the runtime cannot read {}, which is in order here", file),
                      .value = weight,
                      .causes = {valueCause(paste.model, weight,
                                            fmt::format("the model keeps weights such as {} in that file",
                                                        paste.model.value(weight).name))},
                      .advice = {adviceOnExternalData(paste, file)}});
}

}  // namespace

Explanation byMachine(const Paste& paste) {
  Diagnostic found{.code = codes::runtimeSetup, .node = paste.location.node};
  if (paste.says({"bad_alloc", "bad allocation", "Failed to allocate", "out of memory", "OutOfMemory", "ALLOC_FAILED",
                  "is smaller than requested bytes"})) {
    found.message = found.node ? "the runtime ran out of memory in this node" : "the runtime ran out of memory";
    found.advice = {"feed a smaller batch or shorter inputs, or give the runtime more memory"};
    const ValueId output = found.node ? paste.model.node(found.node).output(0) : ValueId{};
    if (!output) return paste.ledBy(std::move(found));
    found.causes = {valueCause(paste.model, output,
                               fmt::format("it needs room for {}, which is {}", paste.model.value(output).name,
                                           shapeText(paste.analysis.symbolic->of(output))))};
  } else if (!found.node && paste.says({"cannot open shared object", "LoadLibrary failed", "no available backend found",
                                        "driver version is insufficient", "no CUDA-capable device"})) {
    found.message = "the runtime could not start, whatever the model";
    found.advice = {
        "install the library, driver or backend that the message names, in the version that this runtime needs"};
  } else {
    return {};
  }
  return paste.ledBy(std::move(found));
}

Explanation byFiles(const Paste& paste) {
  if (Explanation found = byExternalData(paste)) return found;
  if (!paste.says({"protobuf parsing failed", "INVALID_PROTOBUF", "InvalidProtobuf", "Error parsing message",
                   "No graph was found in the protobuf", "ModelProto does not have a graph"}))
    return {};
  return paste.ledBy({.code = codes::runtimeSetup,
                      .message = "the runtime could not parse the file, although this copy of it is in order",
                      .advice = {"compare the size of the file there with this one: it may be cut short, a pointer of "
                                 "Git LFS, or a web server's error page"}});
}

// The locale is here, but not on that machine.
Explanation byMissingLocale(const Paste& paste) {
  if (!paste.says({"construct locale"})) return {};
  for (const NodeId id : paste.model.allNodes()) {
    if (paste.model.node(id).is("StringNormalizer")) return paste.ledBy(missingLocaleFault(paste.model, id));
  }
  return {};
}

Explanation byMissingProfile(const Paste& paste) {
  if (!paste.says({"no optimization profile", "missing dimensions in profile", "any optimization profile"})) return {};
  Diagnostic found{.code = codes::runtimeSetup,
                   .message = paste.says({"any optimization profile"})
                                  ? "an input's shape lies outside the range that the engine was built for"
                                  : "TensorRT needs a range of sizes for each dynamic input",
                   .advice = {"build the engine with the smallest, the usual and the largest shape of each: trtexec "
                              "--minShapes, --optShapes and --maxShapes",
                              "or pin the sizes in the file: onnxscope edit --dim NAME=SIZE"}};
  for (const ValueId id : paste.model.feedInputs()) {
    const std::optional<Pattern> pattern = patternOf(paste.model.value(id).declared);
    if (pattern && std::ranges::count(*pattern, anySize) == 0) continue;
    if (!found.value || id == paste.location.value) found.value = id;
    if (found.causes.size() < 3) found.causes.push_back(paste.declaredCause(id));
  }
  return found.value ? Explanation(paste.ledBy(std::move(found))) : std::nullopt;
}

}  // namespace onnxscope::pasted
