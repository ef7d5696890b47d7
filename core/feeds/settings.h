#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "core/base/guarded.h"

// Reading the small files that come with a model. All of these throw an Error.
namespace onnxscope {

using Settings = nlohmann::json;

// UTF-8, within limits::sideFileBytes. The error leaves it to the caller to name the file.
std::string sideFileText(const std::string& path);

// Calls `read` with the file's JSON object, unless the path is empty. Any fault is put down to that file.
void readSettings(const std::string& path, const std::function<void(const Settings&)>& read);

// Null if it is missing.
const Settings& settingOf(const Settings& settings, const char* key);

[[noreturn]] void refuseSetting(std::string_view key, const Settings& value, std::string_view wanted);

// `key` names the setting in the error.
template <class T>
T settingAs(const Settings& value, std::string_view key) {
  if constexpr (std::is_same_v<T, bool>) {
    if (!value.is_boolean()) refuseSetting(key, value, "true or false");
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!value.is_string()) refuseSetting(key, value, "a text");
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!value.is_number()) refuseSetting(key, value, "a number");
  } else {
    const double number = value.is_number() ? value.get<double>() : NAN;
    if (number != std::floor(number)) refuseSetting(key, value, "a whole number");
    if (std::abs(number) >= static_cast<double>(std::numeric_limits<T>::max()))
      refuseSetting(key, value, "a smaller number");
  }
  return value.get<T>();
}

// Nothing if it is missing or null.
template <class T>
std::optional<T> valueOf(const Settings& settings, const char* key) {
  const Settings& value = settingOf(settings, key);
  return value.is_null() ? std::nullopt : std::optional(settingAs<T>(value, key));
}

// A single value counts as a list of one.
template <class T>
std::vector<T> listOf(const Settings& settings, const char* key) {
  std::vector<T> values;
  for (const Settings& value : settingOf(settings, key)) values.push_back(settingAs<T>(value, key));
  return values;
}

}  // namespace onnxscope
