#include "app/services/media/hugging_face.h"

#include <filesystem>

#include "core/base/guarded.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/feeds/side_files.h"
#include "core/model/model.h"
#include "core/platform/python.h"

namespace onnxscope {

extern const char* const huggingFaceScript;

HuggingFaceMessage askHuggingFace(const Model& model, std::string_view job, std::string_view fileName,
                                  HuggingFaceMessage request, const Progress& progress) {
  constexpr int mostSeconds = 120;
  const std::filesystem::path file = sideFile(model, fileName);
  if (file.empty()) refuse("There is no {} beside {}", fileName, model.path());
  if (std::filesystem::file_size(file) > limits::tokenizerBytes)
    refuse("{}: it is larger than the limit of {}", file.string(), byteSizeText(limits::tokenizerBytes));
  request.json["job"] = job;
  request.json["file"] = file.string();
  request.json["most_seconds"] = mostSeconds;
  const std::string reply = orThrow(runPython(huggingFaceScript, jsonText(request.json, -1) + '\n' + request.arrays,
                                              file.parent_path(), mostSeconds, progress));
  const size_t end = reply.find('\n');
  if (end == std::string::npos) refuse("{} gave no answer. Is it a Python?", orThrow(userPython()));
  return {Json::parse(reply.substr(0, end)), reply.substr(end + 1)};
}

}  // namespace onnxscope
