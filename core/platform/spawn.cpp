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

std::string helperProgramPath(std::string_view name) {
  namespace fs = std::filesystem;
  const fs::path folder = programFolder();
  for (const fs::path& path : {folder / name, folder / "../libexec/onnxscope" / name}) {
    if (fs::exists(path)) return path;
  }
  throw std::runtime_error(fmt::format("{}, which is part of onnxscope, is missing from {}.", name, folder.string()));
}

int spawn(std::vector<std::string> arguments, const std::vector<int>& descriptors) {
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> outOfTheWay;
  for (const int number : descriptors) outOfTheWay.emplace_back(fcntl(number, F_DUPFD_CLOEXEC, count + 1), "dup");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  for (int i = 0; i < count; ++i) posix_spawn_file_actions_adddup2(&actions, outOfTheWay[i].number(), i + 1);
  posix_spawn_file_actions_addclosefrom_np(&actions, count + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t id = 0;
  const int error = posix_spawn(&id, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error) throw std::system_error(error, std::generic_category(), "Starting " + arguments[0]);
  return id;
}

}  // namespace onnxscope
