#include "app/window/storage/preferences.h"

#include <QCryptographicHash>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

#include "app/style/text.h"

namespace onnxscope::preferences {
namespace {

constexpr int formatVersion = 1;
constexpr int mostRecentFiles = 12;

const QStringList themeNames{"system", "light", "dark"};

void store(const QString& key, const QVariant& value) {
  QSettings settings;
  settings.setValue("format", formatVersion);
  settings.setValue(key, value);
}

void storeRecentFiles(const QStringList& paths) {
  for (const QString& path : recentFiles()) {
    if (!paths.contains(path)) QFile::remove(modelFile(path, "feeds"));
  }
  store("recent", paths);
}

}  // namespace

ThemeChoice theme() {
  return static_cast<ThemeChoice>(std::max<qsizetype>(0, themeNames.indexOf(QSettings().value("theme").toString())));
}

void setTheme(ThemeChoice choice) { store("theme", themeNames.at(static_cast<int>(choice))); }

QString python() { return QSettings().value("python").toString(); }

void setPython(const QString& path) { store("python", path); }

ProviderConfig provider() {
  QSettings settings;
  settings.beginGroup("provider");
  const auto text = [&](const char* key) { return settings.value(key).toString().toStdString(); };
  ProviderConfig config = withProviderSpec({}, text("name")).value_or(ProviderConfig{});
  for (const auto level : {Optimization::None, Optimization::Basic, Optimization::Extended, Optimization::All}) {
    if (optimizationName(level) == text("optimization")) config.optimization = level;
  }
  config.threads = settings.value("threads").toInt();
  config.runtimeLibrary = text("runtimeLibrary");
  config.customOpLibrary = text("customOpLibrary");
  config.providerLibrary = text("providerLibrary");
  config.fallback = settings.value("fallback", true).toBool();
  for (const QString& option : settings.value("options").toStringList()) {
    config.options[option.section('=', 0, 0).toStdString()] = option.section('=', 1).toStdString();
  }
  return config;
}

// Disabled passes are left out: they belong to one model's fault, and would hide it in the next.
void setProvider(const ProviderConfig& config) {
  QStringList options;
  for (const auto& [key, value] : config.options) options << qs(key) + "=" + qs(value);
  store("provider/name", qs(config.spec()));
  store("provider/optimization", qs(optimizationName(config.optimization)));
  store("provider/threads", config.threads);
  store("provider/runtimeLibrary", qs(config.runtimeLibrary));
  store("provider/customOpLibrary", qs(config.customOpLibrary));
  store("provider/providerLibrary", qs(config.providerLibrary));
  store("provider/fallback", config.fallback);
  store("provider/options", options);
}

QByteArray layout(const QString& part) { return QSettings().value("layout/" + part).toByteArray(); }

void setLayout(const QString& part, const QByteArray& state) { store("layout/" + part, state); }

QStringList recentFiles() { return QSettings().value("recent").toStringList(); }

void addRecentFile(const QString& path) {
  QStringList paths = recentFiles();
  paths.removeAll(path);
  paths.prepend(path);
  storeRecentFiles(paths.mid(0, mostRecentFiles));
}

void forgetRecentFiles() { storeRecentFiles({}); }

QString modelFile(const QString& modelPath, const QString& extension) {
  const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/models");
  folder.mkpath(".");
  QFile::setPermissions(folder.path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
  const QByteArray key = QCryptographicHash::hash(modelPath.toUtf8(), QCryptographicHash::Sha1).toHex();
  return folder.filePath(QString::fromLatin1(key) + "." + extension);
}

}  // namespace onnxscope::preferences
