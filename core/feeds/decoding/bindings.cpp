#include "core/feeds/decoding/bindings.h"

#include <algorithm>
#include <array>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/feeds/decoding/cache_pairs.h"
#include "core/feeds/generation/input_use.h"
#include "core/feeds/generation/operand_needs.h"
#include "core/feeds/input_type.h"
#include "core/model/queries.h"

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

bool isNamedBatch(const DeclaredDim& axis) { return hasWord(axis.name, {"batch", "beams"}); }
bool isNamedLength(const DeclaredDim& axis) {
  return !isNamedBatch(axis) && hasWord(axis.name, {"seq", "sequence", "len", "length", "time", "tokens"});
}

// Whether positions count on from this number: it starts a Range, or is added to one.
bool startsPositions(const Model& model, ValueId input) {
  const auto isRange = [&model](ValueId value) {
    const Node* node = producerNode(model, value);
    // A chain that is longer than the model has gone round a cycle.
    for (int steps = model.nodeSlots(); node && movesElements(*node) && steps > 0; --steps)
      node = producerNode(model, node->input(0));
    return node && node->is("Range");
  };
  for (std::vector pending{input}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    for (const Use& use : model.uses(value)) {
      const Node& node = model.node(use.node);
      if (node.is("Range") && use.slot == 0) return true;
      if (node.is("Add") && use.slot < 2 && isRange(node.input(1 - use.slot))) return true;
      if (use.slot == 0 && movesElements(node) && node.output(0)) pending.push_back(node.output(0));
    }
  }
  return false;
}

bool isSourceOfCache(const Loop& loop, std::string_view output) {
  return std::ranges::any_of(
      loop.inputs, [&](const auto& input) { return input.second.isCache() && input.second.source == output; });
}

// The outputs that are neither the logits nor the source of a cache.
std::vector<ValueId> spareOutputs(const Model& model, const Loop& loop, std::string_view logits) {
  std::vector<ValueId> spare;
  for (const ValueId output : model.mainGraph().outputs) {
    const std::string& name = model.value(output).name;
    if (name != logits && !isSourceOfCache(loop, name)) spare.push_back(output);
  }
  return spare;
}

