#include "app/cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/cli/command_help.h"
#include "app/cli/provider_arguments.h"
#include "app/cli/reports/failure.h"
#include "app/cli/terminal.h"

namespace onnxscope {
namespace {

// The command line as it is typed, before the providers' options are combined.
struct Typed {
  Options options;
  ProviderArguments providers;
};

// "OUT.onnx" or "{light,dark}"; empty for a flag.
std::string valueForm(const CLI::Option& option) {
  const std::string form = option.get_expected_min() == 0 ? "" : option.get_type_name();
  return form.starts_with(':') ? form.substr(1) : form;
}

// The subcommands come first, since the window's many options would bury them.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(34); }

  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    return make_description(app) + make_usage(app, name) + make_subcommands(app, mode) + make_positionals(app) +
           make_groups(app, mode) + make_footer(app);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return ' ' + valueForm(*option) + (option->get_required() && option->nonpositional() ? " (required)" : "");
  }
};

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
  addRepeatable(app, "--feed", options.feeds, "[INPUT=]FILE",
                "An npz, JSON or test_data_set folder; for one input, also npy, pb, CSV, an image or a sound");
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

void addProviderOptions(CLI::App& app, ProviderArguments& typed) {
  app.option_defaults()->group("Provider");
  addRepeatable(
      app, "--provider", typed.specs, "P",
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
    addText(command, "--report", options.report, "OUT.json", "Also write the JSON object to a file");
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
                   "Skip the further runs that check the outputs, such as with optimisation off");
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
  addProviderOptions(app, typed.providers);
}

void defineCheck(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& check = addCommand(app, options, "check", "Find faults without running the model",
                               "  onnxscope check model.onnx --feed inputs.npz\n"
                               "  onnxscope check models/*.onnx --strict\n"
                               "  onnxscope check model.onnx --error \"$(cat error.log)\"");
  addReportOptions(check, options);
  addFeedOptions(check, options);
  addProviderOptions(check, typed.providers);
}

void addOutputOptions(CLI::App& run, Options& options) {
  run.option_defaults()->group("Outputs");
  addText(run, "--save", options.output, "OUT.npz",
          "Write the outputs, or with --until that node's; OUT.wav takes sound, OUT.png boxes or a mask");
  run.add_option("--view", options.view, "Read the outputs in this way, and not in the likely one")
      ->check(CLI::IsMember({"classes", "tokens", "boxes", "mask", "sound"}))
      ->type_name("");
  addText(run, "--labels", options.labels, "FILE", "The names of the classes, one on each line");
  run.add_option("--threshold", options.threshold, "The least score of a box that is shown (0.5)")->type_name("X");
  run.add_option("--box-format", options.boxFormat, "How the model writes a box")
      ->check(CLI::IsMember({"xyxy", "cxcywh", "xywh", "yxyx"}))
      ->type_name("");
}

void addProfileOptions(CLI::App& run, Options& options) {
  run.option_defaults()->group("Timing");
  CLI::Option* profile =
      run.add_flag("--profile", options.profile, "Time many runs, and print the time per operator, module and node");
  run.add_option("--runs", options.runs, "How many runs to time; the default is what fits into 3 s")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->needs(profile);
  run.add_option("--sweep", options.sweep, "Also time the model at several sizes of a symbol")
      ->type_name("NAME[=1,8,64]")
      ->needs(profile);
}

void defineRun(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& run = addCommand(app, options, "run", "Run the model, and explain what goes wrong",
                             "  onnxscope run model.onnx --feed inputs.npz --save outputs.npz\n"
                             "  onnxscope run model.onnx --until /Softmax --save scores.npz");
  run.add_flag("--step", options.step, "Run one node at a time");
  addText(run, "--until", options.until, "NODE", "Stop after this node, named by its name or as #ID");
  addReportOptions(run, options);
  addOptimizerCheckOption(run, options);
  addOutputOptions(run, options);
  addProfileOptions(run, options);
  addFeedOptions(run, options);
  addSamplesOption(run, options);
  addProviderOptions(run, typed.providers);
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
  decode.add_flag("--no-cache-check", options.noCacheCheck,
                  "Do not check the cache against one pass over the whole text");
  decode.add_flag("--dry-run", options.dryRun, "Print the bindings and the step that will fail, and run nothing");
  addText(decode, "--against", options.against, "OTHER.onnx", "Compare with another model along the same tokens");
  decode.add_option("--tolerance", options.tolerance, "For a comparison, as a share of the logits' range")
      ->type_name("X");
  addText(decode, "--save-feeds", options.output, "OUT.npz", "Write the feeds of the step that fails, or of the last");
  decode.add_option("--step", options.savedStep, "With --save-feeds, another step")->type_name("N");
  addFeedOptions(decode, options);
  addProviderOptions(decode, typed.providers);
}

void defineCompare(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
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
  compare
      .add_option("--tolerance", options.tolerance,
                  "The relative error that is allowed; the default follows the element type")
      ->type_name("X");
  addFeedOptions(compare, options);
  addSamplesOption(compare, options);
  addQualityOptions(compare, options);
  addProviderOptions(compare, typed.providers);
}

void defineReduce(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& reduce = addCommand(app, options, "reduce", "Cut out the smallest model that fails the same way",
                                "  onnxscope reduce model.onnx --feed inputs.npz -o small.onnx");
  addOutput(reduce, options, "OUT.onnx");
  reduce.add_flag("--random-weights", options.randomWeights, "Replace the weights, if the failure survives that");
  addFeedOptions(reduce, options);
  addProviderOptions(reduce, typed.providers);
}

