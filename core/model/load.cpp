#include "core/model/load.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/format/decode.h"
#include "core/model/format/fields.h"
#include "core/model/format/file_kind.h"

namespace onnxscope {

using namespace format;

namespace {

// Tells a model that is cut short from other bytes by its outermost fields.
void checkOutline(Reader reader, int64_t size) {
  bool startsLikeModel = false;
  try {
    Reader first = reader;
    startsLikeModel = first.next() == tag(model_field::IrVersion, Varint) && first.integer() < 128;
    while (reader.next()) {
    }
  } catch (const Malformed& fault) {
    if (!startsLikeModel) refuse("it is not an ONNX model");
    if (fault.missingBytes <= 0 || fault.missingBytes > limits::modelFileBytes) throw;
    refuse("it is truncated: it has {} and needs at least {} more; copy or download it again", counted(size, "byte"),
           byteSizeText(fault.missingBytes));
  }
}

void checkSize(int64_t size) {
  if (size == 0) refuse("it is empty (0 bytes)");
  if (size > limits::modelFileBytes)
    refuse("it has {}, and an ONNX file holds less than 2 GiB; larger weights must be saved as external data",
           byteSizeText(size));
}

ModelPtr decode(std::string_view bytes, LazyBytes* lazy, const std::string& path, const LoadOptions& options,
                const Progress& progress) {
  const Reader reader(bytes, lazy);
  checkOutline(reader, std::ssize(bytes));
  ExternalFiles files(path, options.followLinks);
  PartDecoder decoder(files);
  ModelParts parts = decodeModel(reader, decoder, progress);
  parts.source = std::make_shared<ModelSource>(
      ModelSource{path, lazy ? lazy->file() : nullptr, files.opened(), files.unfollowedLinks()});
  return makeModel(std::move(parts), lazy != nullptr);
}

}  // namespace

Result<ModelPtr> loadModel(const std::string& path, const LoadOptions& options, const Progress& progress) {
  if (progress.cancelled()) return cancelled();
  const auto file = SourceFile::open(path);
  if (!file) return fail(file.error());
  progress.report("Reading the model");
  Result<ModelPtr> model = guarded([&] {
    checkSize((*file)->size());
    LazyBytes bytes(*file);
    return decode(bytes.all(), &bytes, path, options, progress);
  });
  if (model || model.error().cancelled) return model;
  if (const std::string kind = describeImpostor(**file); !kind.empty()) return fail("{} is {}", path, kind);
  return fail("cannot open {}: {}", path, model.error().message);
}

Result<ModelPtr> parseModel(std::string_view bytes, const std::string& path, const LoadOptions& options) {
  Result<ModelPtr> model = guarded([&] {
    checkSize(std::ssize(bytes));
    return decode(bytes, nullptr, path, options, {});
  });
  return model ? model : fail("cannot read the model: {}", model.error().message);
}

}  // namespace onnxscope
