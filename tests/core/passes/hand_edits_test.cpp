
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <random>

#include "core/base/text.h"
#include "core/model/load.h"
#include "core/model/onnx_library.h"
#include "core/model/patch.h"
#include "core/model/save.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/by_hand/insertion.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/by_hand/names.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/change_opset.h"
#include "core/passes/changes.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// "x | a=Relu(x) y=Neg(a) | y", and then what the checker objects to.
QString outline(const Result<ModelPtr>& result) {
  if (!result) return QString::fromStdString(result.error().message);
  const ModelPtr model = parseModel(serializeModel(**result).value()).value();
  const auto names = [&](const std::vector<ValueId>& ids) {
    std::vector<std::string> list;
    for (const ValueId id : ids) list.push_back(id ? model->value(id).name : "");
    return joined(list, ",");
  };
  std::string text = names(model->mainGraph().inputs) + " |";
  for (const NodeId id : model->mainGraph().nodes) {
    const Node& node = model->node(id);
    text += fmt::format(" {}={}({})", names(node.outputs), node.opType, names(node.inputs));
  }
  return QString::fromStdString(text + " | " + names(model->mainGraph().outputs) + joined(checkerFindings(*model)));
}

// What the onnx library objects to, asked in this process: starting its program thousands of times takes minutes.
std::string objection(const Model& model) try {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(serializeModel(model).value())) return "it cannot be read";
  onnx::checker::check_model(proto);
  onnx::shape_inference::InferShapes(proto, onnx::OpSchemaRegistry::Instance(), onnx::ShapeInferenceOptions(true, 1));
  return {};
} catch (const std::exception& error) {
  return error.what();
}

QString changes(const ModelPtr& before, const Result<ModelPtr>& after) {
  if (!after) return QString::fromStdString(after.error().message);
  std::vector<std::string> lines;
  for (const Change& change : describeChanges(*before, **after)) {
    lines.push_back(fmt::format("{}: {} -> {}", change.subject, change.before, change.after));
  }
  return QString::fromStdString(joined(lines, "; "));
}

}  // namespace

class HandEditsTest : public QObject {
  Q_OBJECT

  const ModelPtr chain_ = modelFromText(R"(
    g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> {
      [relu] a = Relu(x)  [scale] b = Mul(a, w)  [neg] c = Neg(x)  [sum] d = Add(b, c)  [soft] y = Softmax(d) })");
  const ModelPtr branching_ = modelFromText(R"(
    g (float[2] x, bool c) => (float[2] y) {
      [relu] a = Relu(x)
      [if] r = If<then_branch = t () => (float[2] p) { [inner] i = Neg(a)  [last] p = Abs(i) },
                  else_branch = e () => (float[2] q) { [other] q = Abs(a) }>(c)
      [late] z = Exp(x)
      [end] y = Add(r, z) })");

  NodeId node(std::string_view name) const { return nodeNamed(*chain_, name); }
  ValueId value(std::string_view name) const { return valueNamed(*chain_, name); }

 private slots:
  void renames() {
    QCOMPARE(changes(chain_, renameNode(node("relu"), "act").apply(chain_)), "node act, name: relu -> act");
    QCOMPARE(outline(renameValue(value("x"), "in").apply(chain_)),
             "in | a=Relu(in) b=Mul(a,w) c=Neg(in) d=Add(b,c) y=Softmax(d) | y");
    VERIFY_FAILS(renameNode(node("relu"), "neg").apply(chain_), "already named neg");
    VERIFY_FAILS(renameValue(value("a"), "w").apply(chain_), "already named w");
    VERIFY_FAILS(renameValue(value("a"), "").apply(chain_), "needs a name");
    VERIFY_FAILS(renameValue(valueNamed(*branching_, "i"), "x").apply(branching_), "already named x");
    VERIFY_OK(renameValue(valueNamed(*branching_, "i"), "q").apply(branching_));
  }

  void changesAttributes() {
    const auto set = [&](std::vector<Attribute> list) { return setAttributes(node("soft"), list).apply(chain_); };
    const auto added = set({Attribute::ofInt("axis", 0)});
    QCOMPARE(changes(chain_, added), "node soft, attribute axis:  -> 0");
    QCOMPARE(changes(chain_, setAttributes(node("soft"), {}).apply(*added)), "");
    VERIFY_FAILS(set({Attribute::ofInt("axes", 0)}), "Softmax has no attribute axes");
    VERIFY_FAILS(set({Attribute::ofFloat("axis", 0)}), "must be a whole number");
    VERIFY_FAILS(setAttributes(nodeNamed(*branching_, "if"), {}).apply(branching_), "If needs the attribute");
  }

