#include "core/base/digest.h"

#include "tests/support/test.h"

namespace onnxscope {

class DigestTest : public QObject {
  Q_OBJECT

 private slots:
  // Users' unsaved edits hold digests, so these numbers must never change.
  void isFnv1a() {
    QCOMPARE(Digest().value(), 0xcbf29ce484222325);
    QCOMPARE(Digest().addBytes("foobar").value(), 0x85944171f73967e8);
    QCOMPARE(Digest().add("a").value(), Digest().addBytes({"\1\0\0\0\0\0\0\0a", 9}).value());
  }

  void bytesMayComeInPiecesButTextsKeepTheirBounds() {
    QCOMPARE(Digest().addBytes("fo").addBytes("obar").value(), Digest().addBytes("foobar").value());
    QVERIFY(Digest().add("fo").add("obar").value() != Digest().add("foo").add("bar").value());
  }
};

REGISTER_TEST(DigestTest)

}  // namespace onnxscope

#include "digest_test.moc"
