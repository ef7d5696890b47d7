#include "core/feeds/decoding/first_feeds.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/rows_first.h"
#include "core/feeds/input_type.h"
#include "core/tensor/exact.h"

namespace onnxscope::decoding {
namespace {

bool isMadeByLoop(Role role) { return role != Role::Fixed && role != Role::Stream && role != Role::Encoder; }

// With the rows first.
Pattern patternOrRows(const Model& model, const Loop& loop, ValueId input) {
  Pattern pattern = patternOf(fedType(model, input)).value_or(Pattern{anySize, anySize});
  if (isSequenceFirst(loop.inputs.at(model.value(input).name), pattern.size())) std::ranges::reverse(pattern);
  return pattern;
}

// `valueAt` gets an element's row, counted over all axes but the last, and its column.
template <class ValueAt>
Tensor filledBy(const Model& model, ValueId input, const Dims& dims, ValueAt valueAt) {
  Tensor values = orThrow(Tensor::allocate(ElementType::Float64, dims));
  const int64_t width = dims.empty() ? 1 : dims.back();
  for (int64_t i = 0; i < values.count(); ++i)
    values.mutableAs<double>()[i] = static_cast<double>(valueAt(i / width, i % width));
  return orThrow(castExactly(values, elementTypeFor(fedType(model, input))));
}

// Adds to a plan, which has the tokens or the signal, what the loop's other inputs start with.
class LoopInputFiller {
 public:
  LoopInputFiller(const Model& model, const Shapes& symbolic, const Loop& loop, FeedPlan& plan)
      : model_(model), symbolic_(symbolic), loop_(loop), plan_(plan), planned_(planShapes(model, symbolic, plan)) {
    const auto signal = planned_.inputs.find(findInput(model, loop.inputWith(Role::Stream)));
    if (loop.has(Role::Tokens)) {
      rows_ = rowCount(loop, plan.given);
      tokens_ = tokenCount(loop, plan.given);
    } else if (signal != planned_.inputs.end() && signal->second.size() > 1) {
      rows_ = signal->second.front();
    }
  }

  void fill() {
    for (const Role role : {Role::Cache, Role::CacheOnce, Role::Mask, Role::CausalMask, Role::Positions, Role::PerToken,
                            Role::PastLength, Role::TotalLength, Role::UseCache}) {
      for (const auto& [name, binding] : loop_.inputs) {
        const ValueId input = binding.role == role ? findInput(model_, name) : ValueId{};
        if (!input || !fedType(model_, input).contained.empty()) continue;
        if (!plan_.given.contains(name)) plan_.given[name] = rowsFirst(firstValue(input, binding), binding);
        const Tensor& fed = plan_.given[name].tensor;
        if (role == Role::Cache && binding.axis != Binding::noAxis && binding.axis < fed.rank())
          past_ = std::max(past_, fed.dims()[binding.axis]);
      }
    }
  }

 private:
  Tensor firstValue(ValueId input, const Binding& binding) const {
    const auto constant = [&](int64_t width, int64_t value) {
      return filledBy(model_, input, dimsEndingIn(input, width), [value](int64_t, int64_t) { return value; });
    };
    const int64_t total = past_ + tokens_;
    switch (binding.role) {
      case Role::Mask: return mask(input, total);
      case Role::CausalMask: return causalMask(input, total);
      case Role::Positions: return positions(input, binding);
      case Role::PerToken: return constant(tokens_, 0);
      case Role::PastLength: return constant(lengthWidth(input), past_);
      case Role::TotalLength: return constant(lengthWidth(input), total);
      case Role::UseCache: return constant(1, past_ > 0 ? 1 : 0);
      default: return orThrow(Tensor::zeros(elementTypeFor(fedType(model_, input)), cacheDims(input, binding)));
    }
  }

