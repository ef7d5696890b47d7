#include "core/feeds/decoding/bindings.h"

#include <algorithm>
#include <array>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/feeds/decoding/cache_pairs.h"
#include "core/feeds/generation/input_use.h"
#include "core/feeds/input_type.h"

namespace onnxscope::decoding {
namespace {

// In the order of Role.
constexpr std::array<std::string_view, 13> roleNames{
    "fixed",        "tokens",    "mask",  "causal-mask", "positions", "per-token", "past-length",
    "total-length", "use-cache", "cache", "once",        "stream",    "encoder"};

bool takesSource(Role role) { return role == Role::Cache || role == Role::CacheOnce || role == Role::Encoder; }

bool isOfDecoder(std::string_view name) { return hasWord(name, {"decoder", "tgt", "target"}); }
bool isOfEncoder(std::string_view name) {
  return hasWord(name, {"encoder", "enc", "cross", "src", "source", "memory"});
}

std::vector<DeclaredDim> declaredAxes(const Model& model, ValueId input) {
  return fedType(model, input).shape.value_or(std::vector<DeclaredDim>());
}

bool isDynamic(const DeclaredDim& axis) { return axis.size.value_or(anySize) < 0; }

// Inputs that are named like tokens come first, and then those that index the largest table.
ValueId findTokens(const Model& model, const Shapes& symbolic, bool prefersDecoder) {
  ValueId best;
  std::tuple<bool, bool, double> bestRank;
  for (const ValueId input : model.feedInputs()) {
    const std::string& name = model.value(input).name;
    const DeclaredType& type = fedType(model, input);
    if (!isInteger(type.element) || bitWidth(type.element) < 16 || declaredAxes(model, input).size() > 2) continue;
    if (hasWord(name, {"mask", "position", "positions", "pos", "type", "types", "segment", "length", "lengths", "len"}))
      continue;
    const bool isNamed = hasWord(name, {"ids", "token", "tokens"});
    const double table = useOf(model, symbolic, {}, input).indexEnd.value_or(0);
    const std::tuple rank(isNamed, isOfDecoder(name) == prefersDecoder, table);
    if ((!isNamed && table == 0) || (best && rank <= bestRank)) continue;
    best = input;
    bestRank = rank;
  }
  return best;
}

class LoopFinder {
 public:
  LoopFinder(const Model& model, const Shapes& symbolic, const Model* encoder)
      : model_(model), symbolic_(symbolic), encoder_(encoder) {}

  Loop find(const Corrections& corrections) {
    for (const auto& [name, text] : corrections) correct(name, text);
    for (const auto& [output, input] : cachePairsOf(model_)) {
      bind(input, isOfEncoder(nameOf(input)) ? Role::CacheOnce : Role::Cache, nameOf(output));
    }
    if (!loop_.has(Role::Tokens)) bind(findTokens(model_, symbolic_, true), Role::Tokens);
    tokens_ = findInput(model_, loop_.inputWith(Role::Tokens));
    if (encoder_ != nullptr) bindEncoder();
    for (const ValueId input : model_.feedInputs()) {
      if (!isBound(input)) bind(input, roleOf(input));
    }
    if (loop_.logits.empty() && tokens_) loop_.logits = findLogits();
    for (auto& [name, binding] : loop_.inputs) binding.axis = axisOf(findInput(model_, name), binding);
    return std::move(loop_);
  }

 private:
  const std::string& nameOf(ValueId value) const { return model_.value(value).name; }
  bool isBound(ValueId input) const { return loop_.inputs.contains(nameOf(input)); }

  // The first word on an input stands, and the user has that.
  void bind(ValueId input, Role role, std::string source = {}) {
    if (input) loop_.inputs.try_emplace(nameOf(input), Binding{role, std::move(source)});
  }

  static bool hasOutput(const Model& model, std::string_view name) {
    return std::ranges::any_of(model.mainGraph().outputs, [&](ValueId id) { return model.value(id).name == name; });
  }

