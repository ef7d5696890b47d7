#pragma once

#include "core/shapes/shapes.h"

// Searches for sizes of the input symbols that meet the requirements. Each gives up after a bounded effort.
namespace onnxscope {

// Keeps `fixed`. The others are small, and differ from each other and from 1 where they may. It meets the `wishes`
// and the requirements of branches where it can.
std::optional<Sizes> chooseSizes(const Shapes& shapes, const Sizes& fixed = {}, std::span<const Condition> wishes = {});
// Up to `most` working sets of sizes near `current`, those that change the least first.
std::vector<Sizes> nearestWorkingSizes(const Shapes& shapes, const Sizes& current, size_t most = 2);
// The one size that a symbol can have, if the requirements provably allow no other but 0.
std::optional<int64_t> onlySize(const Shapes& shapes, std::string_view identifier);
// The same for all input symbols, in linear time.
Sizes onlySizes(const Shapes& shapes);

}  // namespace onnxscope
