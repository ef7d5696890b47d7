#pragma once

#include <cstdint>

// Input past one of these is refused at once. docs/limits.md states them for users.
namespace onnxscope::limits {

inline constexpr int64_t modelFileBytes = (int64_t{1} << 31) - 1;  // The most that protobuf can hold.
inline constexpr int64_t nodes = 2'000'000;
inline constexpr int64_t modelParts = 20'000'000;  // Tensors, attributes, axes and the like, together.
inline constexpr int graphNesting = 32;
inline constexpr int callNesting = 64;  // Functions and subgraphs together.
inline constexpr int64_t expandedFunctionNodes = 4'000'000;
inline constexpr int rank = 64;
inline constexpr int expressionSize = 400;  // Symbols and operations; a larger size becomes unknown.
inline constexpr int64_t tensorBytes = int64_t{16} << 30;
inline constexpr int64_t npzBytes = int64_t{16} << 30;  // All arrays, unpacked.
inline constexpr int64_t textFeedBytes = int64_t{256} << 20;
inline constexpr int64_t sideFileBytes = int64_t{16} << 20;  // Settings, labels and the description of a recording.
inline constexpr int64_t tokenizerBytes = int64_t{256} << 20;
inline constexpr int64_t pastedMessageBytes = int64_t{16} << 20;
inline constexpr int64_t labels = int64_t{1} << 20;
inline constexpr int64_t samples = 100'000;  // In one set, or one recording.

}  // namespace onnxscope::limits
