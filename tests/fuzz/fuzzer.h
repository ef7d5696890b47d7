#pragma once

#include <cstdint>
#include <string_view>

// Each fuzzer defines this. It may fail in any way that returns.
void exercise(std::string_view bytes);

// NOLINTNEXTLINE(misc-definitions-in-headers): one file of each program includes this.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
