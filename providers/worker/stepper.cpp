#include "providers/worker/stepper.h"

#include "core/model/model.h"
#include "providers/worker/connection.h"

namespace onnxscope {

using Differences = std::vector<std::optional<Difference>>;

// Execution is deterministic, so a position, the count of steps taken, is all that it takes to get anywhere again.
struct Stepper::Session {
  Worker::Connection& connection;
  ModelPtr model;
  NamedData feeds;
  ProviderConfig config;
  int64_t budget;

  std::shared_ptr<const int64_t> key = std::make_shared<int64_t>(newKey());
  std::shared_ptr<const Numbering> numbering;
  StepState state;
  int64_t position = 0;
  std::vector<int64_t> history;  // Where each command started.

  using Question = std::function<void(wire::Step&, SharedMemory&)>;

  Reply ask(Remote& remote, int64_t at, const Question& question, const Progress& progress) {
    Request request = remote.begin(config);
    if (remote.adopt(key)) {
      try {
        numbering = remote.attach(model, request);
      } catch (const Abort&) {
        key = std::make_shared<int64_t>(newKey());
        throw;
      }
      encode(feeds, *request.message.mutable_feeds(), request.memory);
    }
    wire::Step& step = *request.message.mutable_step();
    step.set_stepper(*key);
    step.set_budget(budget);
    step.set_position(at);
    question(step, request.memory);
    return remote.exchange(std::move(request), progress, "Stepping");
  }

  Result<Reply> query(const Question& question, const Progress& progress) {
    Reply reply;
    const auto talk = [&](Remote& remote) { reply = ask(remote, position, question, progress); };
    if (const Result<> done = connection.call(config, progress, talk); !done) return fail(done.error());
    return reply;
  }

  void take(const Reply& reply) {
    update(state, reply.message.state(), *numbering);
    position = reply.message.state().position();
  }

  void seek(Remote& remote, int64_t to, const Progress& progress) {
    take(ask(remote, to, [](wire::Step& step, SharedMemory&) { step.set_state(true); }, progress));
  }

  bool sharesProcessWith(const Session& other) const {
    return Worker::Connection::processKeyOf(config) == Worker::Connection::processKeyOf(other.config);
  }

  Differences compare(Remote& remote, Session& reference, std::span<const ComparedValues> values,
                      const Progress& progress) {
    // The process may be a new one, which does not have the reference yet.
    reference.ask(remote, reference.position, [](wire::Step&, SharedMemory&) {}, progress);
    const auto question = [&](wire::Step& step, SharedMemory&) {
      wire::Comparison& comparison = *step.mutable_compare();
      comparison.set_reference_stepper(*reference.key);
      for (const ComparedValues& pair : values) {
        wire::ComparedValues& encoded = *comparison.add_values();
        encoded.set_actual(numbering->of(pair.actual));
        encoded.set_reference(reference.numbering->of(pair.reference));
        encoded.set_tolerance(pair.tolerance);
        encoded.set_least_scale(pair.leastScale);
      }
    };
    const Reply reply = ask(remote, position, question, progress);
    Differences differences;
    for (const wire::Difference& difference : reply.message.differences()) differences.push_back(decode(difference));
    return differences;
  }

  void goBack(Remote& remote, const Progress& progress) {
    seek(remote, history.empty() ? 0 : history.back(), progress);
    if (!history.empty()) history.pop_back();
  }

  void goOn(Remote& remote, const StepCommand& command, const Progress& progress) {
    const int64_t start = position;
    try {
      const auto advance = [&](wire::Step& step, SharedMemory&) {
        *step.mutable_advance() = encode(command, *numbering);
      };
      take(ask(remote, position, advance, progress));
    } catch (const Crash& crash) {
      if (crash.node == 0) throw;
      seek(remote, crash.position, progress);
      state.reason = StepState::Reason::Failed;
      state.failure = {RunFailure::Stage::Crash, crash.message, numbering->id<Node>(crash.node), {}, true};
    }
    if (position != start) history.push_back(start);
  }
};

Stepper::Stepper(Worker& worker, ModelPtr model, NamedData feeds, ProviderConfig config, int64_t budget)
    : session_(new Session{worker.connection(), std::move(model), std::move(feeds), std::move(config), budget}) {
  const auto nodes = session_->model->sortedNodes(session_->model->mainGraph().id);
  if (!nodes.empty()) session_->state.next = nodes.front();
}

// It never waits: if the worker is busy, its next request frees the values.
Stepper::~Stepper() {
  session_->key.reset();
  const std::unique_lock turn(session_->connection.busy, std::try_to_lock);
  if (turn) session_->connection.remoteFor(session_->config).releaseUnwanted();
}

Result<> Stepper::advance(const StepCommand& command, const Progress& progress) {
  return session_->connection.call(session_->config, progress, [&](Remote& remote) {
    if (command.kind == StepCommand::Kind::Back) return session_->goBack(remote, progress);
    session_->goOn(remote, command, progress);
  });
}

const StepState& Stepper::state() const { return session_->state; }

Result<Datum> Stepper::value(ValueId id, const Progress& progress) {
  const auto question = [&](wire::Step& step, SharedMemory&) { step.set_value(session_->numbering->of(id)); };
  const Result<Reply> reply = session_->query(question, progress);
  if (!reply) return fail(reply.error());
  return decode(reply->message.data(), reply->memory).at(0);
}

Result<NamedData> Stepper::outputs(const Progress& progress) {
  const Result<Reply> reply =
      session_->query([](wire::Step& step, SharedMemory&) { step.set_outputs(true); }, progress);
  if (!reply) return fail(reply.error());
  return decodeNamed(reply->message.data(), reply->memory);
}

Result<std::vector<Datum>> Stepper::tryNode(NodeId node, const std::vector<Datum>& inputs, const Progress& progress) {
  const auto question = [&](wire::Step& step, SharedMemory& memory) {
    step.set_try_node(session_->numbering->of(node));
    encode(inputs, *step.mutable_inputs(), memory);
  };
  const Result<Reply> reply = session_->query(question, progress);
  if (!reply) return fail(reply.error());
  return decode(reply->message.data(), reply->memory);
}

Result<Differences> Stepper::differencesFrom(Stepper& reference, std::span<const ComparedValues> values,
                                             const Progress& progress) {
  Differences differences;
  if (session_->sharesProcessWith(*reference.session_)) {
    const auto talk = [&](Remote& remote) {
      differences = session_->compare(remote, *reference.session_, values, progress);
    };
    return session_->connection.call(session_->config, progress, talk).map([&] { return std::move(differences); });
  }
  for (const ComparedValues& pair : values) {
    const Result<Datum> expected = reference.value(pair.reference, progress);
    const Result<Datum> got = value(pair.actual, progress);
    if (progress.cancelled()) return cancelled();
    std::optional<Difference>& difference = differences.emplace_back();
    if (expected && got) difference = differenceBetween(*expected, *got, pair.tolerance, pair.leastScale);
  }
  return differences;
}

}  // namespace onnxscope
