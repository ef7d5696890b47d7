// The bindings of ONNX Runtime, and the servers in front of it, each have their own words for the same few mistakes.

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/diagnose/pasted/paste.h"
#include "core/diagnose/quotes.h"
#include "core/feeds/input_type.h"
#include "core/model/summaries.h"
#include "core/passes/by_hand/outputs.h"

namespace onnxscope::pasted {
namespace {

// "['a', 'b']" or "a, b.", up to the end of the list.
std::vector<std::string> listedNames(const Model& model, std::string_view text) {
  const bool hasBrackets = text.find('[') < 3;
  text = text.substr(0, text.find(hasBrackets ? ']' : '\n', 1));
  constexpr std::string_view separators = " \n,'\"([";
  std::vector<std::string> names;
  for (size_t start = text.find_first_not_of(separators); start != text.npos;) {
    const size_t end = text.find_first_of(separators, start);
    std::string_view name = text.substr(start, end - start);
    if (name.ends_with('.') && !model.findValue(name)) name.remove_suffix(1);
    names.emplace_back(name);
    start = text.find_first_not_of(separators, end);
  }
  return names;
}

// What the checks say when arrays of these names are fed. Their contents are unknown, so the user's plan stays.
Explanation onFedNames(const Paste& paste, const std::vector<std::string>& names, bool isAll,
                       const std::function<bool(const Diagnostic&)>& explains) {
  FeedPlan plan{.generateMissing = !isAll};
  for (const std::string& name : names) plan.given[name] = Datum();
  const Explanation found =
      leading(paste.analysed(std::move(plan)), [&](const Diagnostic& d) { return isError(d) && explains(d); });
  return found ? Explanation(paste.ledBy(found->diagnostics.front())) : std::nullopt;
}

bool isPlainName(const std::string& name) {
  return !name.empty() && printable(name) == name && name.find("\uFFFD") == name.npos;
}

Diagnostic misreadName(const std::string& name, std::string_view kind) {
  if (!isPlainName(name)) {
    return {.code = codes::runtimeSetup,
            .message = fmt::format("the program passes an empty or garbled {} name", kind),
            .advice = {
                "in C++, keep what GetInputNameAllocated and GetOutputNameAllocated return alive until Run has ended"}};
  }
  return {.code = codes::runtimeSetup,
          .message = fmt::format("this model has the {} {}, so the program has loaded another file", kind, name),
          .advice = {"check the path that the program loads, and that the file there is this version"}};
}

Explanation byUnknownOutput(const Paste& paste, const std::string& name) {
  const Model& model = paste.model;
  const ValueId value = model.findValue(name);
  if (!isPlainName(name) || model.isGraphOutput(value)) return paste.ledBy(misreadName(name, "output"));
  const std::vector<std::string> outputs = valueNames(model, model.mainGraph().outputs);
  Diagnostic found{
      .code = codes::unknownOutput,
      .message = fmt::format("the program asks for {}, which is no output of the model", name),
      .causes = {{.kind = Cause::Kind::Model, .name = name, .message = "the model returns " + listed(outputs)}},
      .advice = {"ask for the outputs by those names, or rename them in the file"}};
  if (model.producer(value) && model.value(value).graph == model.mainGraph().id) {
    found.value = value;
    found.causes.push_back(valueCause(model, value, name + " is an inner tensor, which a runtime does not hand out"));
    found.fixes.push_back(Fix::guess(addOutput(value), fmt::format("the program means this {}", name)));
  }
  return paste.ledBy(std::move(found));
}

bool isAboutConfiguration(const Paste& paste) {
  return paste.says(
      {"configuration specifies", "configuration expects", "unable to load model", "to support batching"});
}

// Triton's entry for an input or an output.
Diagnostic configurationFault(const Paste& paste, ValueId id) {
  const Value& value = paste.model.value(id);
  Diagnostic found{
      .code = codes::runtimeSetup,
      .message = fmt::format("the server's configuration does not describe {} as the model does", value.name),
      .value = id,
      .causes = {paste.declaredCause(id)}};
  const Pattern pattern = patternOf(value.declared).value_or(Pattern{});
  std::string advice = fmt::format("in config.pbtxt, give it the type {} and dims: {} with max_batch_size: 0",
                                   typeName(value.declared.element), dimsText(pattern));
  if (pattern.size() > 1 && pattern.front() == anySize)
    advice += fmt::format(", or dims: {} with a larger one", dimsText({pattern.begin() + 1, pattern.end()}));
  found.advice = {advice};
  return found;
}

bool isPort(const Model& model, ValueId id) { return id && (model.isGraphInput(id) || model.isGraphOutput(id)); }

Explanation onInputShapes(const Paste& paste, ValueId input, FeedPlan guess) {
  const auto plan = paste.withGivenFeeds(std::move(guess));
  if (!plan) return {};
  return leading(paste.analysed(*plan), [&](const Diagnostic& found) {
    return isError(found) && !found.node && (!input || found.value == input);
  });
}

// Up to the sentence with which ONNX Runtime ends its complaints about a feed.
std::vector<int64_t> numbersOnFeed(const Paste& paste) {
  const size_t after = paste.textAfter({"Please fix"}).value_or("").size();
  return quotedNumbers(std::string_view(paste.text).substr(0, paste.text.size() - after));
}

// "index: 0 Got: 7 Expected: 1", for each axis that differs.
Explanation byQuotedAxes(const Paste& paste, const Value& input) {
  const Pattern pattern = patternOf(input.declared).value_or(Pattern{});
  Dims dims = paste.analysis.feedShapes.inputs.at(input.id);
  const std::vector<int64_t> numbers = numbersOnFeed(paste);
  for (size_t i = 0; i + 2 < numbers.size() && dims.size() == pattern.size(); i += 3) {
    const int64_t axis = numbers[i + 2];
    if (axis >= 0 && axis < std::ssize(pattern) && pattern[axis] == numbers[i] && numbers[i + 1] >= 0)
      dims[axis] = numbers[i + 1];
  }
  return onInputShapes(paste, input.id, {.shapes = {{input.name, dims}}});
}

// "Invalid rank for input: image Got: 3 Expected: 4".
Explanation byQuotedRanks(const Paste& paste, const Value& input) {
  const std::vector<int64_t> lastFirst = numbersOnFeed(paste);
  if (lastFirst.size() < 2) return {};
  const int64_t expected = lastFirst[0];
  const int64_t fed = lastFirst[1];
  if (!input.declared.shape || std::ssize(*input.declared.shape) != expected || fed == expected) return {};
  Diagnostic found{
      .code = codes::feedRank,
      .message = fmt::format("{} takes {}, but is fed {}", input.name, counted(expected, "axis", "axes"), fed),
      .value = input.id,
      .causes = {paste.declaredCause(input.id)}};
  if (fed == expected - 1) found.advice.emplace_back("if the batch axis is missing, add it: x[None]");
  return paste.ledBy(std::move(found));
}

// A server that batches requests needs the first axis of every input free.
Explanation byBatching(const Paste& paste) {
  FeedPlan plan;
  for (auto [id, dims] : paste.analysis.feedShapes.inputs) {
    const Pattern pattern = patternOf(paste.model.value(id).declared).value_or(Pattern{});
    if (pattern.empty() || pattern.front() == anySize) continue;
    ++dims.front();
    plan.shapes[paste.model.value(id).name] = dims;
  }
  Explanation found = plan.shapes.empty() ? std::nullopt : onInputShapes(paste, {}, std::move(plan));
  if (!found) return {};
  Diagnostic& first = found->diagnostics.front();
  first.details.insert(first.details.begin(), first.message + ", for example");
  first.message = "the server batches requests, but the model's first axis has a fixed size";
  first.advice.emplace_back("or serve it without batching: max_batch_size: 0 in config.pbtxt");
  return found;
}

// The message quotes what the model takes, and what it was given.
Explanation byQuotedShapes(const Paste& paste, const Value& input) {
  const std::optional<Pattern> pattern = patternOf(input.declared);
  for (Dims dims : quotedShapes(paste.text)) {
    if (dims == pattern) continue;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const bool isFixed = pattern && pattern->size() == dims.size() && (*pattern)[axis] != anySize;
      if (dims[axis] < 0) dims[axis] = isFixed ? (*pattern)[axis] : 1;
    }
    if (fits(dims, pattern)) continue;
    if (Explanation found = onInputShapes(paste, input.id, {.shapes = {{input.name, dims}}})) return found;
  }
  return {};
}

// The one that the message names, or else the one whose shape it quotes as the right one.
ValueId inputInQuestion(const Paste& paste) {
  const auto& inputs = paste.analysis.feedShapes.inputs;
  if (paste.location.value) return inputs.contains(paste.location.value) ? paste.location.value : ValueId{};
  if (!paste.says({"input shape for", "setting input", "input tensor[", "set the input tensor", "binding"})) return {};
  const std::vector<Dims> quoted = quotedShapes(paste.text);
  for (const auto& [id, dims] : inputs)
    if (std::ranges::count(quoted, patternOf(paste.model.value(id).declared)) > 0) return id;
  return inputs.size() == 1 ? inputs.begin()->first : ValueId{};
}

// Older versions of ONNX Runtime Web throw the address of the C++ exception.
bool isBareNumber(std::string_view text) {
  const size_t start = text.find_first_of("0123456789");
  const size_t end = std::min(text.find_first_not_of("0123456789", start), text.size());
  return start < 32 && end - start >= 6 && text.size() - end < 4;
}

}  // namespace

