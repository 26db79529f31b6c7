//===- Agreement.cpp - Whether two runs gave the same outputs -------------===//

#include "Runtime/Agreement.h"

#include "Runtime/Error.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace heddle::runtime;

static double readFloat(const HostArray &array, size_t index) {
  uint64_t word = 0;
  size_t bytes = array.type.getBytes();
  std::memcpy(&word, &array.data[index * bytes], bytes);
  return array.type.decode(word);
}

static void checkArray(const std::string &name, const HostArray &actual,
                       const HostArray &expected, double tolerance) {
  const ElementType &type = expected.type;
  if (actual.type.name != type.name || actual.shape != expected.shape)
    fail(name, " has another type or shape than the reference's");
  if (actual.data == expected.data)
    return;
  if (!type.isFloat())
    fail(name, " differs from the reference at element ",
         (std::ranges::mismatch(actual.data, expected.data).in1 -
          actual.data.begin()) /
             type.getBytes());

  size_t count = expected.data.size() / type.getBytes();
  double squares = 0;
  for (size_t index = 0; index < count; ++index)
    if (double value = readFloat(expected, index); std::isfinite(value))
      squares += value * value;
  double typical = std::sqrt(squares / static_cast<double>(count));
  double lastPlaces = std::ldexp(4.0, type.exponentBits - type.bits);
  for (size_t index = 0; index < count; ++index) {
    double got = readFloat(actual, index), wanted = readFloat(expected, index);
    bool isClose = std::isfinite(wanted) &&
                   std::abs(got - wanted) <=
                       tolerance * std::max(typical, std::abs(wanted)) +
                           lastPlaces * std::abs(wanted);
    bool isSame = got == wanted || (std::isnan(got) && std::isnan(wanted));
    if (!isClose && !isSame)
      fail(name, " differs from the reference: element ", index, " is ", got,
           ", not ", wanted);
  }
}

void heddle::runtime::checkAgreement(std::span<const NamedArray> actual,
                                     std::span<const NamedArray> expected,
                                     double tolerance) {
  if (actual.size() != expected.size())
    fail("the reference has ", expected.size(), " outputs, not ",
         actual.size());
  for (size_t index = 0; index < actual.size(); ++index)
    checkArray(actual[index].name, actual[index].array, expected[index].array,
               tolerance);
}