void defineFix(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& fix = addCommand(app, options, "fix", "Apply the certain repairs, check by running, and write the model",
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
  addFeedOptions(fix, options);
  addSamplesOption(fix, options);
  addQualityOptions(fix, options);
  addProviderOptions(fix, typed.providers);
}

void defineEdit(CLI::App& app, Options& options) {
  CLI::App& edit = addCommand(app, options, "edit", "Change the inputs, their axes or the opset, or cut out a part",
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
}

void defineSimplify(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& simplify =
      addCommand(app, options, "simplify", "Compute the same with fewer nodes, check by running, and write the model",
                 "  onnxscope simplify model.onnx -o simple.onnx\n"
                 "  onnxscope simplify model.onnx --dim batch=1 --dim sequence=128 -o pinned.onnx");
  addOutput(simplify, options, "OUT.onnx");
  addFeedOptions(simplify, options);
  simplify.get_option("--dim")->description("Pin a symbol first");
  addSamplesOption(simplify, options);
  addProviderOptions(simplify, typed.providers);
}

void defineConvert(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& convert =
      addCommand(app, options, "convert", "Convert to float16 or int8, measure what that costs, and write the model",
                 "  onnxscope convert model.onnx --to float16 --samples samples/ -o half.onnx\n"
                 "  onnxscope convert model.onnx --to int8 --samples samples/ --min-cosine 0.999 -o small.onnx");
  addOutput(convert, options, "OUT.onnx");
  convert.add_option("--to", options.targetType, "The type to convert to")
      ->required()
      ->check(CLI::IsMember({"float16", "int8"}))
      ->type_name("");
  addFeedOptions(convert, options);
  addSamplesOption(convert, options);
  addQualityOptions(convert, options);
  addProviderOptions(convert, typed.providers);
}

void defineShapes(CLI::App& app, Options& options) {
  CLI::App& shapes = addCommand(app, options, "shapes", "Print every tensor's type and shape, and the requirements",
                                "  onnxscope shapes model.onnx\n  onnxscope shapes model.onnx --dim sequence=128");
  addText(shapes, "--save-feeds", options.savedFeeds, "OUT.npz", "Write the inputs, the generated ones too");
  addFeedOptions(shapes, options);
}

void defineCost(CLI::App& app, Options& options) {
  CLI::App& cost = addCommand(app, options, "cost", "Count parameters, multiply-adds and memory, without running",
                              "  onnxscope cost model.onnx --dim batch=1 --dim sequence=128 --formulas\n"
                              "  onnxscope cost model.onnx --module layers.0/mlp");
  addText(cost, "--module", options.module, "NAME", "Only this module, with its inputs and outputs");
  cost.add_flag("--formulas", options.formulas, "Also print the totals as formulas over the symbols");
  addFeedOptions(cost, options);
}

void defineRender(CLI::App& app, Options& options) {
  CLI::App& render = addCommand(app, options, "render", "Draw the graph", "  onnxscope render model.onnx -o graph.svg");
  addOutput(render, options, "OUT.svg|png|pdf");
  addPictureOptions(render, options);
  addText(render, "--module", options.module, "NAME", "Draw this module alone");
  render.add_flag("--horizontal", options.horizontal, "Lay out from left to right");
  addFeedOptions(render, options);
}

void defineDiff(CLI::App& app, Options& options) {
  CLI::App& diff =
      addCommand(app, options, "diff", "List what differs between two models, whatever their names and order",
                 "  onnxscope diff old.onnx new.onnx");
  diff.add_option("OTHER", options.against, "The later model")->required()->type_name("");
}

void defineProviders(CLI::App& app, Typed& typed) {
  Options& options = typed.options;
  CLI::App& providers = addCommand(app, options, "providers", "List the providers, or why one is unavailable",
                                   "  onnxscope providers --python venv/bin/python");
  addPythonOption(providers, options);
  addProviderOptions(providers, typed.providers);
}

// A subcommand takes the group that its parent has when it is added.
void defineCommands(CLI::App& app, Typed& typed) {
  app.group("Find a fault");
  defineCheck(app, typed);
  defineRun(app, typed);
  defineDecode(app, typed);
  defineCompare(app, typed);
  defineReduce(app, typed);
  app.group("Change a model");
  defineFix(app, typed);
  defineEdit(app, typed.options);
  defineSimplify(app, typed);
  defineConvert(app, typed);
  app.group("Look things up");
  defineShapes(app, typed.options);
  defineCost(app, typed.options);
  defineRender(app, typed.options);
  defineDiff(app, typed.options);
  defineProviders(app, typed);
}

void defineArguments(CLI::App& app, Typed& typed) {
  app.name("onnxscope")->description("The debugger for ONNX models. With no subcommand it opens the window.");
  app.formatter(std::make_shared<HelpFormatter>());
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
    if (option->get_positional()) {
      help.models.push_back(option->get_name() + (repeats ? "..." : ""));
      continue;
    }
    OptionHelp entry{{}, valueForm(*option), option->get_description(), option->get_group(), option->get_required()};
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    help.options.push_back(std::move(entry));
  }
  return help;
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

  auto configs = providerConfigs(typed.providers, options.command == "compare" || options.command == "decode");
  if (!configs) return misused(options, configs.error().message);
  options.providers = std::move(*configs);
  options.choosesProvider = !typed.providers.specs.empty() || options.provider() != ProviderConfig{};
  return options;
}

}  // namespace onnxscope
