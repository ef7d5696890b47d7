#include "core/model/format/file_kind.h"

#include <algorithm>

namespace onnxscope::format {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view lfsMark = "version https://git-lfs";

struct Signature {
  size_t offset;
  std::string_view mark;
  std::string_view meaning;
};

constexpr Signature signatures[] = {
    {0, lfsMark, "a Git LFS pointer, not the model itself; fetch the model with `git lfs pull`"},
    {0, "PK\3\4",
     "a zip archive, such as a PyTorch checkpoint or an .npz, not an ONNX model; unpack it, or export the model with "
     "torch.onnx.export"},
    {0, "\x80\2", "a Python pickle, such as a PyTorch checkpoint, not an ONNX model; export it to ONNX first"},
    {0, "\x80\4", "a Python pickle, such as a PyTorch checkpoint, not an ONNX model; export it to ONNX first"},
    {0, "\x80\5", "a Python pickle, such as a PyTorch checkpoint, not an ONNX model; export it to ONNX first"},
    {0, "GGUF", "a GGUF model for llama.cpp, not an ONNX model"},
    {4, "ORTM", "in ONNX Runtime's own .ort format; open the .onnx file that it was made from"},
    {4, "TFL3", "a TensorFlow Lite model, not an ONNX model; convert it with tf2onnx"},
    {5, "\0\0\0{"sv, "a safetensors file, which holds weights but no graph; export the model to ONNX first"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model, not an ONNX model; convert it with tf2onnx"},
    {0, "\x93NUMPY", "a NumPy array, not an ONNX model"},
    {0, "\x1F\x8B", "a gzip archive, not an ONNX model; unpack it first"},
    {257, "ustar", "a tar archive, not an ONNX model; unpack it first"},
};

std::string startOf(const SourceFile& file) {
  std::string start(std::min<int64_t>(file.size(), 512), '\0');
  return file.read(0, std::ssize(start), start.data()) ? start : std::string();
}

std::string describeText(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("<!doctype html") || has("<html"))
    return "a web page, not an ONNX model; the download probably saved the page about the file instead of the file";
  if (has("ir_version") || has("irversion")) return "an ONNX model written as text; save it in binary form (onnx.save)";
  return "a text file, not an ONNX model";
}

}  // namespace

bool isLfsPointer(const SourceFile& file) { return file.size() < 1024 && startOf(file).starts_with(lfsMark); }

std::string describeImpostor(const SourceFile& file) {
  const std::string start = startOf(file);
  for (const auto& [offset, mark, meaning] : signatures)
    if (start.size() >= offset && std::string_view(start).substr(offset).starts_with(mark)) return std::string(meaning);
  for (const std::string_view ending : {".onnx_data", ".data"})
    if (file.path().ends_with(ending)) return "a model's external data; open the .onnx file beside it";
  const bool isText = std::ranges::all_of(start, [](unsigned char c) { return c >= ' ' || std::isspace(c); });
  return isText && !start.empty() ? describeText(start) : std::string();
}

}  // namespace onnxscope::format
