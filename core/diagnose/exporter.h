#pragma once

#include "core/model/model.h"

// Advice in the words of the tool that made the file.
namespace onnxscope {

enum class Exporter {
  TorchScript,  // torch.onnx.export with dynamo=False.
  Dynamo,
  Tf2onnx,
  Skl2onnx,  // And onnxmltools, which takes the same arguments.
  Paddle,
  Jax,
  Unknown,
};

// By the producer's name, or by the traces that remain after an optimiser or a quantiser has put its own there.
Exporter exporterOf(const Model& model);

// The argument that makes axes dynamic: "dynamic_axes". Empty if the exporter is not known.
std::string_view dynamicAxesArgument(const Model& model);
// How to export so that the inputs get the axes that they have in `model`. The `changed` inputs come first, and the
// others keep their dynamic axes.
std::string dynamicAxesAdvice(const Model& model, const std::vector<ValueId>& changed);
// "export with opset_version=17".
std::string opsetAdvice(const Model& model, int64_t opset);
// How the model's code avoids baking a size in.
std::string bakedSizeAdvice(const Model& model);
// How the model's code names the axes of a Squeeze.
std::string squeezeAdvice(const Model& model);

}  // namespace onnxscope
