#pragma once

#include "core/rewrite/pattern.h"

// Computations that exporters spell out. The same formula finds an idiom and guides its fusion.
namespace onnxscope::rewrite::formulas {

struct Gelu {
  Pattern x = any();
  Pattern whole = x * (op("Erf", {x / about(1.4142136) | x * about(0.70710678)}) + 1) * 0.5;
};

struct TanhGelu {
  Pattern x = any();
  Pattern cubic = about(0.044715) * op("Pow", {x, 3}) | about(0.044715) * x * x * x;
  Pattern whole = x * (op("Tanh", {about(0.79788456) * (x + cubic)}) + 1) * 0.5;
};

// As TensorFlow and JAX write it, with the complement of the error function.
struct ErfcGelu {
  Pattern x = any();
  Pattern whole = x * (1 - op("Erf", {op("Neg", {x}) * about(0.70710678) | x * about(-0.70710678)})) * 0.5;
};

struct QuickGelu {
  Pattern x = any();
  Pattern whole = x * op("Sigmoid", {x * about(1.702)});
};

struct Silu {
  Pattern x = any();
  Pattern whole = x * op("Sigmoid", {x | x * 1});
};

struct Mish {
  Pattern x = any();
  Pattern whole = x * op("Tanh", {op("Softplus", {x})});
};

struct HardSwish {
  Pattern x = any();
  Pattern sigmoid = op("HardSigmoid", {x});
  Pattern clipped = op("Clip", {x + 3, 0, 6});
  Pattern whole = x * (sigmoid | clipped / 6) | x * clipped / 6 | x * clipped * about(1.0 / 6);
};

struct HardSigmoid {
  Pattern clipped = op("Clip", {any() + 3, 0, 6});
  Pattern whole = clipped / 6 | clipped * about(1.0 / 6);
};

// The gate of WaveNet and its successors.
struct GatedTanh {
  Pattern whole = op("Tanh") * op("Sigmoid");
};

struct LayerNormalization {
  Pattern x = any();
  Pattern epsilon = anyNumber();
  Pattern mean = op("ReduceMean", {x});
  Pattern centred = x - mean;
  Pattern variance = op("ReduceMean", {op("Pow", {centred, 2}) | centred * centred});
  Pattern deviation = op("Sqrt", {variance + epsilon});
  Pattern whole = centred / deviation | centred * (op("Reciprocal", {deviation}) | 1 / deviation);
};

// As Keras writes it: one factor and one offset, which hold the scale and the bias.
struct KerasLayerNormalization {
  LayerNormalization plain;
  Pattern factor = op("Mul", {op("Reciprocal", {plain.deviation}), anyConstant()});
  Pattern whole = (op("Mul", {plain.x, factor}) + (anyConstant() - op("Mul", {plain.mean, factor})));
};

struct RmsNormalization {
  Pattern x = any();
  Pattern epsilon = anyNumber();
  Pattern meanSquare = op("ReduceMean", {op("Pow", {x, 2}) | x * x});
  Pattern root = op("Sqrt", {meanSquare + epsilon});
  Pattern whole = x / root | x * (op("Reciprocal", {root}) | 1 / root);
};

struct L2Normalization {
  Pattern x = any();
  Pattern norm = op("ReduceL2", {x});
  Pattern bounded = op("Clip", {norm}) | op("Max", {norm}) | norm;
  Pattern whole = x / (op("Expand", {bounded}) | bounded);
};

// PyTorch's form before ONNX had the operator.
struct GroupNormalization {
  Pattern whole = op("Reshape", {op("InstanceNormalization", {op("Reshape")})});
};

// The second half, negated, goes before the first; or each odd element before its even neighbour.
struct RotaryEmbedding {
  Pattern x = any();
  Pattern negated = op("Neg", {op("Slice", {x})});
  Pattern halves = op("Concat", {negated, op("Slice", {x})}) | op("Concat", {op("Neg"), op("Split", {x})});
  Pattern pairs = op("Reshape", {op("Concat", {op("Unsqueeze", {negated}), op("Unsqueeze", {op("Slice", {x})})})});
  Pattern whole = x * any() + (halves | pairs) * any();
};

// The same, as the product of complex numbers.
struct ComplexRotaryEmbedding {
  Pattern real = any();
  Pattern imaginary = any();
  Pattern cosine = any();
  Pattern sine = any();
  Pattern whole = op("Concat", {real * cosine - imaginary * sine, imaginary* cosine + real* sine});
};

struct RepeatedHeads {
  Pattern whole = op("Reshape", {op("Expand", {op("Unsqueeze")}) | op("Tile", {op("Unsqueeze")})});
};

// ONNX Runtime's dynamic quantisation: a product of integers, times both scales.
struct IntegerProduct {
  Pattern whole = op("Mul", {op("Cast", {op("MatMulInteger") | op("ConvInteger")}), op("Mul", {any(), anyConstant()})});
};

}  // namespace onnxscope::rewrite::formulas
