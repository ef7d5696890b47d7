#include "providers/worker/transport/codec.h"

#include "core/model/load.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

constexpr size_t largeBytes = 16 << 10;

template <class List, class Field>
void assign(Field* field, const List& list) {
  field->Assign(list.begin(), list.end());
}

template <class List, class Field>
void encodeIds(const List& ids, const Numbering& numbering, Field* field) {
  for (const auto id : ids) field->Add(numbering.of(id));
}

template <class List, class Field>
void appendNodes(const Field& numbers, const Numbering& numbering, List& nodes) {
  for (const int32_t number : numbers) nodes.insert(nodes.end(), numbering.id<Node>(number));
}

void encodeDatum(const Datum& datum, wire::Datum& out, SharedMemory& memory) {
  out.set_kind(static_cast<int>(datum.kind));
  encode(datum.items, *out.mutable_items(), memory);
  if (!datum.isTensor()) return;
  const Tensor& tensor = datum.tensor;
  out.set_type(static_cast<int>(tensor.type()));
  assign(out.mutable_dims(), tensor.dims());
  if (tensor.type() == ElementType::String) return assign(out.mutable_strings(), tensor.as<std::string>());
  encode({reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()}, *out.mutable_elements(),
         memory);
}

Datum decodeDatum(const wire::Datum& datum, const SharedMemory& memory) {
  const auto kind = static_cast<Datum::Kind>(datum.kind());
  if (kind != Datum::Kind::Tensor) return {kind, decode(datum.items(), memory)};
  const ElementType type = elementTypeFromNumber(datum.type());
  Dims dims(datum.dims().begin(), datum.dims().end());
  if (type == ElementType::Undefined) return Tensor();
  if (type == ElementType::String) return Tensor::ofStrings(dims, {datum.strings().begin(), datum.strings().end()});
  const wire::Blob& blob = datum.elements();
  if (blob.size() > 0) return Tensor::wrap(type, std::move(dims), memory.at(blob.offset(), blob.size()));
  Tensor tensor = Tensor::allocate(type, std::move(dims)).value();
  blob.small().copy(reinterpret_cast<char*>(tensor.mutableBytes().data()), tensor.bytes().size());
  return tensor;
}

wire::Failure encodeFailure(const RunFailure& failure, const Numbering& numbering) {
  wire::Failure out;
  out.set_stage(static_cast<int>(failure.stage));
  out.set_message(failure.message);
  out.set_node(numbering.of(failure.node));
  out.set_value(numbering.of(failure.value));
  out.set_exact(failure.exact);
  return out;
}

RunFailure decodeFailure(const wire::Failure& failure, const Numbering& numbering) {
  return {static_cast<RunFailure::Stage>(failure.stage()), failure.message(), numbering.id<Node>(failure.node()),
          numbering.id<Value>(failure.value()), failure.exact()};
}

}  // namespace

void encode(std::string_view bytes, wire::Blob& blob, SharedMemory& memory) {
  if (bytes.size() < largeBytes) return blob.set_small(bytes);
  blob.set_offset(memory.append(std::as_bytes(std::span(bytes))));
  blob.set_size(std::ssize(bytes));
}

std::string_view decode(const wire::Blob& blob, const SharedMemory& memory) {
  if (blob.size() == 0) return blob.small();
  return {reinterpret_cast<const char*>(memory.at(blob.offset(), blob.size()).get()), static_cast<size_t>(blob.size())};
}

void encode(const NamedData& data, WireData& list, SharedMemory& memory) {
  for (const auto& [name, datum] : data) {
    wire::Datum& out = *list.Add();
    out.set_name(name);
    encodeDatum(datum, out, memory);
  }
}

void encode(const std::vector<Datum>& data, WireData& list, SharedMemory& memory) {
  for (const Datum& datum : data) encodeDatum(datum, *list.Add(), memory);
}