  // The declared shape, in which a dynamic last axis is `width` and the first dynamic one before it counts the rows.
  Dims dimsEndingIn(ValueId input, int64_t width) const {
    Dims dims = patternOrRows(model_, loop_, input);
    if (!dims.empty() && dims.back() == anySize) dims.back() = width;
    if (const auto batch = std::ranges::find(dims, anySize); batch != dims.end()) *batch = rows_;
    std::ranges::replace(dims, anySize, 1);
    return dims;
  }

  int64_t lengthWidth(ValueId input) const { return patternOrRows(model_, loop_, input).size() == 1 ? rows_ : 1; }

  Tensor mask(ValueId input, int64_t total) const {
    const bool marksHidden = hasWord(model_.value(input).name, {"padding", "pad"});
    return filledBy(model_, input, dimsEndingIn(input, total),
                    [=](int64_t, int64_t key) { return (key < total) != marksHidden ? 1 : 0; });
  }

  Tensor causalMask(ValueId input, int64_t total) const {
    Dims dims = dimsEndingIn(input, total);
    if (dims.size() < 2) refuse("{} has too few axes for a causal mask", model_.value(input).name);
    dims.end()[-2] = tokens_;
    const bool isAdded = isFloating(fedType(model_, input).element);
    return filledBy(model_, input, dims, [&](int64_t row, int64_t key) {
      const bool isVisible = key <= past_ + row % tokens_;
      if (isAdded) return isVisible ? 0 : hiddenScore;
      return isVisible ? 1.0 : 0.0;
    });
  }

  // The padding on the left of a row has no positions.
  Tensor positions(ValueId input, const Binding& binding) const {
    std::vector<int64_t> padding(rows_);
    const auto fed = plan_.given.find(loop_.inputWith(Role::Mask));
    const int64_t total = past_ + tokens_;
    const Tensor visible =
        fed == plan_.given.end() ? Tensor() : rowsFirst(fed->second.tensor, loop_.inputs.at(fed->first));
    if (visible.dims() == Dims{rows_, total}) {
      for (int64_t row = 0; row < rows_; ++row) {
        while (padding[row] < total && visible.number(row * total + padding[row]) == 0) ++padding[row];
        if (padding[row] == total) padding[row] = 0;
      }
    }
    const bool countsRows = binding.axis == Binding::noAxis;
    const Dims dims = dimsEndingIn(input, countsRows ? rows_ : tokens_);
    return filledBy(model_, input, dims, [&](int64_t row, int64_t column) {
      if (countsRows) return past_;
      return std::max<int64_t>(past_ + column - (dims.size() > 1 && rows_ > 0 ? padding[row % rows_] : 0), 0);
    });
  }

  Dims cacheDims(ValueId input, const Binding& binding) const {
    Dims dims = planned_.inputs.at(input);
    const auto& shape = symbolic_.of(input).shape;
    if (plan_.shapes.contains(model_.value(input).name) || !shape) return dims;
    bool hasBatch = false;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      const std::optional<std::string> symbol = (*shape)[axis].expr.asSymbol();
      const bool isOpen = symbol && planned_.chosen.contains(*symbol);
      if (axis == binding.axis) {
        // A model that is told not to read its caches may still want the encoder's length on them.
        const bool isIgnored = binding.role == Role::CacheOnce && loop_.has(Role::UseCache) && !isOpen;
        const bool isSet = symbol && !isOpen && plan_.sizes.contains(*symbol) && !isOfTokens(*symbol);
        if (!isIgnored && !isSet) dims[axis] = 0;
      } else if (symbol && !hasBatch) {
        hasBatch = true;
        if (isOpen) dims[axis] = rows_;
      }
    }
    return dims;
  }

  bool isOfTokens(const std::string& identifier) const {
    const ValueId tokens = findInput(model_, loop_.inputWith(Role::Tokens));
    const Symbol* symbol = symbolic_.findSymbol(identifier);
    return symbol != nullptr && std::ranges::count(symbol->axes, tokens, &Place::value) > 0;
  }