Explanation byOutputKind(const Paste& paste) {
  const Model& model = paste.model;
  const bool isPlain =
      paste.says({"non tensor", "non-tensor", "ONNX_TYPE_SEQUENCE", "ONNX_TYPE_MAP", "is not a tensor",
                  "not a tensor type", "'elemType'", "access output tensor data", "OnnxSequence cannot be cast"});
  const bool refusesZipMap = paste.mentions("ZipMap") && refusesOperator(paste);
  if (!isPlain && !refusesZipMap && !isBareNumber(paste.text)) return {};
  Explanation found = leading(paste.analysis, [](const Diagnostic& d) { return d.code == codes::nonTensorOutput; });
  if (found && !isPlain && !refusesZipMap)
    found->diagnostics.front().details.emplace_back(
        "the message is only a number, so this is the likely cause and not a sure one");
  if (found || !isPlain) return found;
  for (const auto ports : {std::span<const ValueId>(model.mainGraph().outputs), model.feedInputs()}) {
    for (const ValueId id : ports) {
      const ValueKind kind = model.value(id).declared.kind;
      if (kind == ValueKind::Tensor || kind == ValueKind::Unknown) continue;
      return paste.ledBy(
          {.code = codes::nonTensorOutput,
           .message = fmt::format("that runtime takes and returns only tensors, and {} is none", model.value(id).name),
           .node = model.producer(id),
           .value = id,
           .causes = {paste.declaredCause(id)},
           .advice = {
               "export the model with tensors only: stack a list into one, or make each item a tensor of its own"}});
    }
  }
  return {};
}

