#include "tests/support/layered_model.h"

#include "core/base/result.h"
#include "tests/support/models.h"

namespace onnxscope {
namespace {

constexpr std::string_view layerText = R"(
  ["/model/layers.{0}/attn/q_proj/MatMul"] q{0} = MatMul(h{0}, w)
  ["/model/layers.{0}/attn/Shape"] shape{0} = Shape<end = 2>(q{0})
  ["/model/layers.{0}/attn/Constant"] width{0} = Constant<value = int64[1] {{2}}>()
  ["/model/layers.{0}/attn/Concat"] target{0} = Concat<axis = 0>(shape{0}, width{0})
  ["/model/layers.{0}/attn/Reshape"] heads{0} = Reshape(q{0}, target{0})
  ["/model/layers.{0}/attn/Concat_1"] "present.{0}" = Concat<axis = 1>("past.{0}", heads{0})
  ["/model/layers.{0}/attn/Add"] masked{0} = Add(heads{0}, bias)
  ["/model/layers.{0}/attn/Softmax"] scores{0} = Softmax(masked{0})
  ["/model/layers.{0}/Add"] middle{0} = Add(h{0}, scores{0})
  ["/model/layers.{0}/mlp/up/MatMul"] up{0} = MatMul(middle{0}, w)
  ["/model/layers.{0}/mlp/Relu"] active{0} = Relu(up{0})
  ["/model/layers.{0}/mlp/down/MatMul"] down{0} = MatMul(active{0}, w)
  ["/model/layers.{0}/Add_1"] h{1} = Add(middle{0}, down{0}))";

}  // namespace

ModelPtr layeredModel(int layers) {
  std::string inputs, outputs, nodes;
  for (int layer = 0; layer < layers; ++layer) {
    inputs += fmt::format(R"(, float[batch, past, 2] "past.{}")", layer);
    outputs += fmt::format(R"(, float[batch, total, 2] "present.{}")", layer);
    nodes += fmt::format(layerText, layer, layer + 1);
  }
  return modelFromText(fmt::format(R"(
    decoder (float[batch, sequence, 2] x, float[batch, sequence, 1] mask{}) => (float[batch, sequence, 2] y{})
    <float[2, 2] w = {{1, 2, 3, 4}}> {{
      ["/model/embed/MatMul"] h0 = MatMul(x, w)
      ["/model/Neg"] bias = Neg(mask)
      {}
      ["/model/head/MatMul"] y = MatMul(h{}, w)
    }})",
                                   inputs, outputs, nodes, layers));
}

}  // namespace onnxscope