  void correct(const std::string& name, const std::string& text) {
    if (text == "logits") {
      if (!hasOutput(model_, name)) refuse("The model has no output named {}", name);
      loop_.logits = name;
      return;
    }
    if (!findInput(model_, name)) refuse("There is no input named {}; the model takes {}", name, inputNames(model_));
    const size_t colon = text.find(':');
    const std::string source = colon == std::string::npos ? "" : text.substr(colon + 1);
    const auto* const named = std::ranges::find(roleNames, text.substr(0, colon));
    const auto role = static_cast<Role>(named - roleNames.begin());
    if (named == roleNames.end() || takesSource(role) == source.empty()) {
      refuse("{} cannot be bound to \"{}\". The roles are {}, cache:OUTPUT, once:OUTPUT, stream and encoder:TENSOR",
             name, text, joined({roleNames.begin(), roleNames.begin() + static_cast<int>(Role::Cache)}));
    }
    if (role == Role::Encoder &&
        (encoder_ == nullptr || !(hasOutput(*encoder_, source) || findInput(*encoder_, source))))
      refuse("There is no encoder with an input or an output named {}", source);
    const Binding binding{role, source};
    if (binding.isCache() && !hasOutput(model_, source)) refuse("The model has no output named {}", source);
    loop_.inputs[name] = binding;
  }

  void bindEncoder() {
    const Model& encoder = *encoder_;
    for (const ValueId output : encoder.mainGraph().outputs) {
      const std::string& name = encoder.value(output).name;
      bind(findInput(model_, name), Role::Encoder, name);
    }
    for (const auto& [output, input] : pairsByName(encoder, model_))
      bind(input, Role::Encoder, encoder.value(output).name);
    if (!loop_.has(Role::Encoder) && !encoder.mainGraph().outputs.empty())
      bind(hiddenStatesInput(), Role::Encoder, encoder.value(encoder.mainGraph().outputs.front()).name);

    const auto isMask = [](const std::string& name) { return hasWord(name, {"mask"}); };
    const auto masks = encoder.feedInputs();
    const auto mask = std::ranges::find_if(masks, isMask, [&](ValueId id) { return encoder.value(id).name; });
    for (const ValueId input : model_.feedInputs()) {
      if (mask != masks.end() && isMask(nameOf(input)) && isOfEncoder(nameOf(input)))
        bind(input, Role::Encoder, encoder.value(*mask).name);
    }
  }

  // Of the floats that nothing else feeds, one that is named after the encoder, or else the first.
  ValueId hiddenStatesInput() const {
    ValueId first;
    for (const ValueId input : model_.feedInputs()) {
      const std::string& name = nameOf(input);
      if (isBound(input) || !isFloating(fedType(model_, input).element) || hasWord(name, {"mask", "past"})) continue;
      if (isOfEncoder(name)) return input;
      if (!first) first = input;
    }
    return first;
  }

  Role roleOf(ValueId input) const {
    const std::string& name = nameOf(input);
    const ElementType type = fedType(model_, input).element;
    const size_t rank = declaredAxes(model_, input).size();
    if (rank <= 1 && isWhole(type) && hasWord(name, {"use"}) && hasWord(name, {"cache", "past"})) return Role::UseCache;
    // A graph that holds an encoder too has a mask for each text.
    if (isOfEncoder(name) || (tokens_ && hasTwoTexts() && isOfDecoder(name) != isOfDecoder(nameOf(tokens_))))
      return Role::Fixed;
    if (!tokens_ && !loop_.has(Role::Cache)) return Role::Fixed;
    if (hasWord(name, {"mask"})) return maskRole(input);
    if (!tokens_ && isFloating(type) && rank > 0 && !loop_.has(Role::Stream)) return Role::Stream;
    if (!isWhole(type)) return Role::Fixed;
    if (hasWord(name, {"position", "positions", "pos"})) return Role::Positions;
    if (rank <= 1 && hasWord(name, {"total"})) return Role::TotalLength;
    if (rank <= 1 && hasWord(name, {"past", "offset", "seqlens"})) return Role::PastLength;
    return tokens_ && rank == 2 ? roleByUse(input) : Role::Fixed;
  }

  bool hasTwoTexts() const {
    const auto isText = [this](ValueId input) {
      const std::string& name = nameOf(input);
      return hasWord(name, {"input", "src", "tgt"}) && isInteger(fedType(model_, input).element) &&
             !hasWord(name, {"mask", "type", "lengths"});
    };
    return std::ranges::count_if(model_.feedInputs(), isText) > 1;
  }