  void changesConstantsAndTheShapesThatFollow() {
    const ModelPtr model = modelFromText(R"(
      g (float[n, 6] x) => (float[n, 2, 3] y) { [k] s = Constant<value_ints = [0, 2, 3]>()  y = Reshape(x, s) })");
    const auto edited = setConstant(valueNamed(*model, "s"), parseTensorText("0, 6").value()).apply(model);
    QVERIFY(changes(model, edited).contains("output y: float32 [n, 2, 3] -> float32 [n, 6]"));
    QCOMPARE(outline(edited), "x | s=Constant() y=Reshape(x,s) | y");
    VERIFY_FAILS(setConstant(value("a"), Tensor::of<float>({}, {1})).apply(chain_), "not a weight");
  }

  void aWeightThatIsListedAsAnInputTakesItsNewShape() {
    const ModelPtr old = modelFromText(R"(<ir_version: 3, opset_import: ["": 8]>
      g (float[6] x, int64[2] s = {2, 3}) => (float[2, 3] y) { y = Reshape(x, s) })");
    const auto edited = setConstant(valueNamed(*old, "s"), parseTensorText("1, 2, 3").value()).apply(old);
    QCOMPARE(outline(edited), "x,s | y=Reshape(x,s) | y");
    QVERIFY(changes(old, edited).contains("-> float32 [1, 2, 3]"));
  }

  void replacesAWeightFromAFile() {
    const Scratch folder;
    const std::string path = folder.path("w.NPY");
    VERIFY_OK(writeNpy(path, Tensor::of<double>({2}, {3, 0.5})));
    QCOMPARE(changes(chain_, replaceWeight(value("w"), path).apply(chain_)),
             "weight w: float32 [1, 2] -> float32 [3, 0.5]");
    VERIFY_OK(writeNpy(path, Tensor::of<double>({2}, {3, 1e300})));
    VERIFY_FAILS(replaceWeight(value("w"), path).apply(chain_), "float32");
    const std::string archive = folder.path("all.npz");
    VERIFY_OK(writeNpz(archive, {{"p", Tensor::of<float>({}, {1})}, {"q", Tensor::of<float>({}, {2})}}));
    VERIFY_FAILS(replaceWeight(value("w"), archive).apply(chain_), "no array named w: it holds p and q");
    VERIFY_FAILS(replaceWeight(value("w"), "weights.txt").apply(chain_), ".npy, .npz or .pb");
  }

  void insertsForAllReadersOrOne() {
    QCOMPARE(outline(insertOperator({value("x"), {}, "Abs", "", {{value("x")}}}).apply(chain_)),
             "x | x_Abs=Abs(x) a=Relu(x_Abs) b=Mul(a,w) c=Neg(x_Abs) d=Add(b,c) y=Softmax(d) | y");
    const Operand one{{}, Tensor::of<float>({}, {1})};
    QCOMPARE(outline(insertOperator({value("x"), Use{node("neg"), 0}, "Div", "", {one, {value("x")}}}).apply(chain_)),
             "x | a=Relu(x) b=Mul(a,w) x_Div=Div(Div_input_0,x) c=Neg(x_Div) d=Add(b,c) y=Softmax(d) | y");
  }

  void aChangedCastIsListedByItsTypes() {
    const ModelPtr model = modelFromText("g (float[2] x) => (y) { [cast] y = Cast<to = 10>(x) }");
    const auto widened = setAttributes(nodeNamed(*model, "cast"), {Attribute::ofInt("to", 11)}).apply(model);
    QVERIFY(changes(model, widened).startsWith("node cast, attribute to: float16 -> float64"));
  }

  void anOutputKeepsItsNameBehindACast() {
    const auto cast = insertCast(value("y"), {}, ElementType::Float16).apply(chain_);
    QVERIFY(outline(cast).endsWith("y_before=Softmax(d) y=Cast(y_before) | y"));
    QVERIFY(changes(chain_, cast).contains("output y: float32 [n, 2] -> float16 [n, 2]"));
  }

