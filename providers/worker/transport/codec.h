#pragma once

#include "core/platform/channel.h"
#include "core/tensor/difference.h"
#include "providers/api/config.h"
#include "providers/api/step.h"
#include "providers/worker/transport/numbering.h"
#include "providers/worker/transport/protocol.pb.h"

// Between our types and the protocol's. A damaged message throws.
namespace onnxscope {

using WireData = google::protobuf::RepeatedPtrField<wire::Datum>;

// A message with the shared memory that its large parts lie in.
template <class Message>
struct Parcel {
  Message message;
  SharedMemory memory;

  Packet pack() && { return {message.SerializeAsString(), std::move(memory)}; }

  static Parcel unpack(Packet packet) {
    Parcel parcel{{}, std::move(packet.memory)};
    if (!parcel.message.ParseFromString(packet.bytes)) throw std::runtime_error("The worker sent a damaged message.");
    return parcel;
  }
};

using Request = Parcel<wire::Request>;
using Reply = Parcel<wire::Reply>;

void encode(std::string_view bytes, wire::Blob& blob, SharedMemory& memory);
// Valid as long as both arguments are.
std::string_view decode(const wire::Blob& blob, const SharedMemory& memory);

void encode(const NamedData& data, WireData& list, SharedMemory& memory);
void encode(const std::vector<Datum>& data, WireData& list, SharedMemory& memory);
NamedData decodeNamed(const WireData& list, const SharedMemory& memory);
std::vector<Datum> decode(const WireData& list, const SharedMemory& memory);

wire::Config encode(const ProviderConfig& config);
ProviderConfig decode(const wire::Config& config);
wire::Info encode(const ProviderInfo& info);
ProviderInfo decode(const wire::Info& info);
wire::Run encode(const RunOptions& options);
RunOptions decode(const wire::Run& options);

void encode(const RunResult& result, const Numbering& numbering, Reply& reply);
// The optimised model's external data lies beside `modelPath`.
RunResult decodeResult(const Reply& reply, const Numbering& numbering, const std::string& modelPath);

wire::Command encode(const StepCommand& command, const Numbering& numbering);
StepCommand decode(const wire::Command& command, const Numbering& numbering);
wire::State encode(const StepState& state, const Numbering& numbering);
void update(StepState& state, const wire::State& change, const Numbering& numbering);
wire::Difference encode(const std::optional<Difference>& difference);
std::optional<Difference> decode(const wire::Difference& difference);

}  // namespace onnxscope