  Role maskRole(ValueId input) const {
    const std::vector<DeclaredDim> axes = declaredAxes(model_, input);
    if (axes.size() < 2) return Role::Mask;
    const DeclaredDim& queries = axes.end()[-2];
    const bool isSquare = !queries.name.empty() && queries.name == axes.back().name;
    return isSquare || (axes.size() > 2 && isDynamic(queries)) ? Role::CausalMask : Role::Mask;
  }

  // For a [rows, length] of integers whose name tells nothing.
  Role roleByUse(ValueId input) const {
    constexpr double mostTokenTypes = 16;
    const DeclaredDim length = declaredAxes(model_, input).back();
    const std::vector<DeclaredDim> tokenAxes = declaredAxes(model_, tokens_);
    const bool isAsLongAsTokens = !tokenAxes.empty() && length == tokenAxes.back();
    const InputUse use = useOf(model_, symbolic_, {}, input);
    if (hasWord(nameOf(input), {"type", "types", "segment"})) return Role::PerToken;
    if (!use.values.empty()) return Role::Mask;
    if (isAsLongAsTokens && use.indexEnd) return *use.indexEnd < mostTokenTypes ? Role::PerToken : Role::Positions;
    if (!isDynamic(length) || !loop_.has(Role::Cache)) return isAsLongAsTokens ? Role::Mask : Role::Fixed;
    return isAsLongAsTokens ? Role::Positions : Role::Mask;
  }

  // By its name, or by having a score for each row of the table that the tokens index.
  std::string findLogits() const {
    const std::optional<double> table = useOf(model_, symbolic_, {}, tokens_).indexEnd;
    std::string bySize;
    for (const ValueId output : model_.mainGraph().outputs) {
      const std::string& name = nameOf(output);
      const ValueShape& inferred = symbolic_.of(output);
      const bool isFloat = isFloating(inferred.element) || isFloating(model_.value(output).declared.element);
      const auto isSource = [&name](const auto& input) {
        return input.second.isCache() && input.second.source == name;
      };
      if (!isFloat || std::ranges::any_of(loop_.inputs, isSource)) continue;
      const auto width =
          inferred.shape && !inferred.shape->empty() ? inferred.shape->back().expr.constant() : std::nullopt;
      // Tables are often padded to a round size, and a classifier's logits are far fewer.
      const double share = width && table ? static_cast<double>(*width) / *table : 1;
      if (share < 0.5 && !loop_.has(Role::Cache)) continue;
      if (hasWord(name, {"logits", "logit"})) return name;
      if (bySize.empty() && share >= 0.5 && share <= 2 && ((width && table) || loop_.has(Role::Cache))) bySize = name;
    }
    return bySize;
  }

  int axisOf(ValueId input, const Binding& binding) const {
    const std::vector<DeclaredDim> axes = declaredAxes(model_, input);
    const int last = fedType(model_, input).shape ? static_cast<int>(axes.size()) - 1 : 1;
    if (binding.isCache()) return cacheAxis(input, binding, axes);
    if (binding.role == Role::Mask) return axes.empty() || isDynamic(axes.back()) ? last : Binding::noAxis;
    if (binding.role == Role::Stream) {
      for (int axis = last; axis >= std::min(last, 1) && !axes.empty(); --axis) {
        if (isDynamic(axes[axis])) return axis;
      }
      return Binding::noAxis;
    }
    // A lone axis counts the rows where the model takes one token of each.
    const bool countsRows = axes.size() == 1 && loop_.has(Role::Cache) &&
                            (!isDynamic(axes[0]) || hasWord(axes[0].name, {"batch", "beams"}));
    return countsRows ? Binding::noAxis : last;
  }

