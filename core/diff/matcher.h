#pragma once

#include "core/diff/skeleton.h"

namespace onnxscope::diff {

// Pairs of vertices, each vertex in at most one; -1 for a vertex that has no partner.
struct VertexPairs {
  std::vector<int> ofBefore;
  std::vector<int> ofAfter;
};

// Extends the `known` pairs of a vertex before and one after as far as the structure allows, in about linear time.
VertexPairs matchVertices(const Skeleton& before, const Skeleton& after, std::span<const std::pair<int, int>> known,
                          const Progress& progress);

}  // namespace onnxscope::diff
