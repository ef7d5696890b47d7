#include "app/services/target/reasons.h"

#include <algorithm>

#include "core/diagnose/runtime_gist.h"

namespace onnxscope::target {
namespace {

constexpr std::string_view noSuchOperator = "it has no such operator";

struct Reading {
  std::string_view phrase;
  std::string_view reason;
};

// These only put a message into plain words. What a target accepts is never looked up.
constexpr Reading readings[] = {
    // TensorRT.
    {"Plugin not found", noSuchOperator},
    {"was not found in plugin registry", noSuchOperator},
    {"No importer registered for op", noSuchOperator},
    {"UNSUPPORTED_NODE: false", noSuchOperator},
    {"Failed to convert ONNX date type", "it lacks the element type of an input"},
    {"Failed to import initializer", "it lacks the element type of a weight"},
    {"is only allowed before DQ", "it takes a weight of small integers only in a DequantizeLinear"},
    {"must resolve to a build-time constant", "it needs the axes to be constant"},
    {"`zero_point` which is not an initializer", "it needs the zero point to be constant"},
    {"Non-zero zero point", "it needs a zero point of 0"},
    {"only supports symmetric quantization", "it needs a zero point of 0"},
    {"must have same input types", "it would mix two element types in one operation"},
    {"is a shape tensor and must have type", "a size is computed from an input that holds no integers"},
    {"IIfConditionalOutputLayer inputs must have the same shape", "it needs both branches to give one shape"},
    {"Must have inputs with equal ranks", "it needs both branches of an If to give the same number of axes"},
    {"not supported by a dedicated kernel", "it has no kernel for these sizes and types"},
    {"has no runners that implement it", "it has no kernel for these sizes and types"},
    {"Could not find any implementation for node", "it has no kernel for these sizes and types"},
    // OpenCV.
    {"Unsupported operations: ", noSuchOperator},
    {"Can't create layer", noSuchOperator},
    {"DNN/ONNX: unknown input", "it has not met an input of the node yet, and needs the nodes in order"},
    {"unsupported datatype", "it lacks the element type of an input or an output"},
    {"unsupported input/output type", "it lacks this operator for this element type"},
    // OpenVINO.
    {"No conversion rule found for operations", noSuchOperator},
    {"with dynamic rank", "it needs to know how many axes each tensor has"},
    // Any.
    {"Internal Error", "it stops with an internal error"},
    {"The runtime's process crashed", "it crashes"},
};

const Reading* readingOf(std::string_view message) {
  const auto* found = std::ranges::find_if(
      readings, [&](const Reading& reading) { return message.find(reading.phrase) != std::string_view::npos; });
  return found == std::end(readings) ? nullptr : found;
}

// The sentence that an importer's author wrote beside a failed condition.
std::string_view authorsSentence(std::string_view message) {
  if (const size_t start = message.find("&& \""); start != std::string_view::npos) {
    message.remove_prefix(start + 4);
    return message.substr(0, message.find('"'));
  }
  if (const size_t start = message.find("Assertion failed: "); start != std::string_view::npos) {
    const size_t colon = message.find(": ", start + 18);
    if (colon != std::string_view::npos) return message.substr(colon + 2);
  }
  if (const size_t start = message.find("API Usage Error ("); start != std::string_view::npos) {
    message.remove_prefix(start + 17);
    return message.substr(0, message.find(" In "));
  }
  return {};
}

}  // namespace

bool lacksOperator(std::string_view message) {
  const Reading* reading = readingOf(message);
  return reading != nullptr && reading->reason == noSuchOperator;
}

std::string reasonIn(std::string_view message) {
  if (const Reading* reading = readingOf(message)) return std::string(reading->reason);
  std::string_view sentence = authorsSentence(message);
  sentence = sentence.substr(0, sentence.find_last_not_of(".! ") + 1);
  return sentence.empty() ? "" : "it says \"" + runtimeGist(sentence) + '"';
}

}  // namespace onnxscope::target
