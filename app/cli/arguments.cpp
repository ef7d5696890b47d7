#include "app/cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/cli/command_help.h"
#include "app/cli/reports/failure.h"
#include "app/cli/terminal.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

// Options as typed, before the providers' are combined.
struct Typed {
  Options options;
  ProviderConfig shared;
  std::vector<std::string> providers;
  std::vector<std::string> optimizations;
  std::vector<std::string> libraries;
  std::string providerLibrary;
  std::vector<std::string> providerOptions;
  bool noFallback = false;
};

const std::map<std::string, Optimization> optimizationLevels{{"none", Optimization::None},
                                                             {"basic", Optimization::Basic},
                                                             {"extended", Optimization::Extended},
                                                             {"all", Optimization::All}};

// One value each time that it is given, so that it cannot swallow the model's name.
CLI::Option* addRepeatable(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                           const std::string& form, const std::string& help) {
  return app.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

void addText(CLI::App& app, const std::string& name, std::string& value, const std::string& form,
             const std::string& help) {
  app.add_option(name, value, help)->type_name(form);
}

void addFeedOptions(CLI::App& app, Options& options) {
  app.option_defaults()->group("Inputs");
  addRepeatable(
      app, "--feed", options.feeds, "[INPUT=]FILE",
      "Inputs by name from an npz, JSON or test_data_set folder; or one from npy, pb, JSON, CSV, an image or a sound");
  addText(app, "--text", options.text, "TEXT", "Feed text through the tokenizer.json beside the model");
  addRepeatable(app, "--dim", options.dims, "NAME=SIZE", "The size of a symbol");
  addRepeatable(app, "--shape", options.shapes, "INPUT=1x32x64",
                "The shape of a generated input, whatever its symbols say");
  addRepeatable(app, "--image", options.image, "KEY=VALUE",
                "How an image becomes a tensor: size, layout, order, scale, mean, deviation");
  app.add_option("--sample-rate", options.sampleRate, "The rate of the sound that the model takes or makes")
      ->type_name("HZ")
      ->check(CLI::Range(1000, 384000).description(""));
  app.add_flag("--generate", options.generate, "Generate the inputs that --feed leaves out");
  app.add_flag("--cast", options.cast, "Convert typed feeds to the types of their inputs");
  app.add_option("--seed", options.seed, "The seed of generated values")->type_name("N");
}

void addSamplesOption(CLI::App& app, Options& options) {
  app.option_defaults()->group("Inputs");
  addRepeatable(app, "--samples", options.samples, "FOLDER",
                "Many feeds: each npz, test_data_set folder or image in it is one");
}

void addQualityOptions(CLI::App& app, Options& options) {
  app.option_defaults()->group("Accuracy");
  app.add_option("--min-cosine", options.minCosine, "The cosine to the original's outputs that must be reached")
      ->check(CLI::Range(-1.0, 1.0).description(""))
      ->type_name("X");
  app.add_option("--min-snr", options.minSnr, "The signal to noise that must be reached")->type_name("DB");
}

void addProviderOptions(CLI::App& app, Typed& typed) {
  app.option_defaults()->group("Provider");
  addRepeatable(
      app, "--provider", typed.providers, "P",
      "onnxruntime (the default), onnxruntime:EP, openvino, openvino:DEVICE, eigen, tensorrt, opencv or SCRIPT.py");
  addRepeatable(app, "--provider-option", typed.providerOptions, "KEY=VALUE", "Passed to the provider");
  addRepeatable(app, "--optimize", typed.optimizations, "LEVEL",
                "none, basic, extended or all; the default is the runtime's own");
  addRepeatable(app, "--disable-pass", typed.shared.disabledPasses, "NAME", "Turn off a pass of ONNX Runtime");
  app.add_option("--threads", typed.shared.threads, "Threads per operator")->type_name("N");
  addRepeatable(app, "--runtime-library", typed.libraries, "PATH",
                "Your own build of the runtime, or \"bundled\" for the one that comes with onnxscope");
  addText(app, "--provider-library", typed.providerLibrary, "PATH", "A plugin execution provider of ONNX Runtime");
  addText(app, "--custom-op-library", typed.shared.customOpLibrary, "PATH", "Your library of custom operators");
  app.add_flag("--no-fallback", typed.noFallback,
               "eigen fails on an operator that it lacks, instead of borrowing it from ONNX Runtime");
}

void addPythonOption(CLI::App& app, Options& options) {
  addText(app, "--python", options.python, "PATH", "The Python whose runtimes, plugins and tokenizers are used");
}

void addModelOptions(CLI::App& app, Options& options) {
  app.add_flag("--follow-links", options.followLinks, "Read external data through links that leave the model's folder");
  addPythonOption(app, options);
}

void addPictureOptions(CLI::App& app, Options& options) {
  app.add_flag("--flat", options.flat, "Give every operator a card of its own");
  app.add_option("--theme", options.theme, "The colours")->check(CLI::IsMember({"light", "dark"}))->type_name("");
}

CLI::App& addCommand(CLI::App& app, Options& options, const std::string& name, const std::string& help,
                     const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, help)->footer("Examples:\n" + examples);
  command.option_defaults()->group("Options");
  command.add_flag("--json", options.json, "Print one JSON object");
  if (name == "providers") return command;
  CLI::Option* model = name == "check" ? command.add_option("MODEL", options.models, "One or more ONNX files")
                                       : command.add_option("MODEL", options.model, "An ONNX file");
  model->required()->type_name("");
  addModelOptions(command, options);
  if (name != "shapes" && name != "render" && name != "edit" && name != "reduce")
    addText(command, "--report", options.report, "OUT.json", "Also write that object to a file");
  return command;
}

