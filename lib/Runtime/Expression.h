//===- Expression.h - Numbers that depend on the arguments ------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_EXPRESSION_H
#define HEDDLE_RUNTIME_EXPRESSION_H

#include "Runtime/heddle_runtime.h"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace heddle::runtime {

/// What the start of every buffer is assumed to be a multiple of, and the most
/// that a manifest asks of one.
constexpr int64_t kBufferAlignment = 16, kMaxAlignment = 128;

/// An integer expression of a manifest, such as "mul(2, dim(arg0, 1))".
class Expression {
public:
  /// What an expression may ask of an argument.
  struct Argument {
    size_t rank;
    int64_t elementBytes;
    bool isIntegerScalar;
  };

  Expression() = default;
  explicit Expression(int64_t number) : number(number) {}
  static Expression parse(std::string_view text,
                          std::span<const Argument> arguments);
  /// A call of a function that exists, folded if it is of two numbers.
  static Expression call(std::string_view name, Expression a, Expression b);

  /// `arguments` must have the ranks that `parse` was given.
  int64_t evaluate(std::span<const HeddleTensor> arguments) const;
  /// Gives `multiprocessors()` its value, which is 0 until then. `count` runs
  /// only if the expression uses it.
  void bindMultiprocessors(const std::function<int64_t()> &count);

  bool isNumber() const { return kind == Kind::Number; }
  /// Whether this is just the size of that dimension.
  bool isSizeOf(size_t argument, int64_t dim) const {
    return kind == Kind::Dim && subject == argument && number == dim;
  }

private:
  enum class Kind : uint8_t {
    Number,
    Dim,
    Stride,
    Offset,
    Value,
    Multiprocessors,
    Call
  };
  class Parser;

  Kind kind = Kind::Number;
  /// The number itself, a dimension, or an element's size.
  int64_t number = 0;
  size_t subject = 0;
  int64_t (*function)(int64_t, int64_t) = nullptr;
  std::vector<Expression> operands;
};

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_EXPRESSION_H
