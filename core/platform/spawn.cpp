#include "core/platform/spawn.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "core/platform/descriptor.h"
#include "core/platform/environment.h"

namespace onnxscope {
namespace {

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    if (!variables.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  return entries;
}

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string helperProgramPath(std::string_view name) {
  namespace fs = std::filesystem;
  const fs::path folder = programFolder();
  for (const fs::path& path : {folder / name, folder / "../libexec/onnxscope" / name}) {
    if (fs::exists(path)) return path;
  }
  throw std::runtime_error(fmt::format("{}, which is part of onnxscope, is missing from {}.", name, folder.string()));
}

int spawn(std::vector<std::string> arguments, const std::vector<int>& descriptors, const SpawnOptions& options) {
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> outOfTheWay;
  for (const int number : descriptors) outOfTheWay.emplace_back(fcntl(number, F_DUPFD_CLOEXEC, count + 1), "dup");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  for (int i = 0; i < count; ++i) posix_spawn_file_actions_adddup2(&actions, outOfTheWay[i].number(), i + 1);
  posix_spawn_file_actions_addclosefrom_np(&actions, count + 1);
  if (!options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> environment = environmentWith(options.variables);
  pid_t id = 0;
  const int error = posix_spawn(&id, arguments[0].c_str(), &actions, &attributes, nullTerminated(arguments).data(),
                                nullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error) throw std::system_error(error, std::generic_category(), "Starting " + arguments[0]);
  return id;
}

}  // namespace onnxscope
