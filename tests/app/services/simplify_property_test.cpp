#include <algorithm>
#include <numeric>
#include <random>

#include "app/services/simplify.h"
#include "core/base/text.h"
#include "core/tensor/difference.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// Writes graphs as a tracing exporter does: every size is read from a Shape, and much is done twice or for nothing.
class RandomExport {
 public:
  explicit RandomExport(uint32_t seed) : random_(seed) {
    tensors_ = {{"x", 3}};
    for (int step = 0; step < 10; ++step) addStep();
  }

  std::string text() const {
    return fmt::format("g (float[b,s,4] x) => (float[] y, float[] z) {{ {} y = Identity({})  z = Neg({}) }}", body_,
                       tensors_.back().name, tensors_[tensors_.size() / 2].name);
  }

 private:
  struct Named {
    std::string name;
    int rank = 0;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }

  template <class... Args>
  std::string node(fmt::format_string<Args...> call, Args&&... args) {
    const std::string name = fmt::format("v{}", ++names_);
    body_ += fmt::format("{} = {}\n", name, fmt::format(call, std::forward<Args>(args)...));
    return name;
  }

  std::string list(int64_t value) { return node("Constant<value_ints = [{}]>()", value); }
  std::string number(int value) { return node("Constant<value_float = {}.0>()", value); }

  std::vector<std::string> sizesOf(const Named& tensor) {
    std::vector<std::string> sizes;
    for (int axis = 0; axis < tensor.rank; ++axis) {
      const std::string shape = node("Shape({})", tensor.name);
      const std::string size = node("Gather({}, {})", shape, node("Constant<value_int = {}>()", axis));
      sizes.push_back(node("Unsqueeze({}, {})", size, list(0)));
    }
    return sizes;
  }

  std::string concat(const std::vector<std::string>& sizes) {
    return node("Concat<axis = 0>({})", joined(sizes, ", "));
  }

  Named reshaped(const Named& x) {
    std::vector<std::string> sizes = sizesOf(x);
    const int axis = below(x.rank);
    if (const int kind = below(4); kind == 0 && axis > 0) {
      sizes[axis - 1] = node("Mul({}, {})", sizes[axis - 1], sizes[axis]);
      sizes.erase(sizes.begin() + axis);
    } else if (kind == 1) {
      std::swap(sizes[axis], sizes[below(x.rank)]);
    } else if (kind == 2 && x.rank < 5) {
      sizes.insert(sizes.begin() + axis, list(1));
    }
    if (below(4) == 0) sizes[below(static_cast<int>(sizes.size()))] = list(-1);
    const std::string target = concat(sizes);
    return {node("Reshape<allowzero = {}>({}, {})", below(4) == 0 ? 1 : 0, x.name, target),
            static_cast<int>(sizes.size())};
  }

  Named transposed(const Named& x) {
    std::vector<std::string> order;
    for (int axis = 0; axis < x.rank; ++axis) order.push_back(std::to_string(axis));
    std::swap(order[below(x.rank)], order.back());
    return {node("Transpose<perm = [{}]>({})", joined(order, ", "), x.name), x.rank};
  }

  Named expanded(const Named& x) {
    std::vector<std::string> sizes = sizesOf(x);
    const std::string size = below(2) == 0 ? list(2) : sizes.back();
    const int axis = below(x.rank);
    sizes.insert(sizes.begin() + axis, size);
    const std::string narrow = node("Unsqueeze({}, {})", x.name, list(axis));
    return {node("Expand({}, {})", narrow, concat(sizes)), x.rank + 1};
  }

  Named sliced(const Named& x) {
    const int axis = below(x.rank);
    const std::string size = sizesOf(x)[axis];
    const std::string end = below(2) == 0 ? size : node("Div({}, {})", size, list(2));
    const std::string start = list(below(2));
    return {node("Slice({}, {}, {}, {})", x.name, start, end, list(axis)), x.rank};
  }

