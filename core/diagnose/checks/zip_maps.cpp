#include "core/passes/repairs/zip_maps.h"

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"

namespace onnxscope {
namespace {

std::vector<std::string> classLabelsOf(const Node& zipMap) {
  std::vector<std::string> labels;
  if (const Attribute* words = zipMap.attribute("classlabels_strings")) labels = words->strings;
  for (const int64_t number : zipMap.intsAttribute("classlabels_int64s").value_or(std::vector<int64_t>{}))
    labels.push_back(std::to_string(number));
  return labels;
}

}  // namespace

void checkZipMaps(Examination& exam) {
  const Model& model = exam.model;
  for (const ValueId output : model.mainGraph().outputs) {
    const NodeId zipMap = zipMapBehind(model, output);
    if (!zipMap) continue;
    const std::string& name = model.value(output).name;
    exam.report({.code = codes::nonTensorOutput,
                 .severity = Severity::Note,
                 .message = fmt::format("{} is a list of maps, which Triton and JavaScript cannot read", name),
                 .node = zipMap,
                 .value = output,
                 .causes = {nodeCause(model, zipMap, "ZipMap turns each row of scores into a map from class to score")},
                 .advice = {"with skl2onnx, convert with options={'zipmap': False}; with onnxmltools, zipmap=False"},
                 .fixes = {Fix::guess(
                     removeZipMaps(),
                     fmt::format("your program will read {} as a tensor with a column for each of the classes {}", name,
                                 listed(classLabelsOf(model.node(zipMap)))))}});
  }
}

}  // namespace onnxscope