void addOutput(CLI::App& command, Options& options, const std::string& form) {
  command.add_option("-o,--output", options.output, "The file to write")->required()->type_name(form);
}

void addReportOptions(CLI::App& command, Options& options) {
  addText(command, "--error", options.error, "TEXT", "Explain an error message from any runtime");
  command.add_flag("--markdown", options.markdown, "Print a report for a bug tracker");
  command.add_flag("--strict", options.strict, "Exit with status 1 for a warning too");
}

void addOptimizerCheckOption(CLI::App& command, Options& options) {
  command.add_flag("--no-optimizer-check", options.skipsOptimizerCheck,
                   "Do not check the outputs by running the model again, as with optimisation off");
}

void defineWindow(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  app.option_defaults()->group("Window");
  app.add_option("MODEL", options.model, "An ONNX file to open in the window")->type_name("");
  addText(app, "--example", options.example, "NAME", "Open a built-in example with its feeds, such as shared-symbol");
  app.add_flag("--run", options.run, "Run at once");
  addText(app, "--error", options.error, "TEXT", "Explain an error message from any runtime");
  addText(app, "--against", options.against, "OTHER.onnx", "Compare with another model at once");
  addText(app, "--expected", options.expected, "OUT.npz", "Compare with saved outputs at once");
  addText(app, "--screenshot", options.screenshot, "OUT.png", "Save the window when all work has finished, and exit");
  addText(app, "--size", options.size, "WxH", "The size of the window");
  addPictureOptions(app, options);
  addModelOptions(app, options);
  addFeedOptions(app, options);
  addSamplesOption(app, options);
  addProviderOptions(app, typed);
}

void addReadingOptions(CLI::App& run, Options& options) {
  run.add_option("--view", options.view, "Read the outputs in this way, and not in the likely one")
      ->check(CLI::IsMember({"classes", "tokens", "boxes", "mask", "sound"}))
      ->type_name("");
  addText(run, "--labels", options.labels, "FILE", "The names of the classes, one on each line");
  run.add_option("--threshold", options.threshold, "The least score of a box that is shown (0.5)")->type_name("X");
  run.add_option("--box-format", options.boxFormat, "How the model writes a box")
      ->check(CLI::IsMember({"xyxy", "cxcywh", "xywh", "yxyx"}))
      ->type_name("");
}

