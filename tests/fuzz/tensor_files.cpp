#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "core/feeds/adaptations.h"
#include "core/feeds/feed_files.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/tensor/overview.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

namespace {

std::string_view suffixFor(std::string_view bytes) {
  if (bytes.starts_with("PK")) return "npz";
  if (bytes.starts_with('\x93')) return "npy";
  if (bytes.starts_with('[') || bytes.starts_with('{')) return "json";
  return !bytes.empty() && bytes[0] > 0 && bytes[0] < ' ' ? "pb" : "csv";
}

void use(const Model& model, ValueId input, const Tensor& tensor) {
  if (tensor.count() > 4096) return;
  for (const Adaptation& adaptation : adaptationsFor(model, input, tensor)) std::ignore = adaptation.apply(tensor);
  std::ignore = tensor.cast(ElementType::String);
  if (tensor.type() == ElementType::String) return;
  histogramOf(tensor, statisticsOf(tensor), 20);
  gridOf(Slice::of(tensor), 3, 4);
  envelopeOf(Slice::of(tensor), 5);
}

}  // namespace

void exercise(std::string_view bytes) {
  static const ModelPtr model = *parseModelText(R"(
      <ir_version: 10, opset_import: ["": 21]>
      g (float[N,3] a, int4[N,2,M] b, string[N] c, seq(float16[]) d, map(int64, float) e) => (float[] y) { y = Relu(a) })");
  const std::string path = fmt::format("feed-{}.{}", getpid(), suffixFor(bytes));
  std::ofstream(path, std::ios::binary) << bytes;
  std::ignore = readFeeds(*model, path);
  for (const ValueId input : model->feedInputs()) {
    if (const auto datum = readFeed(*model, input, path); datum && datum->isTensor()) use(*model, input, datum->tensor);
  }
  std::remove(path.c_str());
}