  int cacheAxis(ValueId input, const Binding& binding, const std::vector<DeclaredDim>& axes) const {
    const int rank = static_cast<int>(axes.size());
    if (const auto extension = extensionIn(model_, model_.findValue(binding.source));
        extension && extension->input == input && rank > 0) {
      const auto axis = static_cast<int>((extension->axis % rank + rank) % rank);
      return isDynamic(axes[axis]) ? axis : Binding::noAxis;
    }
    std::vector<int> dynamic;
    for (int axis = 0; axis < rank; ++axis) {
      if (!isDynamic(axes[axis]) || hasWord(axes[axis].name, {"batch"})) continue;
      if (hasWord(axes[axis].name, {"past", "seq", "sequence", "len", "length", "total"})) return axis;
      if (axis > 0) dynamic.push_back(axis);
    }
    // The only dynamic axis of a recurrent state is its batch.
    const bool isBatch = std::ranges::count_if(axes, isDynamic) == 1 && rank < 4 && !hasWord(nameOf(input), {"past"});
    return dynamic.empty() || isBatch ? Binding::noAxis : dynamic.back();
  }

  const Model& model_;
  const Shapes& symbolic_;
  const Model* encoder_;
  Loop loop_;
  ValueId tokens_;
};

}  // namespace

Result<Loop> findLoop(const Model& model, const Shapes& symbolic, const Model* encoder,
                      const Corrections& corrections) {
  return guarded([&] { return LoopFinder(model, symbolic, encoder).find(corrections); });
}

Result<> checkCanStep(const Loop& loop) {
  if (loop.has(Role::Tokens) && loop.logits.empty()) {
    return fail("{} takes tokens, but no output has a score for each token. Bind the one that holds the logits",
                loop.inputWith(Role::Tokens));
  }
  if (loop.canStep()) return {};
  return fail(
      "The model has no loop: no input takes tokens, and no output is named like an input or extends one. Bind the "
      "tokens or the state; or, if this is an encoder, start from its decoder");
}

ValueId textInputOf(const Model& model, const Shapes& symbolic) { return findTokens(model, symbolic, false); }

bool needsEncoder(const Model& model, const Shapes& symbolic) {
  const Loop loop = findLoop(model, symbolic).value();
  return std::ranges::any_of(loop.inputs, [&](const auto& input) {
    return input.second.role == Role::Fixed && isOfEncoder(input.first) &&
           isFloating(fedType(model, findInput(model, input.first)).element);
  });
}

std::string bindingText(const Binding& binding) {
  const std::string role(roleNames.at(static_cast<size_t>(binding.role)));
  return takesSource(binding.role) ? role + ':' + binding.source : role;
}

std::vector<std::string> bindingChoices(const Model& model, ValueId input, const Model* encoder) {
  std::vector<std::string> choices;
  for (size_t index = 0; index < roleNames.size(); ++index) {
    if (!takesSource(static_cast<Role>(index))) choices.emplace_back(roleNames[index]);
  }
  const auto addSources = [&](const Model& giver, std::span<const ValueId> values, Role role) {
    for (const ValueId value : values) {
      const bool fits = fedType(giver, value).element == fedType(model, input).element &&
                        declaredAxes(giver, value).size() == declaredAxes(model, input).size();
      if (fits || !fedType(giver, value).shape) choices.push_back(bindingText({role, giver.value(value).name}));
    }
  };
  addSources(model, model.mainGraph().outputs, Role::Cache);
  addSources(model, model.mainGraph().outputs, Role::CacheOnce);
  if (encoder == nullptr) return choices;
  addSources(*encoder, encoder->mainGraph().outputs, Role::Encoder);
  addSources(*encoder, encoder->feedInputs(), Role::Encoder);
  return choices;
}

std::string bindingSentence(const Loop& loop, const Binding& binding) {
  switch (binding.role) {
    case Role::Fixed: break;
    case Role::Tokens: return loop.has(Role::Cache) ? "the new token" : "all the tokens so far";
    case Role::Mask: return "a mask with one more position";
    case Role::CausalMask: return "a causal mask with one more position";
    case Role::Positions: return "positions that count on";
    case Role::PerToken: return "its last value again, for each token";
    case Role::PastLength: return "the number of tokens in the cache";
    case Role::TotalLength: return "the number of tokens so far";
    case Role::UseCache: return "false at the first step, and then true";
    case Role::Cache: return binding.source + " of the step before";
    case Role::CacheOnce: return binding.source + " of the first step";
    case Role::Stream: return "the next chunk of the signal";
    case Role::Encoder: return binding.source + " of the encoder";
  }
  return "the same at every step";
}

}  // namespace onnxscope::decoding
