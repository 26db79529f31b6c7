//===- Error.h - How the launcher fails -------------------------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_ERROR_H
#define HEDDLE_RUNTIME_ERROR_H

#include <sstream>
#include <stdexcept>

namespace heddle::runtime {

/// Throws. The C API and the tools catch at their boundary.
template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

/// Runs `body`, and puts `place` before any failure's message.
template <typename Body>
auto within(const std::string &place, Body body) {
  try {
    return body();
  } catch (const std::exception &error) {
    fail(place, ": ", error.what());
  }
}

inline int64_t checkedAdd(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a))
    fail("a size does not fit 64 bits");
  return a;
}

inline int64_t checkedMultiply(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a))
    fail("a size does not fit 64 bits");
  return a;
}

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_ERROR_H
