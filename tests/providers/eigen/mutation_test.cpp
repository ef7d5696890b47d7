// Damages the standard's node tests at random. Whatever a model says, a run must end with outputs or with a failure.
// ONNXSCOPE_MUTATIONS sets the number of mutants per test; run it under a memory checker after changing a kernel.
#include <QRandomGenerator>

#include <algorithm>
#include <cmath>

#include "core/model/editor.h"
#include "core/model/schema.h"
#include "providers/eigen/eigen_provider.h"
#include "tests/providers/eigen/node_cases.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

class Mutator {
 public:
  Mutator(const NodeCase& test, uint32_t seed) : random_(seed), editor_(test.model), feeds_(test.feeds) {
    for (const ValueId input : test.model->feedInputs()) editor_.value(input).declared = {};
  }

  std::pair<ModelPtr, NamedData> mutant() {
    for (int changes = 1 + below(2); changes > 0; --changes) {
      const int kind = below(16);
      Node& node = editor_.node(anyOf(editor_.base().allNodes()));
      if (kind < 9 && !feeds_.empty()) {
        Datum& feed = std::next(feeds_.begin(), below(feeds_.size()))->second;
        if (feed.isTensor())
          feed = kind < 4 ? reshaped(feed.tensor) : kind < 8 ? rewritten(feed.tensor) : retyped(feed.tensor);
      } else if (kind < 14) {
        changeAttribute(node);
      } else if (kind == 14) {
        changeSlots(below(2) ? node.inputs : node.outputs);
      } else {
        editor_.header().opsets.front().version = 1 + below(27);
      }
    }
    return {editor_.finish(), feeds_};
  }

 private:
  int below(size_t bound) { return random_.bounded(static_cast<int>(bound)); }

  template <class List>
  typename List::value_type anyOf(const List& list) {
    return list[below(list.size())];
  }

  // Small enough to run at once, or too large to allocate.
  int64_t awkwardInteger() {
    if (below(4) > 0) return below(12) - 4;
    return anyOf(Dims{INT64_MAX, INT64_MIN, INT64_MAX - 1, INT64_MIN + 1, int64_t{1} << 40, -(int64_t{1} << 40),
                      int64_t{1} << 62});
  }

  float awkwardReal() {
    return anyOf(std::vector<float>{0, -1, 0.3F, 2.5F, 1e-30F, 1e30F, -1e30F, INFINITY, -INFINITY, NAN});
  }

  void changeList(Dims& list, int64_t value) {
    const int kind = list.empty() ? 0 : below(5);
    if (kind == 0) {
      list.insert(list.begin() + below(list.size() + 1), value);
    } else if (kind == 1) {
      list.erase(list.begin() + below(list.size()));
    } else {
      list[below(list.size())] = value;
    }
  }

  // Repeats the old elements.
  Tensor reshaped(const Tensor& old) {
    Dims dims = old.dims();
    changeList(dims, below(5));
    Tensor tensor = Tensor::zeros(old.type(), dims).value();
    for (size_t i = 0; i < tensor.bytes().size() && !old.bytes().empty(); ++i) {
      tensor.mutableBytes()[i] = old.bytes()[i % old.bytes().size()];
    }
    return tensor;
  }

  Tensor rewritten(const Tensor& old) {
    if (old.count() == 0 || old.type() == ElementType::String) return old;
    const bool real = isFloating(old.type());
    Tensor tensor = old.cast(real ? ElementType::Float32 : ElementType::Int64).value().clone();
    if (real) {
      tensor.mutableAs<float>()[below(old.count())] = awkwardReal();
    } else {
      tensor.mutableAs<int64_t>()[below(old.count())] = awkwardInteger();
    }
    return tensor.cast(old.type()).value();
  }

  Tensor retyped(const Tensor& old) { return old.cast(elementTypeFromNumber(1 + below(26))).value_or(old); }

  void changeAttribute(Node& node) {
    const OperatorSchema* schema = findSchema(editor_.base(), node);
    if (!schema || schema->attributes.empty()) return;
    const FormalAttribute formal = anyOf(schema->attributes);
    Attribute attribute =
        node.attribute(formal.name) ? *node.attribute(formal.name) : Attribute{formal.name, formal.kind};
    switch (formal.kind) {
      case AttributeKind::Int: attribute.ints = {awkwardInteger()}; break;
      case AttributeKind::Float: attribute.floats = {awkwardReal()}; break;
      case AttributeKind::Floats: attribute.floats.push_back(awkwardReal()); break;
      case AttributeKind::Ints: changeList(attribute.ints, awkwardInteger()); break;
      case AttributeKind::String:
        attribute.strings = {anyOf(std::vector<std::string>{"", "SAME_LOWER", "VALID", "reflect", "cubic",
                                                            "bidirectional", "...i,i...->..."})};
        break;
      default: return;
    }
    node.setAttribute(attribute);
  }

  void changeSlots(std::vector<ValueId>& values) {
    if (values.empty()) return;
    if (below(2)) return values.pop_back();
    values[below(values.size())] = {};
  }

  QRandomGenerator random_;
  ModelEditor editor_;
  NamedData feeds_;
};

// An expanded test only repeats simple operators, and a Loop may rightly run for ever.
bool isWorthMutating(const NodeCase& test) {
  const auto& nodes = test.model->mainGraph().nodes;
  return test.name.find("_expanded") == std::string::npos &&
         std::ranges::none_of(nodes, [&](NodeId id) { return test.model->node(id).is("Loop"); });
}

}  // namespace

class MutationTest : public QObject {
  Q_OBJECT

 private slots:
  void damagedModelsFailCleanly() {
    const int mutants =
        qEnvironmentVariableIsSet("ONNXSCOPE_MUTATIONS") ? qEnvironmentVariableIntValue("ONNXSCOPE_MUTATIONS") : 10;
    const auto provider = makeEigenProvider({.threads = 1, .fallback = false});
    int runs = 0;
    int failures = 0;
    for (const NodeCase& test : nodeCases()) {
      for (int i = 0; i < mutants && isWorthMutating(test); ++i, ++runs) {
        const auto [model, feeds] = Mutator(test, runs).mutant();
        const Result<RunResult> result = provider->run(model, feeds, {.seedRandomOperators = true});
        VERIFY_OK(result);
        if (!result->failure) continue;
        ++failures;
        // These are the standard library's words: a check is missing.
        const std::string& message = result->failure->message;
        QVERIFY2(message.find("vector") == std::string::npos && message.find("basic_string") == std::string::npos,
                 (test.name + ": " + message).c_str());
      }
    }
    qInfo("%d of %d mutants were rejected", failures, runs);
    QVERIFY(failures > runs / 4 && failures < runs * 3 / 4);
  }
};

REGISTER_TEST(MutationTest)
#include "mutation_test.moc"
