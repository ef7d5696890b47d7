#include <QRegularExpression>

#include <algorithm>
#include <cmath>

#include "providers/eigen/eigen_provider.h"
#include "tests/providers/eigen/node_cases.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

struct Exclusion {
  const char* names;  // A regular expression.
  const char* reason;
};

// Every test that these name must fail, so that the list cannot go stale.
constexpr Exclusion exclusions[] = {
    {"ai_onnx_ml_.*", "ai.onnx.ml is borrowed from ONNX Runtime"},
    {"(adagrad|adam|momentum|nesterov_momentum).*", "optimisers for training"},
    {"image_decoder_.*", "needs image codecs"},
    {"(regex_full_match|strnormalizer|tfidfvectorizer)_.*", "text processing is borrowed from ONNX Runtime"},
    {"flexattention_(causal_mask|prob_mod|relative_positional|score_mod|soft_cap)",
     "a preview operator, with subgraphs"},
    {"dft_inverse(_opset19)?", "where the exact result is 0, the expected one is rounding noise beyond the tolerance"},
    {"bernoulli.*", "the expected values are one draw of numpy's generator, with no seed in the model"},
};

bool isExcluded(const std::string& name) {
  return std::ranges::any_of(exclusions, [&](const Exclusion& exclusion) {
    return QRegularExpression(QRegularExpression::anchoredPattern(exclusion.names))
        .match(QString::fromStdString(name))
        .hasMatch();
  });
}

// By the rule of the standard's own runner. Empty when they agree.
std::string disagreement(const Datum& expected, const Datum& actual) {
  const Tensor& want = expected.tensor;
  const Tensor& got = actual.tensor;
  if (expected.kind != actual.kind || expected.items.size() != actual.items.size() || want.type() != got.type() ||
      want.dims() != got.dims()) {
    return fmt::format("{} instead of {}", datumText(actual), datumText(expected));
  }
  for (size_t i = 0; i < expected.items.size(); ++i) {
    if (std::string why = disagreement(expected.items[i], actual.items[i]); !why.empty()) return why;
  }
  if (want == got) return {};
  const double relative = want.type() == ElementType::BFloat16 ? 0x1p-6 : 1e-3;
  for (int64_t i = 0; i < want.count(); ++i) {
    const bool close = isFloating(want.type()) && std::isfinite(want.number(i)) &&
                       std::abs(got.number(i) - want.number(i)) <= 1e-7 + relative * std::abs(want.number(i));
    if (!close && got.text(i) != want.text(i))
      return fmt::format("element {} is {} instead of {}", i, got.text(i), want.text(i));
  }
  return {};
}

std::string failureOf(Provider& provider, const NodeCase& test) {
  const RunResult result = provider.run(test.model, test.feeds, {.seedRandomOperators = true}).value();
  if (result.failure) return result.failure->message;
  for (const auto& [name, expected] : test.expected) {
    if (const std::string why = disagreement(expected, result.outputs.at(name)); !why.empty()) return name + ": " + why;
  }
  return {};
}

// Tensors of numbers or booleans, with no sequence, optional or string.
bool hasOnlyNumpyTypes(const NodeCase& test) {
  const auto isNumpys = [](const auto& entry) {
    const ElementType type = entry.second.tensor.type();
    return entry.second.isTensor() && type != ElementType::String && type < ElementType::BFloat16;
  };
  const auto isTensor = [&](ValueId id) { return test.model->value(id).declared.kind == ValueKind::Tensor; };
  return std::ranges::all_of(test.model->feedInputs(), isTensor) && std::ranges::all_of(test.feeds, isNumpys) &&
         std::ranges::all_of(test.expected, isNumpys);
}

}  // namespace

class StandardTest : public QObject {
  Q_OBJECT

 private slots:
  void passesTheNodeTests() {
    const auto provider = makeEigenProvider({.fallback = false});
    int passed = 0;
    int plain = 0;
    int plainPassed = 0;
    int surprises = 0;
    for (const NodeCase& test : nodeCases()) {
      const std::string failure = failureOf(*provider, test);
      passed += failure.empty();
      plain += hasOnlyNumpyTypes(test);
      plainPassed += hasOnlyNumpyTypes(test) && failure.empty();
      if (failure.empty() != isExcluded(test.name)) continue;
      qWarning("%s: %s", test.name.c_str(), failure.empty() ? "passes, but is excluded" : failure.c_str());
      ++surprises;
    }
    qInfo("Passed %d of %zu node tests, and %d of the %d with numpy's own types (%.1f%%)", passed, nodeCases().size(),
          plainPassed, plain, 100. * plainPassed / plain);
    QCOMPARE(surprises, 0);
    QCOMPARE(nodeCases().size(), 1765U);
  }
};

REGISTER_TEST(StandardTest)
#include "standard_test.moc"