  void refusesInsertionsThatCannotWork() {
    const auto insert = [&](std::string op, std::vector<Operand> inputs) {
      return insertOperator({value("a"), {}, op, "", inputs}).apply(chain_);
    };
    VERIFY_FAILS(insert("Rleu", {{value("a")}}), "Opset 20 has no operator Rleu");
    VERIFY_FAILS(insert("Add", {{value("a")}}), "Add needs its input B");
    VERIFY_FAILS(insert("Cast", {{value("a")}}), "Cast needs the attribute to");
    VERIFY_FAILS(insert("Relu", {{value("a")}, {value("x")}}), "at most 1");
    VERIFY_FAILS(insert("Add", {{value("a")}, {value("d")}}), "cycle");
  }

  void insertsIntoOldFilesAndOtherDomains() {
    const ModelPtr old =
        modelFromText(R"(<ir_version: 3, opset_import: ["": 8]> g (float[2] x) => (float[2] y) { y = Relu(x) })");
    const ValueId y = valueNamed(*old, "y");
    QCOMPARE(outline(insertOperator({y, {}, "Reshape", "", {{y}, {{}, parseTensorText("[1, 2]").value()}}}).apply(old)),
             "x,Reshape_input_1 | y_before=Relu(x) y=Reshape(y_before,Reshape_input_1) | y");
    QCOMPARE(insertOperator({y, {}, "Gelu", "com.microsoft", {{y}}}).apply(old).value()->opset("com.microsoft"), 1);
  }

  void reconnectsAndMendsTheOrder() {
    QCOMPARE(outline(reconnectInput({node("relu"), 0}, value("c")).apply(chain_)),
             "x | c=Neg(x) a=Relu(c) b=Mul(a,w) d=Add(b,c) y=Softmax(d) | y");
    VERIFY_FAILS(reconnectInput({node("relu"), 0}, value("d")).apply(chain_), "d is computed from the result of relu");
    VERIFY_FAILS(reconnectInput({node("relu"), 0}, value("a")).apply(chain_), "cycle");
    VERIFY_FAILS(reconnectInput({node("sum"), 1}, {}).apply(chain_), "Add needs its input B");
    VERIFY_FAILS(reconnectInput({node("sum"), 2}, value("x")).apply(chain_), "Add has no input 2");
  }

  void reconnectingRespectsScope() {
    const auto reconnect = [&](std::string_view reader, std::string_view to) {
      return reconnectInput({nodeNamed(*branching_, reader), 0}, valueNamed(*branching_, to)).apply(branching_);
    };
    QCOMPARE(outline(reconnect("inner", "z")), "x,c | a=Relu(x) z=Exp(x) r=If(c) y=Add(r,z) | y");
    VERIFY_FAILS(reconnect("late", "i"), "exists only inside");
    VERIFY_FAILS(reconnect("other", "i"), "exists only inside");
    VERIFY_FAILS(reconnect("inner", "y"), "cycle");
    VERIFY_FAILS(reconnect("relu", "r"), "cycle");
  }

  void bypasses() {
    const auto inner = bypassNodes({node("scale")}).apply(chain_);
    QCOMPARE(outline(inner), "x | a=Relu(x) c=Neg(x) d=Add(a,c) y=Softmax(d) | y");
    QVERIFY((*inner)->mainGraph().initializers.empty());
    QCOMPARE(outline(bypassNodes({node("soft")}).apply(chain_)), "x | a=Relu(x) b=Mul(a,w) c=Neg(x) y=Add(b,c) | y");
    const auto branch = bypassNodes({nodeNamed(*branching_, "other")}).apply(branching_);
    QCOMPARE(outline(branch), outline(branching_));
    QVERIFY(changes(branching_, branch).contains("Identity(a)"));
    VERIFY_FAILS(bypassNodes({node("scale")}).apply(*inner), "no longer in the model");
  }

  void bypassesAndDeletesSeveralNodes() {
    QCOMPARE(outline(bypassNodes({node("scale"), node("relu")}).apply(chain_)),
             "x | c=Neg(x) d=Add(x,c) y=Softmax(d) | y");
    QCOMPARE(outline(bypassNodes({node("sum"), node("neg"), node("soft")}).apply(chain_)),
             "x | a=Relu(x) y=Mul(a,w) | y");
    QCOMPARE(outline(deleteNodes({node("sum"), node("soft")}).apply(chain_)),
             "x | a=Relu(x) b=Mul(a,w) c=Neg(x) | b,c");
    const std::vector nested{nodeNamed(*branching_, "if"), nodeNamed(*branching_, "inner")};
    VERIFY_OK(deleteNodes(nested).apply(branching_));
  }

