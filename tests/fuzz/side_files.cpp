// The small files that come with a model: settings, labels, recordings, samples and sound.

#include "core/feeds/side_files.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "app/services/media/sound.h"
#include "core/feeds/recording.h"
#include "core/feeds/samples.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

namespace {

const std::string folder = fmt::format("model-{}/", getpid());

std::string written(const std::string& name, std::string_view bytes) {
  std::ofstream(folder + name, std::ios::binary) << bytes;
  return folder + name;
}

ModelPtr modelInFolder() {
  std::filesystem::create_directory(folder);
  const auto model =
      parseModelText(R"(<ir_version: 10, opset_import: ["": 21]> g (float[N] x) => (float[N] y) { y = Relu(x) })");
  return loadModel(written("model.onnx", serializeModel(**model).value())).value();
}

void readAsSettings(const Model& model, std::string_view bytes) {
  for (const char* name : {"config.json", "preprocessor_config.json", "recording.json"}) written(name, bytes);
  std::ignore = generationConfigOf(model);
  std::ignore = imagePreprocessingOf(model);
  std::ignore = soundPreprocessingOf(model);
  std::ignore = labelsOf(model);
  std::ignore = readLabels(written("names.txt", bytes));
}

// The first line names a file that holds the rest.
void readAsFolder(const Model& model, std::string_view bytes) {
  const size_t lineEnd = std::min(bytes.find('\n'), bytes.size());
  std::string name(bytes.substr(0, std::min<size_t>(lineEnd, 60)));
  std::erase_if(name, [](char c) { return c == '/' || c == '\0'; });
  const std::string path = written("0" + name, bytes.substr(std::min(lineEnd + 1, bytes.size())));
  std::ignore = openRecording(folder);
  const Samples samples = Samples::open({folder}).value_or(Samples());
  for (size_t index = 0; index < samples.size(); ++index) std::ignore = samples.read(model, index);
  std::filesystem::remove(path);
}

void readAsSound(std::string_view bytes) {
  const Result<Sound> sound = readSound(written("sound.wav", bytes));
  if (sound && sound->samples.size() < 1000) std::ignore = resampled(*sound, Sound::usualRate);
}

}  // namespace

void exercise(std::string_view bytes) {
  static const ModelPtr model = modelInFolder();
  readAsSettings(*model, bytes);
  readAsFolder(*model, bytes);
  readAsSound(bytes);
}