Explanation byUnknownName(const Paste& paste) {
  auto output = paste.nameAfter({"Invalid output name:", "Unknown output name", "unexpected inference output"});
  auto input = paste.nameAfter({"Invalid input name:", "Invalid Feed Input Name:", "Unknown input name",
                                "unexpected inference input", "Cannot find input tensor with name",
                                "binding of given name:", "invalid tensor name:"});
  if (paste.says({"is not in the metadata"})) {
    output = paste.nameAfter({"Output name:"});
    input = paste.nameAfter({"Input name:"});
  }
  if (!input && paste.says({"Error: invalid input '"})) input = paste.nameAfter({"Error: invalid input"});
  if (output) return byUnknownOutput(paste, *output);
  if (!input) return {};
  if (!isPlainName(*input) || findInput(paste.model, *input)) return paste.ledBy(misreadName(*input, "input"));
  return onFedNames(paste, {*input}, false, [&](const Diagnostic& found) {
    return std::ranges::count(found.causes, *input, &Cause::name) > 0;
  });
}

Explanation byMissingInput(const Paste& paste) {
  const Model& model = paste.model;
  std::vector<std::string> missing;
  if (const auto list =
          paste.textAfter({"Required inputs (", "Missing the following inputs:", "missing required input(s)"})) {
    missing = listedNames(model, *list);
  } else if (paste.says({"is missing in 'feeds'"}) && paste.location.value) {
    missing = {model.value(paste.location.value).name};
  } else if (const auto name = paste.nameAfter({"Missing Input:"})) {
    missing = {*name};
  } else if (paste.says({"inputs. Input Feed contains", "inputs but got", "inputs, model provides",
                         "Unexpected number of inputs"})) {
    Diagnostic found{.code = codes::missingFeed,
                     .message = fmt::format("the model takes {}, and the program gives another number",
                                            counted(std::ssize(model.feedInputs()), "input")),
                     .advice = {"feed exactly " + inputNames(model)}};
    for (const ValueId id : model.feedInputs().first(std::min<size_t>(model.feedInputs().size(), 3)))
      found.causes.push_back(paste.declaredCause(id));
    return paste.ledBy(std::move(found));
  }
  if (std::ranges::none_of(missing, [&](const std::string& name) { return bool(findInput(model, name)); })) return {};
  const auto fedList = paste.textAfter({"from input feed (", "Got input(s)"});
  std::vector<std::string> fed = fedList ? listedNames(model, *fedList) : std::vector<std::string>{};
  for (const ValueId id : model.feedInputs())
    if (std::ranges::count(missing, model.value(id).name) == 0) fed.push_back(model.value(id).name);
  return onFedNames(paste, fed, true, [](const Diagnostic& found) {
    return found.code == codes::missingFeed || found.code == codes::unknownFeed;
  });
}

