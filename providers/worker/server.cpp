#include "providers/worker/server.h"

#include <filesystem>
#include <list>
#include <thread>

#include "core/base/guarded.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "core/model/weight_data.h"
#include "core/platform/child_process.h"
#include "core/platform/python.h"
#include "providers/api/runtime_copy.h"
#include "providers/worker/looping.h"
#include "providers/worker/profiling.h"
#include "providers/worker/stepping/debugger.h"
#include "providers/worker/transport/codec.h"
#include "providers/worker/transport/loop_codec.h"
#include "providers/worker/transport/step_marker.h"

namespace onnxscope {
namespace {

struct HeldModel {
  ModelPtr model;
  std::shared_ptr<const Numbering> numbering;
  std::string path;  // Of the user's file.
  std::string copy;  // The temporary file that it was loaded from, if any.
};

struct HeldProvider {
  ProviderConfig config;
  std::shared_ptr<Provider> provider;
};

struct HeldSession {
  HeldProvider provider;
  int64_t modelKey;
  std::string path;
  std::unique_ptr<ModelSession> session;
};

struct HeldStepper {
  HeldProvider provider;
  std::shared_ptr<const Numbering> numbering;
  std::unique_ptr<Debugger> debugger;
};

class Server {
 public:
  Server(ProviderFactory makeProvider, StepMarker& marker) : makeProvider_(std::move(makeProvider)), marker_(marker) {}

  void forgetUnwanted(const wire::Request& request) {
    const auto unwanted = [&](const auto& held) { return std::ranges::count(request.keep(), held.first) == 0; };
    for (const auto& held : models_) {
      std::error_code ignored;
      if (unwanted(held) && !held.second.copy.empty()) std::filesystem::remove(held.second.copy, ignored);
    }
    std::erase_if(models_, unwanted);
    std::erase_if(steppers_, unwanted);
    sessions_.remove_if([&](const HeldSession& held) { return !models_.contains(held.modelKey); });
  }

  Reply answer(const Request& request) {
    Reply reply;
    try {
      choosePython(request.message.python());
      take(request);
      reply.message.set_took_all(true);
      const wire::Request& message = request.message;
      if (message.has_describe()) *reply.message.mutable_info() = encode(describe(decode(message.config())));
      if (message.has_run()) run(request, reply);
      if (message.has_optimize()) optimize(request, reply);
      if (message.has_step()) step(request, reply);
      if (message.has_loop()) loop(request, reply);
    } catch (const Error& error) {
      reply.message.set_error(error.message);
    } catch (const std::bad_alloc&) {
      reply.message.set_error("There is not enough memory to run this model.");
    } catch (const std::exception& error) {
      reply.message.set_error(error.what());
    }
    return reply;
  }

 private:
  // Loads the model and starts the stepper, if they are new.
  void take(const Request& request) {
    const wire::Request& message = request.message;
    if (!message.has_model()) return;
    const wire::Model& source = message.model();
    if (!models_.contains(source.key())) {
      const LoadOptions options{.followLinks = source.follow_links()};
      const ModelPtr model = orThrow(
          source.has_serialized() ? parseModel(decode(source.serialized(), request.memory), source.path(), options)
                                  : loadModel(source.copy().empty() ? source.path() : source.copy(), options));
      models_[source.key()] = {model, std::make_shared<Numbering>(*model), source.path(), source.copy()};
    }
    if (message.has_step()) startStepper(request, models_.at(source.key()));
  }

  void startStepper(const Request& request, const HeldModel& held) {
    const HeldProvider provider = providerFor(decode(request.message.config()));
    if (const ProviderInfo info = provider.provider->info(); info.onlyBuilds)
      refuse("{} only builds models here, and cannot step through them.", info.traits.name);
    const auto announce = [this, held](NodeId node, int64_t position, float fraction) {
      marker_.node = held.numbering->of(node);
      marker_.position = position;
      marker_.fraction = fraction;
    };
    const wire::Step& step = request.message.step();
    const Program program{held.model, decodeNamed(request.message.feeds(), request.memory), provider.provider,
                          announce};
    steppers_[step.stepper()] = {provider, held.numbering, std::make_unique<Debugger>(program, step.budget())};
  }

  // Only the latest is kept, besides those that steppers and sessions use.
  const HeldProvider& providerFor(const ProviderConfig& config) {
    if (latest_.provider && latest_.config == config) return latest_;
    for (const auto& [key, stepper] : steppers_) {
      if (stepper.provider.config == config) return latest_ = stepper.provider;
    }
    for (const HeldSession& held : sessions_) {
      if (held.provider.config == config) return latest_ = held.provider;
    }
    latest_ = {};
    return latest_ = {config, orThrow(makeProvider_(config))};
  }

  ProviderInfo describe(const ProviderConfig& config) {
    if (latest_.provider && latest_.config != config) return orThrow(makeProvider_(config))->info();
    return providerFor(config).provider->info();
  }