void defineDecode(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& decode = addCommand(app, options, "decode", "Run a decoder step by step, and diagnose the step that fails",
                                "  onnxscope decode model.onnx --text \"The capital of France is\" --tokens 20\n"
                                "  onnxscope decode decoder.onnx --encoder encoder.onnx --feed speech.wav\n"
                                "  onnxscope decode model.onnx --ids 1,450 --against half.onnx");
  decode.get_option("MODEL")->description("An ONNX file, or the folder of a recording");
  decode.add_option("--tokens", options.tokens, "How many steps to take (64, or all of a stream)")->type_name("N");
  addText(decode, "--ids", options.tokenIds, "1,15,43", "The tokens to start from");
  addText(decode, "--encoder", options.encoder, "ENCODER.onnx", "Run this first, and feed the decoder its result");
  addRepeatable(decode, "--bind", options.bindings, "NAME=ROLE", "Correct what an input gets, or name the logits");
  decode.add_option("--chunk", options.chunk, "How much of a stream each step gets")->type_name("N");
  decode.add_option("--overlap", options.overlap, "How much of the stream before a chunk is fed with it")
      ->type_name("N");
  decode.add_flag("--ignore-end", options.ignoreEnd, "Go on past the end token");
  decode.add_flag("--no-cache-check", options.noCacheCheck, "Leave out the pass over the whole text");
  decode.add_flag("--dry-run", options.dryRun, "Print the bindings and the step that will fail, and run nothing");
  addText(decode, "--against", options.against, "OTHER.onnx", "Compare with another model along the same tokens");
  decode.add_option("--tolerance", options.tolerance, "For a comparison, as a share of the logits' range")
      ->type_name("X");
  addText(decode, "--save-feeds", options.output, "OUT.npz", "Write the feeds of the step that fails, or of the last");
  decode.add_option("--step", options.savedStep, "With --save-feeds, another step")->type_name("N");
  addFeedOptions(decode, options);
  addProviderOptions(decode, typed);
}

