#pragma once

#include "core/model/editor.h"

// Changes to parts of a model that a file can hold in more than one place.
namespace onnxscope {

// Of an initializer, a Constant or a ConstantOfShape, for all its readers.
void replaceStoredData(ModelEditor& editor, ValueId value, WeightPtr data);

// The model and each of its functions import opsets of their own.
std::vector<std::vector<Opset>*> importLists(ModelEditor& editor);

// Weights had to be listed as inputs before version 4. From then on that would make them defaults, so they are taken
// out.
void setIrVersion(ModelEditor& editor, int64_t version);

}  // namespace onnxscope