Explanation byInputType(const Paste& paste) {
  const Model& model = paste.model;
  const auto rest = paste.textAfter({"Unexpected input data type", "data-type is", "datatype", "data type discovered",
                                     "check failed: expected type"});
  if (!rest || paste.location.node) return {};
  const ValueId named = isPort(model, paste.location.value) ? paste.location.value : ValueId{};
  if (named && isAboutConfiguration(paste)) return paste.ledBy(configurationFault(paste, named));
  std::vector<ElementType> types = quotedTypes(rest->substr(0, rest->find('\n', 80)));
  if (types.size() < 2) return {};
  const bool takesFirst = named ? model.value(named).declared.element == types[0] : paste.says({"expected type"});
  const ElementType taken = types[takesFirst ? 0 : 1];
  const ElementType fed = types[takesFirst ? 1 : 0];
  Diagnostic found{.code = codes::feedType,
                   .advice = {fmt::format("cast it: x.astype({})", pythonQuoted(typeName(taken)))}};
  for (const ValueId id : model.feedInputs()) {
    if (model.value(id).declared.element != taken || (named && id != named) || found.causes.size() == 3) continue;
    if (!found.value) found.value = id;
    found.causes.push_back(paste.declaredCause(id));
  }
  if (!found.value) return {};
  found.message =
      found.causes.size() == 1
          ? fmt::format("{} takes {}, but is fed {}", model.value(found.value).name, typeName(taken), typeName(fed))
          : fmt::format("an input that takes {} is fed {}", typeName(taken), typeName(fed));
  return paste.ledBy(std::move(found));
}

Explanation byInputShape(const Paste& paste) {
  if (paste.location.node) return {};
  if (paste.says({"to support batching", "does not support batching"})) {
    if (Explanation found = byBatching(paste)) return found;
  }
  const ValueId named = paste.location.value;
  if (isAboutConfiguration(paste) && isPort(paste.model, named)) return paste.ledBy(configurationFault(paste, named));
  const ValueId id = inputInQuestion(paste);
  if (!id) return {};
  const Value& input = paste.model.value(id);
  if (paste.says({"invalid dimensions for input"})) return byQuotedAxes(paste, input);
  if (paste.says({"Invalid rank"})) return byQuotedRanks(paste, input);
  if (Explanation found = byQuotedShapes(paste, input)) return found;
  // The model takes that shape, so it is the server that does not.
  if (paste.says({"unexpected shape for input"})) return paste.ledBy(configurationFault(paste, id));
  return {};
}

}  // namespace onnxscope::pasted