void defineCommands(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& shapes = addCommand(app, options, "shapes", "Print every tensor's type and shape, and the requirements",
                                "  onnxscope shapes model.onnx\n  onnxscope shapes model.onnx --dim sequence=128");
  addText(shapes, "--save-feeds", options.savedFeeds, "OUT.npz", "Write the inputs, the generated ones too");
  CLI::App& cost = addCommand(app, options, "cost", "Count parameters, multiply-adds and memory, without running",
                              "  onnxscope cost model.onnx --dim batch=1 --dim sequence=128 --formulas\n"
                              "  onnxscope cost model.onnx --module layers.0/mlp");
  addText(cost, "--module", options.module, "NAME", "Only this module, with its inputs and outputs");
  cost.add_flag("--formulas", options.formulas, "Also print the totals as formulas over the symbols");
  addFeedOptions(cost, options);

  CLI::App& check = addCommand(app, options, "check", "Diagnose without running",
                               "  onnxscope check model.onnx --feed inputs.npz\n"
                               "  onnxscope check models/*.onnx --strict\n"
                               "  onnxscope check model.onnx --error \"$(cat error.log)\"");
  addReportOptions(check, options);

  CLI::App& run = addCommand(app, options, "run", "Check, run and diagnose",
                             "  onnxscope run model.onnx --feed inputs.npz --save outputs.npz\n"
                             "  onnxscope run model.onnx --until /Softmax --save scores.npz");
  run.add_flag("--step", options.step, "Run one node at a time");
  addText(run, "--until", options.until, "NODE", "Stop after this node, named by its name or as #ID");
  addText(run, "--save", options.output, "OUT.npz",
          "Write the outputs; with --until, that node's. OUT.wav takes sound, and OUT.png boxes or a mask");
  addReadingOptions(run, options);
  CLI::Option* profile =
      run.add_flag("--profile", options.profile, "Time many runs, and print the time per operator, module and node");
  run.add_option("--runs", options.runs, "How many runs to time; the default is what fits into 3 s")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->needs(profile);
  run.add_option("--sweep", options.sweep, "Also time the model at several sizes of a symbol")
      ->type_name("NAME[=1,8,64]")
      ->needs(profile);
  addReportOptions(run, options);
  addOptimizerCheckOption(run, options);

  defineDecode(app, typed);

  CLI::App& fix = addCommand(app, options, "fix", "Apply the certain repairs, verify by running, and write the model",
                             "  onnxscope fix model.onnx --feed inputs.npz -o fixed.onnx\n"
                             "  onnxscope fix int8.onnx --against model.onnx --samples samples -o fixed.onnx");
  addOutput(fix, options, "OUT.onnx");
  addText(fix, "--error", options.error, "TEXT", "Also repair the cause of an error message from any runtime");
  addOptimizerCheckOption(fix, options);
  addText(fix, "--against", options.against, "FLOAT.onnx",
          "The original of a float16 or quantised model: keeps the worst culprits in float");
  fix.add_flag("--guess", options.guess, "Also apply the repairs that are guesses");
  addText(fix, "--expected", options.expected, "OUT.npz",
          "Your program's outputs for the feeds: applies the guesses that they confirm");

  CLI::App& edit = addCommand(app, options, "edit", "Change the inputs, their axes, the opset or the stored shapes",
                              "  onnxscope edit model.onnx --axis memory:1=source_length -o edited.onnx\n"
                              "  onnxscope edit model.onnx --dim batch=1 -o pinned.onnx\n"
                              "  onnxscope edit model.onnx --opset 17 --retype ids=int32 -o older.onnx");
  addOutput(edit, options, "OUT.onnx");
  addRepeatable(edit, "--axis", options.axes, "INPUT:AXIS=NAME_OR_SIZE", "Rename, free or pin one axis");
  addRepeatable(edit, "--dim", options.dims, "NAME=SIZE", "Pin a symbol everywhere");
  addRepeatable(edit, "--retype", options.retypedInputs, "INPUT=TYPE", "Take another type, and cast it to the old one");
  addRepeatable(edit, "--freeze", options.frozenInputs, "INPUT[=VALUES_OR_FILE]", "Turn an input into a weight");
  addRepeatable(edit, "--remove-input", options.removedInputs, "INPUT", "Remove an input that no node needs");
  addText(edit, "--extract", options.module, "MODULE", "Keep only this module, as a model of its own");
  addRepeatable(edit, "--keep-before", options.keptBefore, "NODE", "Keep all that is computed without this node");
  addRepeatable(edit, "--keep-from", options.keptFrom, "NODE", "Keep this node and all that is computed from it");
  edit.add_option("--opset", options.opset, "Convert each node to this opset")->type_name("N");
  edit.add_flag("--store-shapes", options.storeShapes, "Store the inferred shape of every tensor");

  CLI::App& simplify =
      addCommand(app, options, "simplify", "Compute the same with fewer nodes, verify by running, and write the model",
                 "  onnxscope simplify model.onnx -o simple.onnx\n"
                 "  onnxscope simplify model.onnx --dim batch=1 --dim sequence=128 -o pinned.onnx");
  addOutput(simplify, options, "OUT.onnx");
  addFeedOptions(simplify, options);
  simplify.get_option("--dim")->description("Pin a symbol first");
  addProviderOptions(simplify, typed);

  CLI::App& convert =
      addCommand(app, options, "convert", "Convert to float16 or int8, measure what that costs, and write the model",
                 "  onnxscope convert model.onnx --to float16 --samples samples/ -o half.onnx\n"
                 "  onnxscope convert model.onnx --to int8 --samples samples/ --min-cosine 0.999 -o small.onnx");
  addOutput(convert, options, "OUT.onnx");
  convert.add_option("--to", options.targetType, "The type to convert to")
      ->required()
      ->check(CLI::IsMember({"float16", "int8"}))
      ->type_name("");
  addSamplesOption(convert, options);
  addFeedOptions(convert, options);
  addQualityOptions(convert, options);
  addProviderOptions(convert, typed);

  CLI::App& render = addCommand(app, options, "render", "Draw the graph", "  onnxscope render model.onnx -o graph.svg");
  addOutput(render, options, "OUT.svg|png|pdf");
  addPictureOptions(render, options);
  addText(render, "--module", options.module, "NAME", "Draw this module alone");
  render.add_flag("--horizontal", options.horizontal, "Lay out from left to right");

  CLI::App& compare = addCommand(app, options, "compare", "Find the first node where two runs disagree",
                                 "  onnxscope compare model.onnx --provider onnxruntime --provider eigen\n"
                                 "  onnxscope compare model.onnx --optimize none --optimize all\n"
                                 "  onnxscope compare int8.onnx --against model.onnx --samples samples\n"
                                 "  onnxscope compare model.onnx --feed inputs.npz --blame");
  addText(compare, "--against", options.against, "OTHER.onnx",
          "Compare with another model, such as the original of a float16 or quantised one");
  addText(compare, "--expected", options.expected, "OUT.npz", "Compare with saved outputs");
  compare.add_flag("--blame", options.blame, "Find the pass of ONNX Runtime's optimiser that changes the result");
  addText(compare, "--save-optimized", options.output, "OUT.onnx", "With --blame, write the optimised graph");
  compare.add_option("--tolerance", options.tolerance, "In place of the element type's own")->type_name("X");

  CLI::App& diff =
      addCommand(app, options, "diff", "List what differs between two models, whatever their names and order",
                 "  onnxscope diff old.onnx new.onnx");
  diff.add_option("OTHER", options.against, "The later model")->required()->type_name("");

  CLI::App& reduce = addCommand(app, options, "reduce", "Cut out the smallest model that fails the same way",
                                "  onnxscope reduce model.onnx --feed inputs.npz -o small.onnx");
  addOutput(reduce, options, "OUT.onnx");
  reduce.add_flag("--random-weights", options.randomWeights, "Replace the weights, if the failure survives that");

  CLI::App& providers = addCommand(app, options, "providers", "List the providers, or why one is unavailable",
                                   "  onnxscope providers --python venv/bin/python");
  addPythonOption(providers, options);

  for (CLI::App* command : {&shapes, &check, &run, &fix, &render, &compare, &reduce}) addFeedOptions(*command, options);
  for (CLI::App* command : {&run, &fix, &compare, &simplify}) addSamplesOption(*command, options);
  for (CLI::App* command : {&fix, &compare}) addQualityOptions(*command, options);
  for (CLI::App* command : {&check, &run, &fix, &compare, &reduce, &providers}) addProviderOptions(*command, typed);
}