// What an input with no role most likely needs. `spare` are the outputs that nothing takes, in order.
std::string likelyBinding(const Model& model, const Loop& loop, ValueId input, std::vector<ValueId>& spare) {
  const DeclaredType& type = fedType(model, input);
  const size_t rank = declaredAxes(model, input).size();
  const auto output = std::ranges::find_if(spare, [&](ValueId id) {
    const DeclaredType& given = fedType(model, id);
    return given.element == type.element && (!given.shape || given.shape->size() == rank);
  });
  if (output == spare.end()) return loop.has(Role::Tokens) && isInteger(type.element) && rank <= 1 ? "past-length" : "";
  const std::string binding = "cache:" + model.value(*output).name;
  spare.erase(output);
  return binding;
}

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
    bindStates();
    if (encoder_ != nullptr) bindEncoder();
    for (const ValueId input : model_.feedInputs()) {
      if (isBound(input)) continue;
      const Role role = roleOf(input);
      loop_.inputs[nameOf(input)] = {.role = role, .isUnknown = role == Role::Fixed};
    }
    if (loop_.logits.empty() && tokens_) loop_.logits = findLogits();
    isSequenceFirst_ = tokens_ && takesSequenceFirst();
    for (auto& [name, binding] : loop_.inputs) {
      binding.axis = axisOf(findInput(model_, name), binding);
      binding.appends = givesOnlyNew(findInput(model_, name), binding);
    }
    return std::move(loop_);
  }

 private:
  const std::string& nameOf(ValueId value) const { return model_.value(value).name; }
  bool isBound(ValueId input) const { return loop_.inputs.contains(nameOf(input)); }

  // An input keeps its first binding, so the user's corrections, which come first, win.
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

  // Pairs by structure what the names have left open.
  void bindStates() {
    const auto openInputs = [this] {
      std::vector<ValueId> inputs;
      for (const ValueId input : model_.feedInputs()) {
        if (!isBound(input) && isFloating(fedType(model_, input).element) && !isOfEncoder(nameOf(input)))
          inputs.push_back(input);
      }
      return inputs;
    };
    for (const auto& [output, input] :
         pairsByFlow(model_, symbolic_, spareOutputs(model_, loop_, loop_.logits), openInputs(), !tokens_))
      bind(input, Role::Cache, nameOf(output));
    // Without logits, equal shapes are no sign of a state: many plain models give the shape that they take.
    const std::string logits = loop_.logits.empty() && tokens_ ? findLogits() : loop_.logits;
    if (logits.empty()) return;
    for (const auto& [output, input] :
         pairsByShape(model_, symbolic_, spareOutputs(model_, loop_, logits), openInputs()))
      bind(input, Role::Cache, nameOf(output));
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
    const bool isStart = tokens_ && loop_.has(Role::Cache) && isOnePerRow(input);
    if (hasWord(name, {"position", "positions", "pos"})) return isStart ? Role::PastLength : Role::Positions;
    if (rank <= 1 && hasWord(name, {"total"})) return Role::TotalLength;
    if (rank <= 1 && hasWord(name, {"past", "offset", "seqlens"})) return Role::PastLength;
    if (isStart && startsPositions(model_, input)) return Role::PastLength;
    return tokens_ && rank == 2 ? roleByUse(input) : Role::Fixed;
  }

  // However many tokens are fed, it holds one number, or one for each row.
  bool isOnePerRow(ValueId input) const {
    const std::vector<DeclaredDim> axes = declaredAxes(model_, input);
    const auto isNoLength = [](const DeclaredDim& axis) { return axis.size == 1 || isNamedBatch(axis); };
    const bool isLikeTokens = axes.size() == 2 && axes == declaredAxes(model_, tokens_);
    return fedType(model_, input).shape && !isLikeTokens && std::ranges::all_of(axes, isNoLength);
  }

  bool takesSequenceFirst() const {
    const std::vector<DeclaredDim> axes = declaredAxes(model_, tokens_);
    if (axes.size() != 2) return false;
    for (const NodeId id : model_.allNodes()) {
      const Node& node = model_.node(id);
      if (!isRecurrent(node) || !node.input(0)) continue;
      const auto& read = symbolic_.of(node.input(0)).shape;
      const auto& fed = symbolic_.of(tokens_).shape;
      if (!read || read->size() != 3 || !fed || fed->size() != 2) continue;
      const std::optional<int64_t> layout = node.intAttribute("layout");
      const Expr& steps = (*read)[layout == 1 ? 1 : 0].expr;
      const bool isFirst = steps == (*fed)[0].expr;
      if (isFirst != (steps == (*fed)[1].expr)) return isFirst;
    }
    if (isNamedBatch(axes[0]) || isNamedLength(axes[1])) return false;
    if (isNamedLength(axes[0]) || isNamedBatch(axes[1])) return true;
    return isDynamic(axes[0]) && !isOnCache(axes[0]) && isOnCache(axes[1]);
  }

  bool isOnCache(const DeclaredDim& axis) const {
    return !axis.name.empty() && std::ranges::any_of(loop_.inputs, [&](const auto& input) {
      const std::vector<DeclaredDim> axes = declaredAxes(model_, findInput(model_, input.first));
      return input.second.isCache() && std::ranges::count(axes, axis.name, &DeclaredDim::name) > 0;
    });
  }

  // The cache's output is as long as the tokens that are fed, however long the cache is.
  bool givesOnlyNew(ValueId input, const Binding& binding) const {
    if (binding.role != Role::Cache || binding.axis == Binding::noAxis || !tokens_) return false;
    const auto& taken = symbolic_.of(input).shape;
    const auto& given = symbolic_.of(model_.findValue(binding.source)).shape;
    const auto& fed = symbolic_.of(tokens_).shape;
    if (!taken || !given || !fed || fed->empty() || given->size() != taken->size()) return false;
    // A window of one position is cut from the cache, and takes its place.
    if (extensionIn(model_, model_.findValue(binding.source))) return false;
    const Expr& length = (isSequenceFirst_ ? fed->front() : fed->back()).expr;
    return given->at(binding.axis).expr == length && !(taken->at(binding.axis).expr == length);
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
      if (!isFloat || isSourceOfCache(loop_, name)) continue;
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
    const bool countsTokens = binding.role == Role::Tokens || binding.role == Role::Positions ||
                              binding.role == Role::PerToken ||
                              (binding.role == Role::Mask && last == 1 && !axes.empty() && isDynamic(axes[0]));
    if (isSequenceFirst_ && countsTokens && axes.size() == 2 && axes[1] == declaredAxes(model_, tokens_)[1]) return 0;
    if (binding.role == Role::Mask) return axes.empty() || isDynamic(axes.back()) ? last : Binding::noAxis;
    if (binding.role == Role::Stream) {
      for (int axis = last; axis >= std::min(last, 1) && !axes.empty(); --axis) {
        if (isDynamic(axes[axis])) return axis;
      }
      return Binding::noAxis;
    }
    // A lone axis counts the rows where the model takes one token of each.
    const bool countsRows =
        axes.size() == 1 && loop_.has(Role::Cache) && (!isDynamic(axes[0]) || isNamedBatch(axes[0]));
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
  bool isSequenceFirst_ = false;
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

Result<> checkAllAreFed(const Model& model, const Loop& loop, const NamedData& given) {
  std::vector<ValueId> spare = spareOutputs(model, loop, loop.logits);
  std::vector<std::string> names;
  std::vector<std::string> ways;
  for (const ValueId input : model.feedInputs()) {
    const std::string& name = model.value(input).name;
    const auto binding = loop.inputs.find(name);
    if (binding == loop.inputs.end() || !binding->second.isUnknown || given.contains(name)) continue;
    names.push_back(name);
    const std::string likely = isOfEncoder(name) ? "" : likelyBinding(model, loop, input, spare);
    std::string way = fmt::format("--feed {}=FILE.npy if it stays the same", name);
    if (!likely.empty()) way = fmt::format("--bind {}={} if that is what it takes, or {}", name, likely, way);
    if (isOfEncoder(name)) way = fmt::format("--encoder FILE if an encoder makes it, or {}", way);
    ways.push_back(std::move(way));
  }
  if (names.empty()) return {};
  return fail("No role was found for {}, and made-up values would give wrong results. Give {}", listed(names),
              joined(ways, "; and "));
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
    case Role::Cache:
      return binding.source + (binding.appends ? " of all the steps before, joined" : " of the step before");
    case Role::CacheOnce: return binding.source + " of the first step";
    case Role::Stream: return "the next chunk of the signal";
    case Role::Encoder: return binding.source + " of the encoder";
  }
  return binding.isUnknown ? "only what you feed it: no role was found" : "the same at every step";
}

}  // namespace onnxscope::decoding
