#include "providers/onnxruntime/session.h"

#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "core/platform/mapped_file.h"
#include "providers/api/external_data.h"
#include "providers/api/stopwatch.h"
#include "providers/onnxruntime/values.h"

namespace onnxscope::ort {
namespace {

Owned<OrtSession> fromBytes(const Library& library, const OrtSessionOptions& options, std::string_view bytes) {
  return library.create(library.api().ReleaseSession, library.api().CreateSessionFromArray, library.environment(),
                        bytes.data(), bytes.size(), &options);
}

Owned<OrtSession> fromFile(const Library& library, const OrtSessionOptions& options, const std::string& path) {
  return library.create(library.api().ReleaseSession, library.api().CreateSession, library.environment(), path.c_str(),
                        &options);
}

// The runtime copies the data while it loads the model.
std::vector<MappedFile> handOver(const Library& library, OrtSessionOptions& options, const ExternalData& external) {
  std::vector<MappedFile> files;
  for (const std::string& name : external.files) {
    const Result<MappedFile> file = MappedFile::open(external.folder + '/' + name);
    if (!file) throw Failure(file.error().message);
    const char* key = name.c_str();
    char* data = files.emplace_back(*file).data();
    const size_t size = file->size();
    library.check(library.api().AddExternalInitializersFromFilesInMemory(&options, &key, &data, &size, 1));
  }
  return files;
}

// A model in memory has no folder in which to look for external data. Releases differ in how they can be told.
Owned<OrtSession> fromModel(const Library& library, const OrtSessionOptions& given, const Model& model) {
  if (model.isAsLoaded()) return fromFile(library, given, model.path());
  const OrtApi& api = library.api();
  const ExternalData external = externalDataOf(model);
  const auto options = library.create(api.ReleaseSessionOptions, api.CloneSessionOptions, &given);
  std::vector<MappedFile> files;
  if (library.hasRelease(21) && !external.hasLinks) {
    library.check(api.AddSessionConfigEntry(options.get(), "session.model_external_initializers_file_folder_path",
                                            external.folder.c_str()));
  } else if (library.hasRelease(18) && external.onlyMainGraph) {
    files = handOver(library, *options, external);
  } else if (!external.files.empty()) {
    return fromFile(library, given, SavedCopy(model).path());
  }
  const Result<std::string> bytes = serializeModel(model);
  if (!bytes) throw Failure(bytes.error().message);
  return fromBytes(library, *options, *bytes);
}

std::map<std::string, ElementType> sequenceItemTypes(const Model& model) {
  std::map<std::string, ElementType> types;
  for (const ValueId input : model.feedInputs()) {
    const DeclaredType* type = &model.value(input).declared;
    if (type->kind == ValueKind::Optional && !type->contained.empty()) type = &type->contained.front();
    if (type->kind == ValueKind::Sequence && !type->contained.empty() && type->contained[0].kind == ValueKind::Tensor)
      types[model.value(input).name] = type->contained[0].element;
  }
  return types;
}

// No call of the C API makes an empty sequence, but a model can.
Owned<OrtValue> emptySequence(const Library& library, ElementType itemType) {
  const OrtApi& api = library.api();
  const std::string text =
      fmt::format(R"(<ir_version: 7, opset_import: ["": 13]> empty () => (s) {{ s = SequenceEmpty<dtype = {}>() }})",
                  static_cast<int>(itemType));
  const auto options = library.create(api.ReleaseSessionOptions, api.CreateSessionOptions);
  library.check(api.DisablePerSessionThreads(options.get()));
  const Owned<OrtSession> session = fromModel(library, *options, *parseModelText(text).value());
  const char* output = "s";
  return library.create(api.ReleaseValue, api.Run, session.get(), nullptr, nullptr, nullptr, 0, &output, 1);
}

}  // namespace

Session::Session(const Library& library, const OrtSessionOptions& options, const Model& model)
    : library_(&library), session_(fromModel(library, options, model)), itemTypes_(sequenceItemTypes(model)) {}

Owned<OrtValue> Session::inputValue(const std::string& name, const Datum& datum) const {
  if (datum.kind != Datum::Kind::Sequence || !datum.items.empty()) return toValue(*library_, datum);
  const auto itemType = itemTypes_.find(name);
  if (itemType == itemTypes_.end())
    throw Failure(fmt::format(
        "Input with name: {} cannot be given an empty sequence, since it is no sequence of tensors.", name));
  return emptySequence(*library_, itemType->second);
}

std::vector<Datum> Session::run(const NamedData& feeds, const std::vector<std::string>& outputs, double* seconds,
                                Outputs handover) {
  const OrtApi& api = library_->api();
  std::vector<Owned<OrtValue>> owned;
  std::vector<const char*> inputNames;
  std::vector<const OrtValue*> inputs;
  for (const auto& [name, datum] : feeds) {
    if (datum.kind == Datum::Kind::None) continue;
    inputNames.push_back(name.c_str());
    inputs.push_back(owned.emplace_back(inputValue(name, datum)).get());
  }
  std::vector<const char*> outputNames;
  for (const std::string& name : outputs) outputNames.push_back(name.c_str());
  std::vector<OrtValue*> values(outputs.size());

  const Stopwatch stopwatch;
  OrtStatus* status = api.Run(session_.get(), runOptions_.get(), inputNames.data(), inputs.data(), inputs.size(),
                              outputNames.data(), outputNames.size(), values.data());
  if (seconds) *seconds = stopwatch.seconds();
  std::vector<std::shared_ptr<OrtValue>> owners;
  for (OrtValue* value : values) owners.emplace_back(Owned<OrtValue>(value, api.ReleaseValue));
  library_->check(status);

  std::vector<Datum> results;
  for (size_t i = 0; i < values.size(); ++i) {
    // An output that is an input too points into the feed.
    const bool isLent = handover == Outputs::Lent && !feeds.contains(outputs[i]);
    results.push_back(toDatum(*library_, values[i], isLent ? owners[i] : nullptr));
  }
  return results;
}

void Session::logOnlyWarnings() {
  const OrtApi& api = library_->api();
  runOptions_ = library_->create(api.ReleaseRunOptions, api.CreateRunOptions);
  library_->check(api.RunOptionsSetRunLogSeverityLevel(runOptions_.get(), ORT_LOGGING_LEVEL_WARNING));
}

std::vector<Assignment> Session::assignments() const {
  if (!library_->hasRelease(24)) return {};
  const OrtApi& api = library_->api();
  std::vector<Assignment> assignments;
  const OrtEpAssignedSubgraph* const* parts = nullptr;
  const auto partCount = library_->get<size_t>(api.Session_GetEpGraphAssignmentInfo, session_.get(), &parts);
  for (const OrtEpAssignedSubgraph* part : std::span(parts, partCount)) {
    const std::string provider = shortProviderName(library_->get<const char*>(api.EpAssignedSubgraph_GetEpName, part));
    const OrtEpAssignedNode* const* nodes = nullptr;
    const auto nodeCount = library_->get<size_t>(api.EpAssignedSubgraph_GetNodes, part, &nodes);
    for (const OrtEpAssignedNode* node : std::span(nodes, nodeCount)) {
      assignments.push_back({library_->get<const char*>(api.EpAssignedNode_GetName, node),
                             library_->get<const char*>(api.EpAssignedNode_GetOperatorType, node), provider});
    }
  }
  return assignments;
}

std::string Session::endProfiling() {
  const OrtApi& api = library_->api();
  auto* allocator = library_->get<OrtAllocator*>(api.GetAllocatorWithDefaultOptions);
  char* text = library_->get<char*>(api.SessionEndProfiling, session_.get(), allocator);
  std::string path = text;
  library_->check(api.AllocatorFree(allocator, text));
  return path;
}

}  // namespace onnxscope::ort
