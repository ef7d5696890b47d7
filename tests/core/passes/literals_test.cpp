#include "core/passes/by_hand/literals.h"

#include "tests/support/test.h"

namespace onnxscope {

class LiteralsTest : public QObject {
  Q_OBJECT

 private slots:
  void readsListsAsPeopleTypeThem() {
    for (const char* text : {"[1, -1]", "1, -1", "(1,-1,)", " 1 -1 ", "int64 [1, -1]"}) {
      QVERIFY2(parseTensorText(text) == Tensor::of<int64_t>({2}, {1, -1}), text);
    }
    QVERIFY(parseTensorText(".5") == Tensor::of<float>({}, {0.5}));
    QVERIFY(parseTensorText("True") == Tensor::of<bool>({}, {true}));
    QCOMPARE(parseTensorText("[[1, 2], [3, 4]]", ElementType::Float16)->dims(), Dims({2, 2}));
    VERIFY_FAILS(parseTensorText("1.5", ElementType::Int64), "1.5");
    VERIFY_FAILS(parseTensorText("[[1], [2, 3]]"), "differ in length");
    VERIFY_FAILS(parseTensorText("[1, 2"), "does not read");
    VERIFY_FAILS(parseTensorText(""), "Type a number");
  }

  void whatIsShownReadsBackTheSame() {
    using Limits = std::numeric_limits<float>;
    for (const Tensor& tensor :
         {Tensor::of<float>({2, 2}, {0.1f, -Limits::infinity(), Limits::lowest(), 1e-7f}),
          Tensor::of<int64_t>({1}, {std::numeric_limits<int64_t>::max()}), Tensor::of<int64_t>({0}, {}),
          Tensor::of<float>({0, 3}, {}), Tensor::ofStrings({2}, {"a, \"b\"", ""})}) {
      QVERIFY2(parseTensorText(editableText(tensor), tensor.type()) == tensor, editableText(tensor).c_str());
    }
    for (const Attribute& attribute : {Attribute::ofInt("to", 10), Attribute::ofInts("perm", {1}),
                                       Attribute::ofInts("none", {}), Attribute::ofFloat("epsilon", 1e-12f),
                                       Attribute::ofString("equation", "ij,jk->ik"), Attribute::ofString("s", "")}) {
      QVERIFY2(parseAttribute(attribute.name, attribute.kind, *editableText(attribute)) == attribute,
               attribute.name.c_str());
    }
    QCOMPARE(editableText(Attribute::ofInt("to", 10)), "float16");
  }

  void takesAnAttributesKindFromItsText() {
    const auto kindOf = [](const char* text) { return parseAttribute("a", AttributeKind::Undefined, text)->kind; };
    QCOMPARE(kindOf("3"), AttributeKind::Int);
    QCOMPARE(kindOf("[0.5, 1]"), AttributeKind::Floats);
    QCOMPARE(kindOf("nearest"), AttributeKind::String);
    VERIFY_FAILS(parseAttribute("axis", AttributeKind::Int, "1, 2"), "axis must be a whole number");
  }
};

REGISTER_TEST(LiteralsTest)

}  // namespace onnxscope

#include "literals_test.moc"
