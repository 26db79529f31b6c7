//===- Gemm.cpp - What the vendor's BLAS computes -------------------------===//

#include "Simulator/Machine/Gemm.h"
#include "Simulator/Machine/Elements.h"

#include <algorithm>

using namespace heddle::sim;

std::pair<uint64_t, uint64_t> Gemm::getShape(unsigned matrix) const {
  if (matrix == 0)
    return transposesA ? std::pair(k, m) : std::pair(m, k);
  if (matrix == 1)
    return transposesB ? std::pair(n, k) : std::pair(k, n);
  return {m, n};
}

uint64_t Gemm::getSpan(unsigned matrix) const {
  auto [rows, columns] = getShape(matrix);
  return rows && columns ? ((columns - 1) * pitches[matrix] + rows) *
                               getBytes(matrix < 2 ? input : accumulator)
                         : 0;
}

bool Gemm::isLegal() const {
  for (unsigned matrix = 0; matrix < 3; ++matrix)
    if (pitches[matrix] < std::max<uint64_t>(getShape(matrix).first, 1) ||
        pitches[matrix] > INT32_MAX)
      return false;
  return std::max({m, n, k}) <= INT32_MAX;
}

template <typename Sum>
static void multiply(const Gemm &gemm) {
  auto at = [&](unsigned matrix, uint64_t row, uint64_t column,
                bool isTransposed) {
    if (isTransposed)
      std::swap(row, column);
    return std::bit_cast<std::byte *>(
        gemm.addresses[matrix] +
        (column * gemm.pitches[matrix] + row) *
            getBytes(matrix < 2 ? gemm.input : gemm.accumulator));
  };
  auto read = [&](const std::byte *element) -> Sum {
    return gemm.input == Element::F64 ? loadAs<Sum>(element)
                                      : widen(gemm.input, element);
  };
  std::vector<Sum> a(gemm.m * gemm.k), sums(gemm.m);
  for (uint64_t index = 0; index < a.size(); ++index)
    a[index] = read(at(0, index % gemm.m, index / gemm.m, gemm.transposesA));
  for (uint64_t column = 0; gemm.m && column < gemm.n; ++column) {
    std::ranges::fill(sums, 0);
    if (gemm.addsToC)
      std::memcpy(sums.data(), at(2, 0, column, false), gemm.m * sizeof(Sum));
    for (uint64_t depth = 0; depth < gemm.k; ++depth) {
      Sum factor = read(at(1, depth, column, gemm.transposesB));
      for (uint64_t row = 0; row < gemm.m; ++row)
        sums[row] += a[depth * gemm.m + row] * factor;
    }
    std::memcpy(at(2, 0, column, false), sums.data(), gemm.m * sizeof(Sum));
  }
}

void Gemm::run() const {
  if (accumulator == Element::F64)
    multiply<double>(*this);
  else
    multiply<float>(*this);
}

const char *Gemm::check(GlobalMemory &memory) const {
  if (!isLegal())
    return "the library's product is given a pitch shorter than a column, or a "
           "size of 2^31 or more";
  for (unsigned matrix : {0, 1, 2}) {
    Buffer *buffer = memory.find(addresses[matrix]);
    if (uint64_t span = getSpan(matrix);
        span &&
        (!buffer || buffer != memory.find(addresses[matrix] + span - 1)))
      return "the library's product is given a matrix that is not within one "
             "buffer";
  }
  return nullptr;
}
