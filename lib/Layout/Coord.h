//===- Coord.h - Positions in a two-dimensional tile ------------*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_COORD_H
#define HEDDLE_LAYOUT_COORD_H

#include <cstdint>

namespace heddle {

/// A position in a tile, or a tile's shape. Dimension 0 is the row.
struct Coord {
  int64_t row = 0;
  int64_t col = 0;

  int64_t operator[](unsigned dim) const { return dim ? col : row; }
  int64_t &operator[](unsigned dim) { return dim ? col : row; }
  Coord operator+(Coord other) const {
    return {row + other.row, col + other.col};
  }
  bool operator==(const Coord &) const = default;
  int64_t product() const { return row * col; }

  /// A linear map sees a position as one word: the row above the column.
  static constexpr unsigned kDimBits = 16;
  uint32_t pack() const { return row << kDimBits | col; }
  static Coord unpack(uint32_t word) {
    return {word >> kDimBits, word & mask(1)};
  }
  /// The packed position that is `distance` along `dim`.
  static uint32_t along(unsigned dim, int64_t distance) {
    return dim ? distance : distance << kDimBits;
  }
  /// The bits of a packed position that hold `dim`.
  static uint32_t mask(unsigned dim) { return along(dim, (1 << kDimBits) - 1); }
};

/// The largest power-of-two tile that divides `shape`: 32x128 for 96x128.
/// Layouts are linear on this core, and repeat it an odd number of times.
inline Coord getCore(Coord shape) {
  return {shape.row & -shape.row, shape.col & -shape.col};
}

} // namespace heddle

#endif // HEDDLE_LAYOUT_COORD_H