  void deletes() {
    QCOMPARE(outline(deleteNodes({node("soft")}).apply(chain_)), "x | a=Relu(x) b=Mul(a,w) c=Neg(x) d=Add(b,c) | d");
    const ModelPtr gap = deleteNodes({node("neg")}).apply(chain_).value();
    QVERIFY(gap->isDangling(value("c")));
    QCOMPARE(outline(reconnectInput({node("sum"), 1}, value("a")).apply(gap)),
             "x | a=Relu(x) b=Mul(a,w) d=Add(b,a) y=Softmax(d) | y");
  }

  void addsAndRemovesOutputs() {
    const auto added = addOutput(value("a")).apply(chain_);
    QCOMPARE(changes(chain_, added), "output a:  -> float32 [n, 2]");
    const auto trimmed = removeOutput(value("y")).apply(*added);
    QCOMPARE(outline(trimmed), "x | a=Relu(x) | a");
    QVERIFY((*trimmed)->mainGraph().initializers.empty());
    VERIFY_FAILS(removeOutput(value("y")).apply(chain_), "the only output");
    VERIFY_FAILS(addOutput(valueNamed(*branching_, "i")).apply(branching_), "not the main graph");
  }

  void extracts() {
    QCOMPARE(outline(extractPart({value("a")}, {value("b")}).apply(chain_)), "a | b=Mul(a,w) | b");
    QCOMPARE(outline(extractPart({value("b")}, {value("d")}).apply(chain_)), "b,x | c=Neg(x) d=Add(b,c) | d");
    QCOMPARE(outline(extractPart({value("w")}, {value("b")}).apply(chain_)), "w,x | a=Relu(x) b=Mul(a,w) | b");
    QCOMPARE(outline(extractPart({valueNamed(*branching_, "a")}, {valueNamed(*branching_, "r")}).apply(branching_)),
             "a,c | r=If(c) | r");
    VERIFY_FAILS(extractPart({value("c")}, {value("b")}).apply(chain_), "not computed from c");
  }

  void editsMetadata() {
    QCOMPARE(changes(chain_, describeModel({.producerName = "me", .metadata = {{"licence", "MIT"}}}).apply(chain_)),
             "metadata licence:  -> MIT; producer:  -> me");
    VERIFY_FAILS(describeModel({.metadata = {{"a", "1"}, {"a", "2"}}}).apply(chain_), "given twice");
  }

  void listsOnlyWhatAnotherOpsetChanges() {
    QCOMPARE(changes(chain_, changeOpset(21).apply(chain_)), "opset: 20 -> 21");
    QCOMPARE(changes(chain_, changeOpset(12).apply(chain_)),
             "IR version: 10 -> 8; opset: 20 -> 12; node soft, attribute axis:  -> -1");
  }

  void retypesAnInput() {
    const auto half = retypeInput(value("x"), ElementType::Float16).apply(chain_);
    QCOMPARE(outline(half),
             "x | x_Cast_output=Cast(x) a=Relu(x_Cast_output) b=Mul(a,w) c=Neg(x_Cast_output) "
             "d=Add(b,c) y=Softmax(d) | y");
    QVERIFY(changes(chain_, half)
                .startsWith("input x: float32 [n, 2] -> float16 [n, 2]; node x_Cast:  -> Cast(x, to=float32)"));
    VERIFY_FAILS(retypeInput(value("x"), ElementType::Float32).apply(chain_), "float32 already");
    VERIFY_FAILS(retypeInput(value("a"), ElementType::Int32).apply(chain_), "not an input");
  }

  void freezesAnInput() {
    const auto frozen = freezeInput(value("x"), parseTensorText("[[1, 2]]").value()).apply(chain_);
    QVERIFY(outline(frozen).startsWith(" | a=Relu(x)") && outline(frozen).endsWith("| y"));
    QVERIFY((*frozen)->constant(value("x"))->read() == Tensor::of<float>({1, 2}, {1, 2}));
    QVERIFY(changes(chain_, frozen).contains("output y: float32 [n, 2] -> float32 [1, 2]"));
    VERIFY_FAILS(freezeInput(value("x"), parseTensorText("[1, 2]").value()).apply(chain_), "the values are [2]");
    VERIFY_FAILS(freezeInput(value("x")).apply(chain_), "no default value");

    const ModelPtr usual = modelFromText("g (float[1] x, float[1] k = {3}) => (float[1] y) { y = Add(x, k) }");
    const auto kept = freezeInput(valueNamed(*usual, "k")).apply(usual);
    QCOMPARE(outline(kept), "x | y=Add(x,k) | y");
    QCOMPARE(changes(usual, kept), "input k: float32 [1] -> ");
  }