void defineArguments(CLI::App& app, Typed& typed) {
  app.name("onnxscope")->description("The debugger for ONNX models. With no subcommand it opens the window.");
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "onnxscope " ONNXSCOPE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  onnxscope model.onnx --feed inputs.npz --run\n"
      "  onnxscope run model.onnx --feed inputs.npz\n"
      "  onnxscope fix model.onnx --feed inputs.npz -o fixed.onnx\n\n"
      "Exit status: 0 no error found, 1 the model or its feeds have an error, 2 the job could not be done.");
  defineCommands(app, typed);
  defineWindow(app, typed);
}

CommandHelp helpOf(const CLI::App& command) {
  CommandHelp help{command.get_parent() ? command.get_name() : "", command.get_description(), command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    const bool repeats = option->get_items_expected_max() > 1;
    if (option->get_positional()) help.models.push_back(option->get_name() + (repeats ? "..." : ""));
    if (option->get_positional()) continue;
    OptionHelp entry{
        {}, option->get_type_name(), option->get_description(), option->get_group(), option->get_required()};
    if (option->get_expected_min() == 0) entry.value.clear();
    if (entry.value.starts_with(':')) entry.value.erase(0, 1);
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    help.options.push_back(std::move(entry));
  }
  return help;
}

// A plugin is for the sides that name an execution provider. If none does, the last on ONNX Runtime takes the plugin's.
// Beside such a side, the CPU does without that provider's options.
Result<std::vector<ProviderConfig>> withExecutionProviders(std::vector<ProviderConfig> configs,
                                                           const std::string& plugin) {
  if (!plugin.empty() && std::ranges::none_of(configs, namesExecutionProvider)) {
    const auto last = std::find_if(configs.rbegin(), configs.rend(), takesExecutionProviders);
    if (last == configs.rend())
      return fail("--provider-library is a plugin of ONNX Runtime, which is not the provider");
    if (last->device.empty()) last->device = pluginDevice;
  }
  if (std::ranges::none_of(configs, namesExecutionProvider)) return configs;
  for (ProviderConfig& config : configs) {
    if (namesExecutionProvider(config)) {
      config.providerLibrary = plugin;
    } else if (takesExecutionProviders(config)) {
      std::erase_if(config.options, [](const auto& option) { return !isSessionOption(option.first); });
    }
  }
  return configs;
}

