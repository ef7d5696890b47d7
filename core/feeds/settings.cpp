#include "core/feeds/settings.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/feeds/json_text.h"
#include "core/tensor/files/input_file.h"
#include "core/tensor/files/recode.h"

namespace onnxscope {

std::string sideFileText(const std::string& path) {
  if (orThrow(InputFile::open(path)).size() > limits::sideFileBytes)
    refuse("it is larger than the limit of {}", byteSizeText(limits::sideFileBytes));
  std::string text = orThrow(readTextFile(path));
  if (!recoded(text, "UTF-8", "UTF-8")) refuse("it is not UTF-8 text; save it again with the UTF-8 encoding");
  return text;
}

void readSettings(const std::string& path, const std::function<void(const Settings&)>& read) {
  if (path.empty()) return;
  orThrow(inFile(path, guarded([&] {
                   const Settings settings = orThrow(parseJson(sideFileText(path)));
                   if (!settings.is_object()) refuse("it must hold a JSON object");
                   read(settings);
                 })));
}

const Settings& settingOf(const Settings& settings, const char* key) {
  static const Settings none;
  return settings.is_object() && settings.contains(key) ? settings[key] : none;
}

void refuseSetting(std::string_view key, const Settings& value, std::string_view wanted) {
  constexpr size_t longest = 40;
  const std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
  refuse("{} has {}{} where {} belongs", key, text.substr(0, longest), text.size() > longest ? "…" : "", wanted);
}

}  // namespace onnxscope