  const Model& model_;
  const Shapes& symbolic_;
  const Loop& loop_;
  FeedPlan& plan_;
  FeedShapes planned_;
  int64_t rows_ = 1;
  int64_t tokens_ = 1;
  int64_t past_ = 0;
};

}  // namespace

Result<Feeds> firstFeeds(const Model& model, const Shapes& symbolic, const Loop& loop, FeedPlan plan) {
  return guarded([&] {
    plan.generateMissing = true;
    const std::string tokens = loop.inputWith(Role::Tokens);
    // These come first, since an empty cache would make those that share its symbols empty too.
    Feeds own = orThrow(makeFeeds(model, symbolic, plan));
    std::erase_if(own.generated, [&](const std::string& name) {
      return name != tokens && loop.inputs.contains(name) && isMadeByLoop(loop.inputs.at(name).role);
    });
    for (const std::string& name : own.generated) plan.given[name] = own.data.at(name);
    LoopInputFiller(model, symbolic, loop, plan).fill();
    Feeds feeds = orThrow(makeFeeds(model, symbolic, plan));
    feeds.generated.merge(own.generated);
    return feeds;
  });
}

Result<FeedPlan> withPrompt(const Model& model, const Loop& loop, FeedPlan plan, const std::vector<int64_t>& prompt,
                            int64_t rows) {
  return guarded([&] {
    const ValueId input = findInput(model, loop.inputWith(Role::Tokens));
    if (!input) refuse("No input takes tokens; the model takes {}", inputNames(model));
    if (prompt.empty()) refuse("The text has no tokens");
    for (const auto& [name, binding] : loop.inputs) {
      if (!isMadeByLoop(binding.role)) continue;
      plan.given.erase(name);
      plan.shapes.erase(name);
    }
    plan.sizes.clear();
    Dims dims = patternOrRows(model, loop, input);
    const std::string& name = model.value(input).name;
    const bool hasLength = loop.inputs.at(name).axis != Binding::noAxis;
    if (hasLength) dims.back() = std::ssize(prompt);
    std::ranges::replace(dims, anySize, rows);
    const Tensor tokens =
        filledBy(model, input, dims, [&](int64_t, int64_t index) { return prompt[hasLength ? index : 0]; });
    plan.given[name] = rowsFirst(tokens, loop.inputs.at(name));
    return std::move(plan);
  });
}

bool takesSingleTokens(const Model& model, const Loop& loop) {
  const std::string name = loop.inputWith(Role::Tokens);
  if (name.empty() || !loop.has(Role::Cache)) return false;
  return loop.inputs.at(name).axis == Binding::noAxis || patternOrRows(model, loop, findInput(model, name)).back() == 1;
}

Result<NamedData> tokenFeeds(const Model& model, const Shapes& symbolic, const std::vector<int64_t>& tokens,
                             int64_t padding) {
  return guarded([&] {
    const ValueId input = textInputOf(model, symbolic);
    if (!input) refuse("No input takes tokens; the model takes {}", inputNames(model));
    const std::string& name = model.value(input).name;
    const Loop loop = orThrow(findLoop(model, symbolic, nullptr, {{name, "tokens"}}));
    const Pattern pattern = patternOrRows(model, loop, input);
    const int64_t length = takesSingleTokens(model, loop) || pattern.empty() ? 1 : pattern.back();
    if (length != anySize && std::ssize(tokens) > length)
      refuse("The text has {}, but {} takes {}", counted(std::ssize(tokens), "token"), name, length);
    FeedPlan plan = orThrow(withPrompt(model, loop, {}, tokens));
    LoopInputFiller(model, symbolic, loop, plan).fill();
    // The mask, which has the same fixed length, already hides the padding.
    std::vector<int64_t> padded = tokens;
    if (length != anySize) padded.resize(length, padding);
    plan.given[name] = orThrow(withPrompt(model, loop, {}, padded)).given.at(name);
    return std::move(plan.given);
  });
}

}  // namespace onnxscope::decoding