  // Each model keeps its session, so that an encoder and a decoder can take turns. A large file has only one, since an
  // edited copy would hold the same weights again.
  ModelSession& sessionFor(const wire::Request& request, bool seeded) {
    const int64_t key = request.model().key();
    const ModelPtr& model = models_.at(key).model;
    const std::string& path = models_.at(key).path;
    const HeldProvider provider = providerFor(decode(request.config()));
    // Random kernels would go on from their last draw.
    const bool canReuse = !hasRandomNodes(*model);
    for (const HeldSession& held : sessions_) {
      if (canReuse && held.modelKey == key && held.provider.config == provider.config) return *held.session;
    }
    constexpr int64_t mostBytesHeldTwice = 16 << 20;
    const bool isLarge = !path.empty() && weightBytes(*model) > mostBytesHeldTwice;
    sessions_.remove_if(
        [&](const HeldSession& held) { return held.modelKey == key || (isLarge && held.path == path); });
    sessions_.push_back({provider, key, path, provider.provider->open(seeded ? withSeeds(model) : model)});
    return *sessions_.back().session;
  }

  void run(const Request& request, Reply& reply) {
    const auto& [model, numbering, path, copy] = models_.at(request.message.model().key());
    const RunOptions options = decode(request.message.run());
    ModelSession& session = sessionFor(request.message, options.seedRandomOperators);
    const HeldProvider provider = providerFor(decode(request.message.config()));
    const Program program{model, decodeNamed(request.message.feeds(), request.memory), provider.provider};
    const RunResult result =
        orThrow(options.profile ? runWithProfile(session, program, capabilitiesOf(provider.config), options)
                                : session.run(program.feeds, options));
    encode(result, *numbering, reply);
  }

  void loop(const Request& request, Reply& reply) {
    const LoopResult result = orThrow(runSteps(sessionFor(request.message, true), decodeLoopRun(request)));
    encode(result, *models_.at(request.message.model().key()).numbering, reply);
  }

  void optimize(const Request& request, Reply& reply) {
    const ModelPtr optimized = orThrow(sessionFor(request.message, false).optimizedModel());
    encode(orThrow(serializeModel(*optimized)), *reply.message.mutable_outcome()->mutable_optimized_model(),
           reply.memory);
  }

  void step(const Request& request, Reply& reply) {
    const wire::Step& step = request.message.step();
    const HeldStepper& held = steppers_.at(step.stepper());
    const Numbering& numbering = *held.numbering;
    Debugger& debugger = *held.debugger;
    WireData& data = *reply.message.mutable_data();
    debugger.seek(step.position());
    if (step.has_value()) {
      encode(std::vector{orThrow(debugger.value(numbering.id<Value>(step.value())))}, data, reply.memory);
    } else if (step.has_outputs()) {
      encode(orThrow(debugger.outputs()), data, reply.memory);
    } else if (step.has_try_node()) {
      const std::vector<Datum> inputs = decode(step.inputs(), request.memory);
      encode(orThrow(debugger.tryNode(numbering.id<Node>(step.try_node()), inputs)), data, reply.memory);
    } else if (step.has_compare()) {
      compare(held, step.compare(), reply);
    } else if (step.has_advance() || step.has_state()) {
      if (step.has_advance()) debugger.advance(decode(step.advance(), numbering));
      const StateChange change = debugger.takeChange();
      wire::State& state = *reply.message.mutable_state() = encode(change.state, numbering);
      state.set_complete(change.complete);
      state.set_position(change.position);
    }
  }

  void compare(const HeldStepper& actual, const wire::Comparison& comparison, Reply& reply) {
    const HeldStepper& reference = steppers_.at(comparison.reference_stepper());
    for (const wire::ComparedValues& pair : comparison.values()) {
      const Result<Datum> expected = reference.debugger->value(reference.numbering->id<Value>(pair.reference()));
      const Result<Datum> got = actual.debugger->value(actual.numbering->id<Value>(pair.actual()));
      std::optional<Difference> difference;
      if (expected && got) difference = differenceBetween(*expected, *got, pair.tolerance(), pair.least_scale());
      *reply.message.add_differences() = encode(difference);
    }
  }

  ProviderFactory makeProvider_;
  StepMarker& marker_;
  std::map<int64_t, HeldModel> models_;
  std::map<int64_t, HeldStepper> steppers_;
  std::list<HeldSession> sessions_;
  HeldProvider latest_;
};

}  // namespace

int serve(int argc, char** argv, ProviderFactory makeProvider) {
  std::optional<ParentProcess> parent = connectToParent(argc, argv);
  if (!parent) {
    std::fputs("This is the process in which onnxscope runs models. Start onnxscope instead.\n", stderr);
    return 2;
  }
  Server server(std::move(makeProvider), StepMarker::in(parent->sharedPage.get()));
  while (std::optional<Packet> packet = parent->channel.receive()) {
    const Request request = Request::unpack(*std::move(packet));
    server.forgetUnwanted(request.message);
    if (request.message.job_case() != wire::Request::JOB_NOT_SET) parent->channel.send(server.answer(request).pack());
  }
  // The thread that watches the parent cleans up and ends the process.
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace onnxscope
