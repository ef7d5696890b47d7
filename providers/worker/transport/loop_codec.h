#pragma once

#include "providers/worker/loop_run.h"
#include "providers/worker/transport/codec.h"

// As codec.h, for the steps of a loop.
namespace onnxscope {

void encode(const LoopRun& run, Request& request);
LoopRun decodeLoopRun(const Request& request);

void encode(const LoopResult& result, const Numbering& numbering, Reply& reply);
LoopResult decodeLoopResult(const Reply& reply, const Numbering& numbering);

}  // namespace onnxscope
