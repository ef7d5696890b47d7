#pragma once

#include <unistd.h>

#include <string>

#include "core/platform/descriptor.h"

// What the ways of talking to another process share. `purpose` begins the message if the system refuses.
namespace onnxscope {

[[noreturn]] void throwErrno(const char* purpose);

// Repeats a read or a write until `size` bytes are through. `transfer` gets the number of those that are.
template <class Transfer>
bool transferAll(size_t size, Transfer transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(transfer(done));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

std::pair<Descriptor, Descriptor> socketPair(const char* purpose);
// False once the other end is gone.
bool sendAll(const Descriptor& socket, std::string_view bytes);

// A file that has no path.
Descriptor memoryFile(const char* purpose, std::string_view bytes = {});
std::string readMemoryFile(const Descriptor& file, size_t mostBytes = std::string::npos);

}  // namespace onnxscope
