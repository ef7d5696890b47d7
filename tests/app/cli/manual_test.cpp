#include <QDirIterator>
#include <QProcess>
#include <QRegularExpression>

#include <filesystem>

#include "tests/app/cli/program.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// A line that starts with "$ " in a `console` block, and the lines after it.
struct ShownCommand {
  QStringList words;
  int status = 0;  // The page gives any other in a comment, "# exits 1".
  QStringList output;
};

QString pageText(const QString& path) { return QString::fromStdString(contentsOf(path.toStdString())); }

std::vector<ShownCommand> commandsShownOn(const QString& page) {
  std::vector<ShownCommand> commands;
  bool isInBlock = false;
  for (const QString& line : pageText(page).split('\n')) {
    if (line.startsWith("```")) {
      isInBlock = line == "```console";
    } else if (isInBlock && line.startsWith("$ ")) {
      const QStringList parts = line.mid(2).split("# exits ");
      commands.push_back({.words = QProcess::splitCommand(parts[0]), .status = parts.value(1).toInt()});
    } else if (isInBlock && !commands.empty()) {
      commands.back().output << line;
    }
  }
  return commands;
}

// The first shown line that was not printed after those before it, or null. A page may leave out whole lines, and "…"
// stands for any part of one.
QString firstLineNotPrinted(const QStringList& shown, const QString& printed) {
  const QStringList lines = printed.split('\n');
  qsizetype next = 0;
  for (const QString& line : shown) {
    QStringList pieces = line.split("…");
    for (QString& piece : pieces) piece = QRegularExpression::escape(piece);
    const qsizetype found = lines.indexOf(QRegularExpression(pieces.join(".*")), next);
    if (found < 0) return line;
    next = found + 1;
  }
  return {};
}

QString withoutCodeBlocks(QString text) {
  return text.remove(QRegularExpression("```.*?```", QRegularExpression::DotMatchesEverythingOption));
}

// As GitHub makes them from the headings.
QStringList anchorsOf(const QString& page) {
  QStringList anchors;
  const QRegularExpression heading("^#+ (.*)$", QRegularExpression::MultilineOption);
  for (const QRegularExpressionMatch& match : heading.globalMatch(withoutCodeBlocks(pageText(page))))
    anchors << match.captured(1).toLower().remove(QRegularExpression("[^\\w -]")).replace(' ', '-');
  return anchors;
}

QStringList filesUnder(const char* folder, const QStringList& patterns) {
  QStringList paths;
  for (QDirIterator files(sourcePath(folder).c_str(), patterns, QDir::Files, QDirIterator::Subdirectories);
       files.hasNext();)
    paths << files.next();
  return paths;
}

bool leadsSomewhere(const QString& path, const QString& anchor) {
  return QFileInfo::exists(path) && (anchor.isEmpty() || anchorsOf(path).contains(anchor));
}

}  // namespace

class ManualTest : public QObject {
  Q_OBJECT

 private slots:
  void theStoriesCommandsPrintWhatThePagesShow_data() {
    QTest::addColumn<QString>("page");
    for (const char* page : {"errors.md", "wrong-numbers.md", "second-token.md", "targets.md", "reshaping.md"})
      QTest::newRow(page) << QString::fromStdString(sourcePath("docs/")) + page;
  }

  void theStoriesCommandsPrintWhatThePagesShow() {
    QFETCH(QString, page);
    const std::vector<ShownCommand> commands = commandsShownOn(page);
    QVERIFY(commands.size() >= 3);
    const ProgramRun program;
    for (const ShownCommand& command : commands) {
      // A copy of the folder stands for it, so that nothing is written to the checkout.
      if (command.words[0] == "cd") {
        std::filesystem::copy(sourcePath(command.words[1].toStdString()), program.folder.path(),
                              std::filesystem::copy_options::recursive);
        continue;
      }
      QCOMPARE(command.words[0], "onnxscope");
      const Outcome outcome = program.call(command.words.mid(1));
      const QString printed = outcome.output + outcome.errors;
      const QString context = command.words.join(' ') + " printed:\n" + printed;
      QVERIFY2(outcome.status == command.status, qPrintable(QString("status %1: ").arg(outcome.status) + context));
      const QString missing = firstLineNotPrinted(command.output, printed);
      QVERIFY2(missing.isNull(), qPrintable("no line \"" + missing + "\": " + context));
    }
  }

  void everyLinkLeadsSomewhere() {
    const QStringList pages = filesUnder("docs", {"*.md"})
                              << sourcePath("README.md").c_str() << sourcePath("CHANGELOG.md").c_str();
    const QRegularExpression link(R"(\]\((?!https?:)([^)#]*)#?([^)]*)\))");
    QStringList broken;
    int count = 0;
    for (const QString& page : pages) {
      for (const QRegularExpressionMatch& match : link.globalMatch(withoutCodeBlocks(pageText(page)))) {
        const QString target = match.captured(1).isEmpty() ? page : QFileInfo(page).dir().filePath(match.captured(1));
        if (!leadsSomewhere(target, match.captured(2))) broken << QFileInfo(page).fileName() + match.captured();
        ++count;
      }
    }
    QCOMPARE(broken.join(' '), "");
    QVERIFY(count > 100);
  }

  void everyPageThatTheCodeNamesExists() {
    const QRegularExpression mention(R"((docs/[\w-]+\.md)(?:#([\w-]+))?)");
    QStringList broken;
    for (const char* folder : {"app", "core", "providers", "packaging"}) {
      for (const QString& file : filesUnder(folder, {"*.h", "*.cpp", "*.py", "*.sh", "*.xml", "*.txt", "*.in"})) {
        for (const QRegularExpressionMatch& match : mention.globalMatch(pageText(file))) {
          if (!leadsSomewhere(sourcePath(match.captured(1).toStdString()).c_str(), match.captured(2)))
            broken << file + ": " + match.captured();
        }
      }
    }
    QCOMPARE(broken.join(' '), "");
  }

  void theIndexListsEveryPage() {
    const QString index = pageText(sourcePath("docs/README.md").c_str());
    for (const QString& page : filesUnder("docs", {"*.md"})) {
      const QString name = QFileInfo(page).fileName();
      QVERIFY2(name == "README.md" || index.contains("](" + name + ")"), qPrintable(name));
    }
  }
};

REGISTER_TEST(ManualTest)

}  // namespace onnxscope

#include "manual_test.moc"
