#include <algorithm>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void outputReshaped(Call& call, Dims dims) {
  requireWithinLimits(call.input(0).type(), dims);
  call.output(call.input(0).reshaped(std::move(dims)));
}

void shape(Call& call) {
  const Tensor& x = call.input(0);
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t axis = call.integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  call.output(integerList(part(x.dims(), bound("start", 0), bound("end", x.rank()))));
}

void reshape(Call& call) {
  const Tensor& x = call.input(0);
  const Dims wanted = call.opset < 5 ? call.integers("shape") : call.inputOfRank(1, 1).integers();
  const bool zeroCopies = !call.flag("allowzero");
  Dims dims = wanted;
  int open = -1;
  for (int i = 0; i < std::ssize(dims); ++i) {
    require(dims[i] >= -1, "the shape {} has a negative size; only -1 is allowed", wanted);
    if (dims[i] == 0 && zeroCopies) {
      require(i < x.rank(), "the 0 in the shape {} copies axis {} of {}, which does not exist", wanted, i,
              call.operand(0));
      dims[i] = x.dims()[i];
    } else if (dims[i] == -1) {
      require(open < 0, "the shape {} has more than one -1", wanted);
      open = i;
      dims[i] = 1;
    }
  }
  const int64_t known = product(dims);
  if (open >= 0) {
    require(known != 0, "the -1 in the shape {} could be any size, since another axis is 0; {}", wanted,
            call.operand(0));
    require(x.count() % known == 0, "{} has {} elements, which cannot fill the shape {}: that is not a multiple of {}",
            call.operand(0), x.count(), wanted, known);
    dims[open] = x.count() / known;
  } else {
    require(known == x.count(), "{} has {} elements, but the shape {} holds {}", call.operand(0), x.count(), wanted,
            known);
  }
  outputReshaped(call, dims);
}

void flatten(Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.integer("axis", 1) == x.rank() ? x.rank() : call.axis(x.rank(), 1);
  outputReshaped(call, {product(x.dims(), 0, axis), product(x.dims(), axis)});
}

void squeeze(Call& call) {
  const Tensor& x = call.input(0);
  const Dims axes = checkedAxes(call.listOrAttribute(1, "axes").value_or(Dims{}), x.rank());
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.dims()[axis];
    const bool removed = axes.empty() ? size == 1 : std::ranges::count(axes, axis) > 0;
    require(!removed || size == 1, "axis {} of {} is {}, but only an axis of size 1 can be removed", axis,
            call.operand(0), size);
    if (!removed) dims.push_back(size);
  }
  outputReshaped(call, dims);
}

void unsqueeze(Call& call) {
  const Tensor& x = call.input(0);
  const Dims axes = call.listOrAttribute(1, "axes").value_or(Dims{});
  Dims dims(x.rank() + axes.size(), -1);
  for (const int64_t axis : checkedAxes(axes, static_cast<int>(dims.size()))) dims[axis] = 1;
  auto next = x.dims().begin();
  for (int64_t& size : dims) {
    if (size < 0) size = *next++;
  }
  outputReshaped(call, dims);
}

void transpose(Call& call) {
  const Tensor& x = call.input(0);
  Dims reversed = upTo(x.rank());
  std::ranges::reverse(reversed);
  const Dims permutation = call.integers("perm", reversed);
  require(std::ssize(permutation) == x.rank(), "perm {} must list each of the {} axes of {}", permutation, x.rank(),
          call.operand(0));
  call.output(permuted(x, checkedAxes(permutation, x.rank())));
}

void expand(Call& call) {
  const Dims dims = call.list(1);
  for (const int64_t size : dims)
    require(size >= 0, "the shape {} has a negative size; 1 keeps an axis as it is", dims);
  call.output(broadcastTo(call.input(0), broadcastDims(call.input(0).dims(), dims)));
}

void tile(Call& call) {
  Tensor x = call.input(0);
  const Dims repeats = call.list(1);
  require(std::ssize(repeats) == x.rank(), "repeats {} must have an entry for each axis of {}", repeats,
          call.operand(0));
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    require(repeats[axis] >= 0, "repeats {} must not be negative", repeats);
    dims.push_back(checkedProduct(x.dims()[axis], repeats[axis]));
  }
  if (product(dims) == 0) return call.output(allocate(x.type(), dims));
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const Dims blocks = {product(x.dims(), 0, axis), 1, product(x.dims(), axis)};
    x = broadcastTo(x.reshaped(blocks), with(blocks, 1, repeats[axis])).reshaped(with(x.dims(), axis, dims[axis]));
  }
  call.output(x);
}

void depthToSpace(Call& call) {
  const Tensor& x = call.inputOfRank(0, 4);
  const Dims& d = x.dims();
  const int64_t side = call.positive("blocksize");
  const int64_t area = checkedProduct(side, side);
  require(d[1] % area == 0, "the {} channels of {} must be a multiple of blocksize², {}", d[1], call.operand(0), area);
  const int64_t channels = d[1] / area;
  const Tensor y = call.choice("mode", {"DCR", "CRD"}) == "DCR"
                       ? permuted(x.reshaped({d[0], side, side, channels, d[2], d[3]}), {0, 3, 4, 1, 5, 2})
                       : permuted(x.reshaped({d[0], channels, side, side, d[2], d[3]}), {0, 1, 4, 2, 5, 3});
  call.output(y.reshaped({d[0], channels, checkedProduct(d[2], side), checkedProduct(d[3], side)}));
}

void spaceToDepth(Call& call) {
  const Tensor& x = call.inputOfRank(0, 4);
  const Dims& d = x.dims();
  const int64_t side = call.positive("blocksize");
  require(d[2] % side == 0 && d[3] % side == 0, "the height and width of {} must be multiples of blocksize, {}",
          call.operand(0), side);
  const Dims dims = {d[0], product({d[1], side, side}), d[2] / side, d[3] / side};
  call.output(permuted(x.reshaped({d[0], d[1], dims[2], side, dims[3], side}), {0, 3, 5, 1, 2, 4}).reshaped(dims));
}

constexpr NamedKernel reshapingTable[] = {
    {"DepthToSpace", depthToSpace},
    {"Expand", expand},
    {"Flatten", flatten},
    {"Identity", [](Call& call) { call.output(0, std::move(call.inputs.at(0))); }},
    {"Reshape", reshape},
    {"Shape", shape},
    {"Size", [](Call& call) { call.output(integerTensor({call.input(0).count()}, {})); }},
    {"SpaceToDepth", spaceToDepth},
    {"Squeeze", squeeze},
    {"Tile", tile},
    {"Transpose", transpose},
    {"Unsqueeze", unsqueeze},
};

}  // namespace

KernelTable reshapingKernels() { return reshapingTable; }

}  // namespace onnxscope::eigen