NamedData decodeNamed(const WireData& list, const SharedMemory& memory) {
  NamedData data;
  for (const wire::Datum& datum : list) data.emplace(datum.name(), decodeDatum(datum, memory));
  return data;
}

std::vector<Datum> decode(const WireData& list, const SharedMemory& memory) {
  std::vector<Datum> data;
  for (const wire::Datum& datum : list) data.push_back(decodeDatum(datum, memory));
  return data;
}

wire::Config encode(const ProviderConfig& config) {
  wire::Config out;
  out.set_provider(config.provider);
  out.set_device(config.device);
  out.set_optimization(static_cast<int>(config.optimization));
  out.set_threads(config.threads);
  for (const auto& [key, value] : config.options) {
    out.add_option_keys(key);
    out.add_option_values(value);
  }
  out.set_runtime_library(config.runtimeLibrary);
  out.set_custom_op_library(config.customOpLibrary);
  out.set_provider_library(config.providerLibrary);
  assign(out.mutable_disabled_passes(), config.disabledPasses);
  out.set_fallback(config.fallback);
  return out;
}

ProviderConfig decode(const wire::Config& config) {
  ProviderConfig out{.provider = config.provider(),
                     .device = config.device(),
                     .optimization = static_cast<Optimization>(config.optimization()),
                     .threads = config.threads(),
                     .runtimeLibrary = config.runtime_library(),
                     .customOpLibrary = config.custom_op_library(),
                     .providerLibrary = config.provider_library(),
                     .disabledPasses = {config.disabled_passes().begin(), config.disabled_passes().end()},
                     .fallback = config.fallback()};
  for (int i = 0; i < config.option_keys_size(); ++i) out.options[config.option_keys(i)] = config.option_values(i);
  return out;
}

wire::Info encode(const ProviderInfo& info) {
  wire::Info out;
  out.set_name(info.traits.name);
  out.set_version(info.traits.version);
  out.set_newest_ir_version(info.traits.newestIrVersion);
  out.set_newest_opset(info.traits.newestOpset);
  out.set_needs_input_ranks(info.traits.needsInputRanks);
  out.set_needs_unique_node_names(info.traits.needsUniqueNodeNames);
  out.set_trusts_stored_shapes(info.traits.trustsStoredShapes);
  out.set_has_contrib_operators(info.traits.hasContribOperators);
  assign(out.mutable_devices(), info.devices);
  out.set_library(info.library);
  for (const auto& [device, reason] : info.missingDevices) {
    out.add_missing_devices(device);
    out.add_missing_device_reasons(reason);
  }
  out.set_only_builds(info.onlyBuilds);
  return out;
}

ProviderInfo decode(const wire::Info& info) {
  ProviderInfo out{
      .traits = {info.name(), info.version(), info.newest_ir_version(), info.newest_opset(), info.needs_input_ranks(),
                 info.needs_unique_node_names(), info.trusts_stored_shapes(), info.has_contrib_operators()},
      .devices = {info.devices().begin(), info.devices().end()},
      .library = info.library(),
      .onlyBuilds = info.only_builds()};
  for (int i = 0; i < info.missing_devices_size(); ++i)
    out.missingDevices[info.missing_devices(i)] = info.missing_device_reasons().at(i);
  return out;
}

wire::Run encode(const RunOptions& options) {
  wire::Run out;
  out.set_profile(options.profile);
  out.set_keep_optimized_model(options.keepOptimizedModel);
  out.set_seed_random_operators(options.seedRandomOperators);
  out.set_repeats(options.repeats);
  out.set_load_only(options.loadOnly);
  return out;
}

RunOptions decode(const wire::Run& options) {
  return {options.profile(), options.keep_optimized_model(), options.seed_random_operators(), options.repeats(),
          options.load_only()};
}

