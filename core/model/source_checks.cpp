// The functions of load.h and links.h that ask about the files of a loaded model.

#include "core/model/format/census.h"
#include "core/model/format/fields.h"
#include "core/model/format/storage.h"
#include "core/model/links.h"
#include "core/model/load.h"
#include "core/model/model_data.h"

namespace onnxscope {

using namespace format;

namespace {

// Tensors in fields that are carried along unread could name any file, and could not be moved with the model.
void checkUnread(std::string_view extra, Message message, std::string_view place) {
  if (extra.starts_with(valueLeftOut)) extra.remove_prefix(1);
  if (censusOf(Reader(extra), message).externalTensors > 0)
    refuse("the model has external data in {}, where onnxscope cannot check it", place);
}

void checkExternal(const WeightPtr& weight) {
  if (!weight) return;
  if (weight->storage().isExternal) orThrow(weight->check());
  checkExternal(weight->storage().sparseValues);
  checkExternal(weight->storage().sparseIndices);
}

void checkAttributes(const std::vector<Attribute>& attributes) {
  for (const Attribute& attribute : attributes) {
    checkUnread(attribute.extra, Message::Attribute, "an attribute of the wrong type");
    for (const WeightPtr& weight : attribute.tensors) checkExternal(weight);
  }
}

}  // namespace

Result<> checkExternalData(const Model& model) {
  return guarded([&] {
    checkUnread(model.header().extra, Message::Model, "its training graphs");
    for (const ValueId id : model.allValues()) checkExternal(model.value(id).weight);
    for (const NodeId id : model.allNodes()) checkAttributes(model.node(id).attributes);
    for (const GraphId id : model.functions()) checkAttributes(model.graph(id).function->attributeDefaults);
  });
}

Result<> checkSourceUnchanged(const Model& model) {
  const ModelSource& source = *model.data().parts.source;
  for (const auto& file : source.dataFiles)
    if (Result<> unchanged = file->checkUnchanged(); !unchanged) return unchanged;
  return source.file ? source.file->checkUnchanged() : Result<>();
}

const std::vector<std::string>& unfollowedLinks(const Model& model) {
  return model.data().parts.source->unfollowedLinks;
}

}  // namespace onnxscope
