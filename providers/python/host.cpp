#include "providers/python/host.h"

#include <nlohmann/json.hpp>

#include <charconv>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/platform/python.h"
#include "core/tensor/npy.h"
#include "providers/api/exhaustion.h"

namespace onnxscope {

extern const char* const pythonHostScript;

namespace python {
namespace {

using Json = nlohmann::json;
using Stage = RunFailure::Stage;

constexpr int usualTimeLimit = 1800;

int timeLimitOf(const ProviderConfig& config) {
  const auto option = config.options.find("time_limit");
  if (option == config.options.end()) return usualTimeLimit;
  const std::string& text = option->second;
  int seconds = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), seconds).ptr;
  if (end != text.data() + text.size() || seconds < 1) refuse("time_limit is a number of seconds, not \"{}\"", text);
  return seconds;
}

Json entryFor(const std::string& name, const Datum& feed, std::string& elements) {
  if (!feed.isTensor())
    throw RunFailure{Stage::Feed, fmt::format("A provider in Python takes only tensors, and {} is none.", name)};
  const ElementType type = numpyTypeFor(feed.tensor.type());
  const Tensor tensor = orThrow(feed.tensor.cast(type));
  Json entry{{"name", name}, {"type", typeName(type)}, {"shape", tensor.dims()}, {"bytes", tensor.bytes().size()}};
  if (type == ElementType::String)
    entry["strings"] = std::vector(tensor.as<std::string>().begin(), tensor.as<std::string>().end());
  elements.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  return entry;
}

// Takes its elements from the front of `elements`.
Tensor tensorOf(const Json& entry, std::string_view& elements) {
  const std::string typeText = entry.at("type");
  const std::optional<ElementType> type = elementTypeFromName(typeText);
  if (!type) refuse("The provider gave an array of {}, which ONNX does not have.", typeText);
  if (type == ElementType::String) return Tensor::ofStrings(entry.at("shape"), entry.at("strings"));
  const std::string_view own = elements.substr(0, entry.at("bytes"));
  elements.remove_prefix(own.size());
  return orThrow(Tensor::fromPacked(*type, entry.at("shape"), std::as_bytes(std::span(own))));
}

}  // namespace

Host::Host(const ProviderConfig& config, std::string file, std::string source)
    : config_(config), file_(std::move(file)), source_(std::move(source)), mostSeconds_(timeLimitOf(config)) {
  start();
}

void Host::start() {
  const std::string python = orThrow(userPython());
  process_.emplace(python, pythonHostScript);
  firstKeyOfProcess_ = nextKey_;
  try {
    NamedData none;
    const Json reply = call({{"job", "start"},
                             {"file", file_},
                             {"source", source_},
                             {"options", config_.options},
                             {"library", config_.customOpLibrary}},
                            nullptr, Stage::Load, none);
    // Only the target can say which operators it has.
    info_ = {.traits = {.name = reply.at("name"), .version = reply.at("version"), .hasContribOperators = true},
             .library = python,
             .onlyBuilds = !reply.at("runs")};
  } catch (const RunFailure& failure) {
    refuse("{} (in {})", failure.message, python);
  } catch (const Error& error) {
    refuse("{} (in {})", error.message, python);
  }
}

int64_t Host::load(const std::string& path, const NamedData& feeds) {
  if (process_->ending()) start();
  const int64_t key = nextKey_++;
  NamedData none;
  call({{"job", "load"}, {"key", key}, {"path", path}}, &feeds, Stage::Load, none);
  return key;
}

NamedData Host::run(int64_t key, const NamedData& feeds) {
  NamedData outputs;
  call({{"job", "run"}, {"key", key}}, &feeds, Stage::Run, outputs);
  return outputs;
}

Json Host::call(Json request, const NamedData* feeds, Stage stage, NamedData& arrays) {
  std::string elements;
  if (feeds != nullptr) {
    Json& entries = request["arrays"] = Json::array();
    for (const auto& [name, feed] : *feeds) entries.push_back(entryFor(name, feed, elements));
  }
  request["released"] = std::exchange(released_, {});
  const std::string header = request.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  const std::optional<std::string> message = process_->ask(header + elements, mostSeconds_);
  if (!message && process_->ending()->kind == ExitStatus::Kind::TimedOut) {
    refuse("The provider gave no answer in {}. --provider-option time_limit=SECONDS allows it longer.",
           counted(mostSeconds_, "second"));
  }
  if (!message) throw RunFailure{Stage::Crash, endingText()};

  const size_t lineEnd = message->find('\n');
  Json reply = Json::parse(message->substr(0, lineEnd));
  if (reply.contains("error")) throw Error{reply.at("error")};
  if (reply.contains("refusal")) throw RunFailure{stage, reply.at("refusal")};
  std::string_view rest = std::string_view(*message).substr(lineEnd + 1);
  for (const Json& entry : reply.at("arrays")) arrays[entry.at("name")] = tensorOf(entry, rest);
  return reply;
}

std::string Host::endingText() const {
  constexpr size_t lastWords = 400;
  std::string words = output();
  words.erase(0, words.size() - std::min(words.size(), lastWords));
  std::ranges::replace(words, '\n', ' ');
  return crashText(*process_->ending(), words);
}

}  // namespace python
}  // namespace onnxscope
