//===- SymbolicSizes.h - Dynamic sizes as polynomials -----------*- C++ -*-===//

#ifndef HEDDLE_LINALG_LEGALIZE_SYMBOLICSIZES_H
#define HEDDLE_LINALG_LEGALIZE_SYMBOLICSIZES_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Value.h"

#include <map>

namespace heddle {

/// A sum of products of numbered unknowns. Exporters multiply and divide sizes
/// by one another, which affine expressions cannot hold.
struct Polynomial {
  /// Unknowns, in order.
  using Product = std::vector<unsigned>;

  Polynomial(int64_t number = 0);
  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const {
    return *this + other * -1;
  }
  bool operator==(const Polynomial &) const = default;
  /// The quotient, if `divisor` is one term that goes into each of these.
  std::optional<Polynomial> divide(const Polynomial &divisor) const;
  std::optional<int64_t> getNumber() const;

  /// The factor of each product; none is 0.
  std::map<Product, int64_t> terms;
};

/// Works out integers, and the sizes of tensors, from the sizes of arguments.
/// It remembers values, so no op may be erased while it lives.
class SymbolicSizes {
public:
  /// An integer that nothing explains, or with a dimension a tensor's size.
  struct Unknown {
    mlir::Value value;
    int64_t dim;
  };

  /// For an index, an i64 or an i1, which is 0 or 1.
  Polynomial get(mlir::Value integer);
  Polynomial get(mlir::OpFoldResult integer);
  Polynomial getSize(mlir::Value tensor, int64_t dim);
  Unknown getUnknown(unsigned number) const { return unknowns[number]; }
  /// From now on, takes that size to be `equal`.
  void assume(Unknown size, const Polynomial &equal);

private:
  Polynomial remember(Unknown key,
                      llvm::function_ref<std::optional<Polynomial>()>);
  std::optional<Polynomial> compute(mlir::Operation *op);
  std::optional<Polynomial> computeSize(mlir::Value tensor, int64_t dim);
  std::optional<Polynomial> evaluate(mlir::AffineExpr expression,
                                     mlir::ValueRange dims,
                                     mlir::ValueRange symbols);
  std::optional<bool> isLess(const Polynomial &a, const Polynomial &b) const;

  llvm::SmallVector<Unknown> unknowns;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, Polynomial> known;
  int depth = 0;
};

} // namespace heddle

#endif // HEDDLE_LINALG_LEGALIZE_SYMBOLICSIZES_H
