#include <algorithm>
#include <cmath>

#include "core/shapes/rules/rules.h"

// Operators that resample images, move pixels between axes, or work on boxes.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

Dim scaled(Op& op, const Dim& size, const Dim& scale) {
  if (scale.expr == 1) return size;
  return op.orFromData(op.derive(multiply(Real::of(size), op.real(scale), Float32).floor(), {size, scale}));
}

void upsample(Op& op) {
  Shape shape = op.shape(0).copy();
  op.setShape(Shape(shape.size()));
  Shape scales = op.list("scales", 1).value_or(Shape());
  if (const Attribute* stated = op.node().attribute("scales")) {
    for (const float scale : stated->floats) scales.push_back(op.element(Real::of(scale, Float32), {}));
  }
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = scaled(op, shape[i], scales.at(i));
  op.setShape(std::move(shape));
}

// One scale for all the axes: the least or the greatest that reaches one of the sizes.
Shape keepingAspectRatio(Op& op, Axes current, Axes wanted, bool notLarger) {
  const auto from = current.numbers();
  const auto to = wanted.numbers();
  if (!from || !to || std::count(from->begin(), from->end(), 0)) return Shape(wanted.size());
  std::vector<float> ratios;
  for (size_t i = 0; i < from->size(); ++i)
    ratios.push_back(static_cast<float>(to->at(i)) / static_cast<float>((*from)[i]));
  const float ratio =
      *(notLarger ? std::min_element(ratios.begin(), ratios.end()) : std::max_element(ratios.begin(), ratios.end()));
  Shape sizes;
  for (const int64_t size : *from) {
    sizes.push_back(
        op.derive(Real::of(std::round(ratio * static_cast<float>(size)), Float32).integer(), join({current, wanted})));
  }
  return sizes;
}

// Only the nearest-neighbour mode resizes a batch.
void requireBatchKept(Op& op, Axes x, Axes y) {
  if (x.size() < 4 || op.text("mode", "nearest") == "nearest") return;
  op.require(unlessEmpty(isEqual(x[0], y[0]), isEmpty(y)), Demand::Equal, {x[0], y[0]},
             "cannot resize {} to {}: this mode keeps the batch axis", x, y);
}

void resize(Op& op) {
  if (op.opset() < 11) return upsample(op);
  const Axes x = op.shape(0);
  op.setShape(Shape(x.size()));
  std::vector<int> axes = op.axes(op.list("axes", 4).value_or(Shape()), x.size());
  if (axes.empty()) {
    for (int i = 0; i < x.size(); ++i) axes.push_back(i);
  }
  Shape current;
  for (const int axis : axes) current.push_back(x[axis]);

  Shape sizes = op.has(3) ? op.list(3) : Shape();
  const bool byScales = sizes.empty();
  if (byScales) sizes = op.list(2);
  if (sizes.size() != axes.size())
    op.fail(Demand::Rank, x, "resizing {} takes {} sizes or scales, not {}", x, std::ssize(axes), std::ssize(sizes));
  const std::string policy = op.text("keep_aspect_ratio_policy", "stretch");
  if (!byScales && policy != "stretch") sizes = keepingAspectRatio(op, current, sizes, policy == "not_larger");

  Shape shape = x.copy();
  for (size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = byScales ? scaled(op, current[i], sizes[i]) : op.nonNegative(op.orFromData(sizes[i]));
  }
  requireBatchKept(op, x, shape);
  op.setShape(std::move(shape));
}

void depthToSpace(Op& op) {
  const Axes x = op.shape(0, 4);
  const Dim block{op.positive("blocksize")};
  op.setShape({x[0], op.divide(x[1], {block * block}, "the number of channels"), op.product({x[2], block}),
               op.product({x[3], block})});
}

void spaceToDepth(Op& op) {
  const Axes x = op.shape(0, 4);
  const Dim block{op.positive("blocksize")};
  op.setShape({x[0], op.product({x[1], block, block}), op.divide(x[2], block, "the height"),
               op.divide(x[3], block, "the width")});
}

void col2Im(Op& op) {
  const Axes x = op.shape(0, 3);
  const Dim channels = op.orFromData(op.divide(x[1], op.product(op.list(2)), "the height of the columns"));
  op.setShape(join({{x[0], channels}, sizesIn(op, 1)}));
}

void gridSample(Op& op) {
  const Axes x = op.shapeOfAtLeast(0, 3);
  const Axes grid = op.shape(1, x.size());
  op.setShape(join({{op.same(x[0], grid[0], "the batches of the input and the grid"), x[1]}, grid.before(-1).from(1)}));
}

void affineGrid(Op& op) {
  const Shape sizes = sizesIn(op, 1);
  op.setShape(join({Axes(sizes).without(1), {{std::ssize(sizes) - 2}}}));
}

void roiAlign(Op& op) {
  const Dim boxes = op.same(op.shape(1, 2)[0], op.shape(2, 1)[0], "the numbers of boxes and of batch indices");
  op.setShape({boxes, op.shape(0, 4)[1], {op.positive("output_height", 1)}, {op.positive("output_width", 1)}});
}

void maxRoiPool(Op& op) {
  op.setShape(join({{op.shape(1, 2)[0], op.shape(0, 4)[1]}, shapeOf(op.integers("pooled_shape", 2, -1))}));
}

void cropAndResize(Op& op) { op.setShape(join({{op.shape(1, 2)[0], op.shape(0, 4)[1]}, sizesIn(op, 3)})); }

void nonMaxSuppression(Op& op) {
  op.setType(Int64);
  const Axes boxes = op.shape(0, 3);
  const Axes scores = op.shape(1, 3);
  op.same(boxes.before(2), {scores[0], scores[2]}, "the batch and count of the boxes and of the scores");
  const Expr limit = op.has(2) ? maximum(op.scalar(2), 0) : Expr(0);
  const Expr perClass = limit.isKnown() ? minimum(limit, scores[2]) : scores[2].expr;
  op.setShape({op.dataSize(scores[0] * scores[1] * perClass), {3}});
}

void imageDecoder(Op& op) {
  op.setType(UInt8);
  op.setShape({op.dataSize(), op.dataSize(), {op.text("pixel_format", "RGB") == "Grayscale" ? 1 : 3}});
}

}  // namespace

Family imageRules() {
  return {
      {"Resize", resize},
      {"Upsample nchwc:Upsample", upsample},
      {"DepthToSpace", depthToSpace},
      {"SpaceToDepth", spaceToDepth},
      {"Col2Im", col2Im},
      {"GridSample ms:GridSample", gridSample},
      {"AffineGrid", affineGrid},
      {"RoiAlign", roiAlign},
      {"MaxRoiPool", maxRoiPool},
      {"ms:CropAndResize", cropAndResize},
      {"NonMaxSuppression", nonMaxSuppression},
      {"ImageDecoder", imageDecoder},
  };
}

}  // namespace onnxscope::shapes