void encode(const RunResult& result, const Numbering& numbering, Reply& reply) {
  encode(result.outputs, *reply.message.mutable_data(), reply.memory);
  wire::Outcome& out = *reply.message.mutable_outcome();
  if (result.failure) *out.mutable_failure() = encodeFailure(*result.failure, numbering);
  out.set_load_seconds(result.loadSeconds);
  out.set_run_seconds(result.runSeconds);
  for (const auto& [node, placement] : result.placement) {
    out.add_placed_nodes(numbering.of(node));
    out.add_placements(placement);
  }
  for (const auto& [node, reason] : result.fallbackReasons) {
    out.add_fallback_nodes(numbering.of(node));
    out.add_fallback_reasons(reason);
  }
  out.set_is_only_built(result.isOnlyBuilt);
  out.set_is_profiled_by_node(result.isProfiledByNode);
  for (const KernelTime& time : result.profile) {
    wire::Kernel& kernel = *out.add_profile();
    kernel.set_name(time.name);
    kernel.set_op_type(time.opType);
    encodeIds(time.nodes, numbering, kernel.mutable_nodes());
    kernel.set_seconds(time.seconds);
  }
  if (result.optimizedModel) {
    if (const auto bytes = serializeModel(*result.optimizedModel)) {
      encode(*bytes, *out.mutable_optimized_model(), reply.memory);
    }
  }
  assign(out.mutable_passes(), result.passes);
  assign(out.mutable_log(), result.log);
}

RunResult decodeResult(const Reply& reply, const Numbering& numbering, const std::string& modelPath) {
  const wire::Outcome& outcome = reply.message.outcome();
  RunResult result{.outputs = decodeNamed(reply.message.data(), reply.memory),
                   .loadSeconds = outcome.load_seconds(),
                   .runSeconds = outcome.run_seconds(),
                   .isOnlyBuilt = outcome.is_only_built(),
                   .isProfiledByNode = outcome.is_profiled_by_node(),
                   .passes = {outcome.passes().begin(), outcome.passes().end()},
                   .log = {outcome.log().begin(), outcome.log().end()}};
  if (outcome.has_failure()) result.failure = decodeFailure(outcome.failure(), numbering);
  for (int i = 0; i < outcome.placed_nodes_size(); ++i) {
    result.placement[numbering.id<Node>(outcome.placed_nodes(i))] = outcome.placements().at(i);
  }
  for (int i = 0; i < outcome.fallback_nodes_size(); ++i)
    result.fallbackReasons[numbering.id<Node>(outcome.fallback_nodes(i))] = outcome.fallback_reasons().at(i);
  for (const wire::Kernel& kernel : outcome.profile()) {
    result.profile.push_back({kernel.name(), kernel.op_type(), {}, kernel.seconds()});
    appendNodes(kernel.nodes(), numbering, result.profile.back().nodes);
  }
  if (outcome.has_optimized_model()) {
    result.optimizedModel = parseModel(decode(outcome.optimized_model(), reply.memory), modelPath).value_or(nullptr);
  }
  return result;
}

wire::Command encode(const StepCommand& command, const Numbering& numbering) {
  wire::Command out;
  out.set_kind(static_cast<int>(command.kind));
  encodeIds(command.skip, numbering, out.mutable_skip());
  encodeIds(command.breakpoints, numbering, out.mutable_breakpoints());
  out.set_until(numbering.of(command.until));
  out.set_break_on_non_finite(command.breakOnNonFinite);
  out.set_most_bytes(command.mostBytes);
  out.set_drops_values(command.dropsValues);
  for (const auto& [value, dims] : command.expectedShapes) {
    wire::ValueDims& expected = *out.add_expected_shapes();
    expected.set_value(numbering.of(value));
    assign(expected.mutable_dims(), dims);
  }
  return out;
}