// An option given twice has a value for each side of a comparison; given once, it holds for both.
Result<std::vector<ProviderConfig>> providerConfigs(const Typed& typed) {
  const size_t count =
      std::max({size_t{1}, typed.providers.size(), typed.optimizations.size(), typed.libraries.size()});
  if (count > (typed.options.command == "compare" || typed.options.command == "decode" ? 2 : 1)) {
    return fail("--provider, --optimize and --runtime-library may be given once, or twice for compare and decode");
  }
  if (typed.shared.threads < 0) return fail("--threads must not be negative");
  ProviderConfig shared = typed.shared;
  shared.fallback = !typed.noFallback;
  for (const std::string& option : typed.providerOptions) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos) return fail("--provider-option takes KEY=VALUE, not \"{}\"", option);
    shared.options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  std::vector<ProviderConfig> configs;
  for (size_t side = 0; side < count; ++side) {
    const auto pick = [side](const std::vector<std::string>& values, const std::string& otherwise) {
      return values.empty() ? otherwise : values[std::min(side, values.size() - 1)];
    };
    auto config = withProviderSpec(shared, pick(typed.providers, shared.provider));
    if (!config) return fail(config.error());
    config->runtimeLibrary = pick(typed.libraries, "");
    if (const std::string level = pick(typed.optimizations, ""); !level.empty()) {
      if (!optimizationLevels.contains(level)) {
        return fail("--optimize takes none, basic, extended or all, not \"{}\"", level);
      }
      config->optimization = optimizationLevels.at(level);
    }
    configs.push_back(std::move(*config));
  }
  return withExecutionProviders(std::move(configs), typed.providerLibrary);
}

tl::unexpected<int> misused(const Options& options, std::string_view problem) {
  reportFailure(options, problem);
  terminal::log(fmt::format("See: onnxscope {}{}--help", options.command, options.command.empty() ? "" : " "));
  return tl::unexpected(2);
}

}  // namespace

std::vector<CommandHelp> describeCommands() {
  Typed typed;
  CLI::App app;
  defineArguments(app, typed);
  std::vector<CommandHelp> commands{helpOf(app)};
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(helpOf(*command));
  return commands;
}

tl::expected<Options, int> parseArguments(int argc, char** argv) {
  Typed typed;
  Options& options = typed.options;
  CLI::App app;
  defineArguments(app, typed);

  std::string problem;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return tl::unexpected(app.exit(request));
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  for (const CLI::App* command : app.get_subcommands()) {
    options.command = command->get_name();
    options.json = command->count("--json") > 0;  // Even if parsing failed.
  }
  if (!problem.empty()) return misused(options, problem);
  if (!options.models.empty()) options.model = options.models.front();

  auto configs = providerConfigs(typed);
  if (!configs) return misused(options, configs.error().message);
  options.providers = std::move(*configs);
  options.choosesProvider = !typed.providers.empty() || options.provider() != ProviderConfig{};
  return options;
}

}  // namespace onnxscope
