#include <algorithm>

#include "core/base/limits.h"
#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

using enum ElementType;

Shape matrixProduct(Op& op, Axes a, Axes b) {
  const Dim& rows = b.size() == 1 ? b[0] : b[-2];
  op.require(isEqual(a[-1], rows), Demand::Equal, {a[-1], rows},
             "cannot multiply {} by {}: the inner sizes are {} and {}", a, b, a[-1], rows);
  if (b.size() == 1) return a.before(-1).copy();
  if (a.size() == 1) return b.without(-2);
  if (b.size() == 2) return a.with(-1, b[1]);
  return join({op.broadcast(a.before(-2), b.before(-2)), {a[-2], b[-1]}});
}

template <int second>
void matMul(Op& op) {
  if (op.hasRank(0) && op.hasRank(second))
    op.setShape(matrixProduct(op, op.shapeOfAtLeast(0, 1), op.shapeOfAtLeast(second, 1)));
}

// "Batch" moves the first axis behind the other batch axes.
Shape transposed(Axes x, bool batch, bool matrix) {
  Shape shape = x.copy();
  if (batch && shape.size() > 2) std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  if (matrix && shape.size() > 1) std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

void fusedMatMul(Op& op) {
  op.setShape(
      matrixProduct(op, transposed(op.shapeOfAtLeast(0, 1), op.integer("transBatchA", 0), op.integer("transA", 0)),
                    transposed(op.shapeOfAtLeast(1, 1), op.integer("transBatchB", 0), op.integer("transB", 0))));
}

// The weight is packed, and attributes give its real shape.
void packedMatMul(Op& op) {
  const Shape weight{{op.positive("K")}, {op.positive("N")}};
  op.setShape(matrixProduct(op, op.shapeOfAtLeast(0, 1), transposed(weight, false, !op.integer("transB", 1))));
}

template <int second, int bias>
void gemm(Op& op) {
  op.setShape(matrixProduct(op, transposed(op.shape(0, 2), false, op.integer("transA", 0)),
                            transposed(op.shape(second, 2), false, op.integer("transB", 0))));
  if (!op.hasRank(bias)) return;
  if (op.node().floatAttribute("beta") == 0.0F) op.demandOnlyAs(Caveat::OnlyOnnxRuntime);
  op.requireBroadcastsTo(op.shape(bias), *op.out().shape);
  op.demandOnlyAs(Caveat::OnlyOnnxRuntime);
  if (op.shape(bias).size() > 2)
    op.fail(Demand::Rank, op.shape(bias), "the bias {} has more than 2 axes", op.shape(bias));
}

void quantizedGemm(Op& op) {
  op.setType(op.has(8) ? op.type(8) : Float32);
  gemm<3, 6>(op);
}

void float8Gemm(Op& op) {
  op.setType(op.typeAttribute("dtype", Float32));
  gemm<1, 2>(op);
}

void det(Op& op) {
  const Axes x = op.shapeOfAtLeast(0, 2);
  op.same(x[-2], x[-1], "the rows and columns");
  op.setShape(x.before(-2).copy());
}

void distances(Op& op) {
  op.same(op.shape(0, 2)[1], op.shape(1, 2)[1], "the lengths of the vectors");
  op.setShape({op.shape(0, 2)[0], op.shape(1, 2)[0]});
}

struct EinsumLabels {
  std::map<char, Dim> sizes;
  std::map<char, int> counts;
  Shape ellipsis;
};

void readEinsumTerm(Op& op, std::string_view term, int input, EinsumLabels& labels) {
  const int letters = static_cast<int>(std::count_if(term.begin(), term.end(), [](char c) { return c != '.'; }));
  const Axes x = letters == std::ssize(term) ? op.shape(input, letters) : op.shapeOfAtLeast(input, letters);
  int axis = 0;
  for (const char label : term) {
    if (label == '.') {
      labels.ellipsis = op.broadcast(labels.ellipsis, x.from(axis).before(x.size() - letters));
      axis += x.size() - letters;
      continue;
    }
    const Dim& size = x[axis++];
    labels.sizes[label] = labels.counts[label]++ ? op.broadcast({labels.sizes[label]}, {size})[0] : size;
  }
}

void einsum(Op& op) {
  std::string equation = op.text("equation", "");
  std::erase(equation, ' ');
  equation.erase(std::unique(equation.begin(), equation.end(), [](char a, char b) { return a == '.' && b == '.'; }),
                 equation.end());
  const size_t arrow = equation.find("->");
  std::string_view terms = std::string_view(equation).substr(0, arrow);
  EinsumLabels labels;
  for (int input = 0; input < op.inputCount(); ++input) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    readEinsumTerm(op, term, input, labels);
  }
  std::string result = arrow == std::string::npos ? "." : equation.substr(arrow + 2);
  for (const auto& [label, count] : labels.counts) {
    if (arrow == std::string::npos && count == 1) result += label;
  }
  if (result.size() > limits::rank + 1) Op::giveUp("gives more axes than a tensor can have");
  Shape shape;
  for (const char label : result) {
    const Shape part = label == '.' ? labels.ellipsis : Shape{labels.sizes.at(label)};
    shape.insert(shape.end(), part.begin(), part.end());
  }
  op.setShape(std::move(shape));
}

}  // namespace

Family matrixRules() {
  return {
      {"MatMul ms:DynamicQuantizeMatMul ms:GemmFastGelu", matMul<1>},
      {"MatMulInteger ms:MatMulInteger16", giving<Int32, matMul<1>>},
      {"ms:MatMulIntegerToFloat", typedLike<2, matMul<1>>},
      {"QLinearMatMul", typedLike<7, matMul<3>>},
      {"ms:FusedMatMul ms:FusedMatMulActivation ms:TransposeMatMul", fusedMatMul},
      {"ms:MatMulNBits ms:MatMulBnb4", packedMatMul},
      {"Gemm ms:FusedGemm", gemm<1, 2>},
      {"ms:QGemm", quantizedGemm},
      {"ms:GemmFloat8", float8Gemm},
      {"Det", det},
      {"ms:CDist", distances},
      {"Einsum", einsum},
  };
}

}  // namespace onnxscope::shapes
