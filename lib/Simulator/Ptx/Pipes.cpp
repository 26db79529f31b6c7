//===- Pipes.cpp - The arithmetic that a PTX instruction needs ------------===//

#include "Simulator/Ptx/Translator.h"

#include "llvm/ADT/STLExtras.h"

using namespace heddle::sim;
using llvm::ArrayRef;
using llvm::is_contained;
using llvm::StringRef;
using enum Pipe;

static Cost classifyConversion(ptx::Type to, ptx::Type from) {
  if (!to.isFloat() && !from.isFloat())
    return {to.bits < 32 || from.bits < 32 ? Integer : None};
  // Only floats of at most 32 bits change their width at the usual speed.
  bool changesWidth =
      to.isFloat() && from.isFloat() && to.getLaneBits() != from.getLaneBits();
  if (!changesWidth || std::max(to.bits, from.bits) > 32)
    return {to.name == "tf32" ? Integer : Pipe::Special};
  return {to.getLaneBits() > from.getLaneBits() ? Float : Integer};
}

static Cost classifyFloat(StringRef name, ptx::Type type, bool isExact) {
  // An exact quotient or root is an approximation, and Newton's steps.
  constexpr uint16_t kRefinement = 8;
  // These become modifiers of their user.
  if (name == "neg" || name == "abs")
    return {None};
  bool divides = is_contained({"div", "rcp", "sqrt"}, name);
  if (type.bits == 64)
    return {Double, divides ? kRefinement : uint16_t{1}};
  if (divides && isExact)
    return {Float, kRefinement};
  if (divides ||
      is_contained({"ex2", "lg2", "sin", "cos", "tanh", "rsqrt"}, name))
    return {Pipe::Special, static_cast<uint16_t>(type.lanes)};
  return {is_contained({"add", "sub", "mul", "fma", "mad"}, name) ? Float
                                                                  : Integer};
}

Cost ptx::classify(StringRef name, ArrayRef<StringRef> modifiers) {
  constexpr uint16_t kDivision = 20;
  if (name == "bra" || name == "brx")
    return {Branch};
  llvm::SmallVector<Type, 2> types;
  for (StringRef modifier : modifiers)
    if (std::optional<Type> type = Type::lookup(modifier))
      types.push_back(*type);
  if (types.empty() ||
      is_contained({"mov", "cvta", "ld", "ldu", "st", "createpolicy"}, name))
    return {None};
  if (name == "cvt" && types.size() > 1)
    return classifyConversion(types[0], types[1]);
  Type type = types.back();
  if (type.isFloat() && name != "selp")
    return classifyFloat(name, type,
                         !is_contained(modifiers, "approx") &&
                             !is_contained(modifiers, "full"));
  uint16_t words = type.bits > 32 ? 2 : 1;
  if (name == "div" || name == "rem")
    return {Integer, static_cast<uint16_t>(kDivision * words)};
  if (is_contained({"popc", "clz", "brev", "bfind"}, name))
    return {Pipe::Special, words};
  // Integers are multiplied where floats are.
  return {name == "mul" || name == "mad" ? Float : Integer, words};
}