  Named branched(const Named& x) {
    const std::string size = sizesOf(x)[below(x.rank)];
    const std::string condition = node("Greater({}, {})", size, list(below(3)));
    return {node("If({0}) <then_branch = t () => (float[] r) {{ d = Shape({1})  a = Relu({1})  r = Reshape(a, d) }}, "
                 "else_branch = e () => (float[] r) {{ r = Neg({1}) }}>",
                 condition, x.name),
            x.rank};
  }

  Named changed(const Named& x) {
    const int axis = below(x.rank);
    switch (below(13)) {
      case 0:
      case 1:
      case 2: return reshaped(x);
      case 3: return transposed(x);
      case 4: return x.rank < 5 ? expanded(x) : transposed(x);
      case 5: return sliced(x);
      case 6: return branched(x);
      case 7: return {node("Flatten<axis = {}>({})", axis, x.name), 2};
      case 8: return {node("Concat<axis = {}>({}, {})", axis, x.name, node("Abs({})", x.name)), x.rank};
      case 9: return {node("Add({}, {})", x.name, number(below(2))), x.rank};
      case 10: return {node("Cast<to = 1>({})", node("Cast<to = {}>({})", below(2) == 0 ? 11 : 7, x.name)), x.rank};
      case 11: return {node("Add({}, {})", x.name, node("ReduceSum({}, {})", x.name, list(axis))), x.rank};
      default: return {node("Mul({}, {})", x.name, node("Cast<to = 1>({})", sizesOf(x)[axis])), x.rank};
    }
  }

  void addStep() {
    const Named source = below(4) == 0 ? tensors_[below(static_cast<int>(tensors_.size()))] : tensors_.back();
    tensors_.push_back(changed(source));
  }

  std::mt19937 random_;
  std::vector<Named> tensors_;
  std::string body_;
  int names_ = 0;
};

NamedData countingFeed(int64_t batch, int64_t sequence) {
  std::vector<float> values(batch * sequence * 4);
  std::iota(values.begin(), values.end(), -5.5F);
  return {{"x", Tensor::of({batch, sequence, 4}, values)}};
}

}  // namespace

class SimplifyPropertyTest : public QObject {
  Q_OBJECT

 private slots:
  void givesTheSameOutputsAtEverySizeThatRuns() {
    const uint32_t graphs = qEnvironmentVariable("RANDOM_GRAPHS", "120").toUInt();
    const ProviderConfig unoptimized{.optimization = Optimization::None, .threads = 1};
    Worker before;
    Worker after;
    size_t nodesBefore = 0;
    size_t nodesAfter = 0;
    uint32_t compared = 0;
    for (uint32_t seed = 0; seed < graphs; ++seed) {
      const std::string text = RandomExport(seed).text();
      const ModelPtr model = modelFromText(text);
      const Result<Simplification> simple = simplifyModel(model);
      VERIFY_OK(simple);
      nodesBefore += model->allNodes().size();
      nodesAfter += simple->model->allNodes().size();
      for (const auto& [batch, sequence] : {std::pair(2, 3), {3, 2}, {1, 1}, {1, 5}, {2, 0}, {0, 2}, {0, 0}}) {
        const NamedData feeds = countingFeed(batch, sequence);
        const RunResult expected = before.run(model, feeds, unoptimized).value();
        if (expected.failure) continue;
        const RunResult actual = after.run(simple->model, feeds, unoptimized).value();
        const std::string where = fmt::format("Seed {}, {} by {}: ", seed, batch, sequence);
        QVERIFY2(!actual.failure, (where + actual.failure.value_or(RunFailure{}).message).c_str());
        for (const auto& [name, datum] : expected.outputs) {
          const Difference difference = differenceBetween(datum, actual.outputs.at(name));
          QVERIFY2(difference.agrees(), (where + difference.text()).c_str());
        }
        ++compared;
      }
    }
    QVERIFY(compared > 4 * graphs);
    QVERIFY(nodesAfter < nodesBefore / 3);
  }
};

REGISTER_TEST(SimplifyPropertyTest)

}  // namespace onnxscope

#include "simplify_property_test.moc"