  void removesAnInputThatNoNodeNeeds() {
    const ModelPtr model =
        modelFromText("g (float[2] x, float low, int64 spare) => (float[2] y) { [clip] y = Clip(x, low) }");
    const auto remove = [&](std::string_view name) { return removeInput(valueNamed(*model, name)).apply(model); };
    QCOMPARE(outline(remove("spare")), "x,low | y=Clip(x,low) | y");
    QCOMPARE(outline(remove("low")), "x,spare | y=Clip(x,) | y");
    VERIFY_FAILS(remove("x"), "clip needs x");
  }

  // Every tensor here has one shape and type, so whatever an edit accepts must leave a valid model.
  void anySeriesOfEditsLeavesAValidModel() {
    const ModelPtr start = modelFromText(R"(
      g (float[2] x, bool c, float[2] spare) => (float[2] y, float[2] z) <float[2] w = {1, 2}> {
        a = Mul(x, w)
        r = If<then_branch = t () => (float[2] p) { i = Neg(a)  p = Abs(i) },
               else_branch = e () => (float[2] q) { q = Abs(a) }>(c)
        z = Exp(x)
        y = Add(r, z) })");
    const Tensor numbers = Tensor::of<float>({2}, {3, 4});
    struct Tally {
      int tried = 0;
      int made = 0;
    };
    std::map<std::string, Tally> tallies;
    std::mt19937 random(1);
    for (int series = 0; series < 200; ++series) {
      ModelPtr model = start;
      for (int step = 0; step < 10 && !model->allNodes().empty(); ++step) {
        const auto anyTensor = [&] {
          ValueId id;
          while (!id || id == valueNamed(*start, "c")) id = model->allValues()[random() % model->allValues().size()];
          return id;
        };
        const NodeId some = model->allNodes()[random() % model->allNodes().size()];
        const ValueId tensor = anyTensor();
        const std::string name = model->value(anyTensor()).name + (random() % 2 == 0 ? "_2" : "");
        if (model->node(some).is("If")) continue;
        const std::vector<std::pair<std::string, Edit>> edits{
            {"bypass", bypassNodes({some})},
            {"reconnect", reconnectInput({some, 0}, tensor)},
            {"add an output", addOutput(tensor)},
            {"remove an output", removeOutput(tensor)},
            {"extract", extractPart({}, {tensor})},
            {"insert", insertOperator({tensor, {}, "Add", "", {{tensor}, {anyTensor()}}})},
            {"cast", insertCast(tensor, {}, ElementType::Float32)},
            {"change the opset", changeOpset(13 + static_cast<int64_t>(random() % 9))},
            {"freeze", freezeInput(tensor, numbers)},
            {"remove an input", removeInput(tensor)},
            {"set a constant", setConstant(tensor, numbers)},
            {"rename a node", renameNode(some, name)},
            {"rename a tensor", renameValue(tensor, name)}};
        const auto& [kind, edit] = edits[random() % edits.size()];
        const ModelPtr before = model;
        model = edit.apply(model).value_or(model);
        if (!objection(*model).empty())
          QFAIL(qPrintable(outline(before) + " " + edit.title.c_str() + " " + outline(model)));
        ++tallies[kind].tried;
        tallies[kind].made += model != before;
      }
      // The series can be stored, and made again.
      const Result<ModelPtr> again = applyPatch(makePatch(*start, *model).value(), start);
      VERIFY_OK(again);
      QCOMPARE(serializeModel(**again).value(), serializeModel(*model).value());
    }
    // An edit that always refused would leave every model valid. Some fit only one tensor in ten.
    QCOMPARE(tallies.size(), 13);
    for (const auto& [kind, tally] : tallies)
      QVERIFY2(tally.made * 20 >= tally.tried, fmt::format("{}: {} of {}", kind, tally.made, tally.tried).c_str());
  }
};

REGISTER_TEST(HandEditsTest)

}  // namespace onnxscope

#include "hand_edits_test.moc"