StepCommand decode(const wire::Command& command, const Numbering& numbering) {
  StepCommand out{.kind = static_cast<StepCommand::Kind>(command.kind()),
                  .until = numbering.id<Node>(command.until()),
                  .breakOnNonFinite = command.break_on_non_finite(),
                  .mostBytes = command.most_bytes(),
                  .dropsValues = command.drops_values()};
  appendNodes(command.skip(), numbering, out.skip);
  appendNodes(command.breakpoints(), numbering, out.breakpoints);
  for (const wire::ValueDims& expected : command.expected_shapes()) {
    out.expectedShapes[numbering.id<Value>(expected.value())] = {expected.dims().begin(), expected.dims().end()};
  }
  return out;
}

wire::State encode(const StepState& state, const Numbering& numbering) {
  wire::State out;
  out.set_reason(static_cast<int>(state.reason));
  out.set_next(numbering.of(state.next));
  out.set_last(numbering.of(state.last));
  for (const StepFrame& level : state.frames) {
    wire::Frame& frame = *out.add_frames();
    frame.set_node(numbering.of(level.node));
    frame.set_graph(numbering.of(level.graph));
    frame.set_iteration(level.iteration);
  }
  encodeIds(state.done, numbering, out.mutable_done());
  for (const auto& [value, seen] : state.observed) {
    wire::Observation& observation = *out.add_observed();
    observation.set_value(numbering.of(value));
    observation.set_kind(static_cast<int>(seen.kind));
    observation.set_type(static_cast<int>(seen.type));
    assign(observation.mutable_dims(), seen.dims);
    observation.set_nans(seen.nans);
    observation.set_infinities(seen.infinities);
  }
  if (state.failure) *out.mutable_failure() = encodeFailure(*state.failure, numbering);
  return out;
}

void update(StepState& state, const wire::State& change, const Numbering& numbering) {
  if (change.complete()) state = {};
  state.reason = static_cast<StepState::Reason>(change.reason());
  state.next = numbering.id<Node>(change.next());
  state.last = numbering.id<Node>(change.last());
  state.frames.clear();
  for (const wire::Frame& frame : change.frames()) {
    state.frames.push_back({numbering.id<Node>(frame.node()), numbering.id<Graph>(frame.graph()), frame.iteration()});
  }
  appendNodes(change.done(), numbering, state.done);
  for (const wire::Observation& seen : change.observed()) {
    state.observed[numbering.id<Value>(seen.value())] = {static_cast<Datum::Kind>(seen.kind()),
                                                         elementTypeFromNumber(seen.type()),
                                                         {seen.dims().begin(), seen.dims().end()},
                                                         seen.nans(),
                                                         seen.infinities()};
  }
  state.failure.reset();
  if (change.has_failure()) state.failure = decodeFailure(change.failure(), numbering);
}

wire::Difference encode(const std::optional<Difference>& difference) {
  wire::Difference out;
  if (!difference) return out;
  out.set_is_known(true);
  out.set_mismatch(difference->mismatch);
  out.set_tolerance(difference->tolerance);
  out.set_count(difference->count);
  out.set_beyond(difference->beyond);
  out.set_nan_in_both(difference->nanInBoth);
  out.set_worst_relative(difference->worstRelative);
  out.set_worst_absolute(difference->worstAbsolute);
  assign(out.mutable_worst_index(), difference->worstIndex);
  out.set_expected(difference->expected);
  out.set_actual(difference->actual);
  return out;
}

std::optional<Difference> decode(const wire::Difference& difference) {
  if (!difference.is_known()) return {};
  return Difference{.mismatch = difference.mismatch(),
                    .tolerance = difference.tolerance(),
                    .count = difference.count(),
                    .beyond = difference.beyond(),
                    .nanInBoth = difference.nan_in_both(),
                    .worstRelative = difference.worst_relative(),
                    .worstAbsolute = difference.worst_absolute(),
                    .worstIndex = {difference.worst_index().begin(), difference.worst_index().end()},
                    .expected = difference.expected(),
                    .actual = difference.actual()};
}

}  // namespace onnxscope
