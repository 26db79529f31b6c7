//===- Fragments.cpp - NVIDIA's WMMA --------------------------------------===//

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Elements.h"
#include "llvm/Support/FormatVariadic.h"

using namespace heddle::sim;

int heddle::sim::countFragmentElements(Element type, int elements,
                                       bool isInput) {
  // An f16 input takes eight registers, whatever its shape.
  return isInput && type == Element::F16 ? 16 : elements / kWarpLanes;
}

namespace {

/// A matrix in the registers of a warp, from `offset` on.
struct HeldMatrix {
  HeldMatrix(const LanePointers &registers, size_t offset, Element type,
             int elements, bool isInput)
      : registers(registers), offset(offset), type(type), elements(elements),
        perLane(countFragmentElements(type, elements, isInput)) {}

  size_t getEnd() const {
    return offset + size_t{1} * perLane * getBytes(type);
  }
  std::byte *at(int index) const {
    return registers[index / perLane] + offset +
           size_t{1} * (index % perLane) * getBytes(type);
  }
  std::vector<double> read() const {
    std::vector<double> values(elements);
    for (int index = 0; index < elements; ++index)
      values[index] = type == Element::F64   ? loadAs<double>(at(index))
                      : type == Element::S32 ? 1.0 * loadAs<int32_t>(at(index))
                                             : widen(type, at(index));
    return values;
  }

  const LanePointers &registers;
  size_t offset;
  Element type;
  int elements, perLane;
};

} // namespace

void heddle::sim::runFragmentMma(const MmaForm &form,
                                 const LanePointers &registers) {
  HeldMatrix a(registers, 0, form.a, form.m * form.k, true);
  HeldMatrix b(registers, a.getEnd(), form.b, form.k * form.n, true);
  HeldMatrix c(registers, b.getEnd(), form.c, form.m * form.n, false);
  std::vector<double> lhs = a.read(), rhs = b.read(), sums = c.read();
  bool isWide = form.c == Element::F64 || form.c == Element::S32;
  c.offset = 0;
  for (int index = 0; index < c.elements; ++index) {
    double sum = sums[index];
    for (int k = 0; k < form.k; ++k) {
      sum +=
          lhs[index / form.n * form.k + k] * rhs[k * form.n + index % form.n];
      sum = isWide ? sum : static_cast<float>(sum);
    }
    auto store = [&](auto value) {
      std::memcpy(c.at(index), &value, sizeof(value));
    };
    if (form.c == Element::F64)
      store(sum);
    else if (form.c == Element::S32)
      store(static_cast<int32_t>(static_cast<int64_t>(sum)));
    else if (form.c == Element::F16)
      store(narrowToHalf(static_cast<float>(sum)));
    else
      store(static_cast<float>(sum));
  }
}

void Cluster::copyFragment(uint32_t site, const LanePointers &registers) {
  constexpr uint64_t kPitchAlignment = 16;
  constexpr size_t kHeaderBytes = 2 * sizeof(uint64_t);
  const Site &copy = kernel.sites[site];
  auto [lines, length, bytes] = copy.fragment;
  unsigned first = running & -kWarpLanes;
  auto address = loadAs<uint64_t>(registers[0]);
  int64_t pitch =
      int64_t{loadAs<int32_t>(registers[0] + sizeof(uint64_t))} * bytes;
  for (unsigned lane = 1; lane < kWarpLanes; ++lane)
    if (std::memcmp(registers[lane], registers[0], kHeaderBytes) != 0)
      report(HazardKind::DivergentWarp, site, first + lane, [&] {
        return "gives " + copy.name +
               " a different address or pitch than lane 0 of its "
               "warp; the whole warp moves one matrix, so its threads must "
               "agree";
      });
  Observer leader = makeAccess(site, first);
  if (checkAlignment(leader, "a matrix's", address, address % 4096,
                     bytes == 1 ? 16 : 32) &&
      pitch % kPitchAlignment)
    report(HazardKind::Misaligned, site, first, [&] {
      return llvm::formatv("gives {0} a pitch of {1} bytes, which is not a "
                           "multiple of {2}",
                           copy.name, pitch, kPitchAlignment)
          .str();
    });

  bool stores = copy.kind == Site::Kind::FragmentStore;
  uint32_t run = copy.bytes / bytes, elements = lines * length;
  for (uint32_t start = 0; start < elements; start += run) {
    // Which lane touches which bytes is not public either.
    std::byte *piece = touchEither(
        makeAccess(site, first + start / run % kWarpLanes),
        address + start / length * pitch + uint64_t{start % length} * bytes,
        stores);
    counter.addToRequest(touched);
    for (uint32_t at = start; at < start + run; ++at, piece += bytes) {
      uint32_t index =
          copy.isTransposed ? at % length * lines + at / length : at;
      for (; index < copy.count * kWarpLanes; index += elements) {
        std::byte *held =
            registers[index / copy.count] + size_t{index % copy.count} * bytes;
        if (stores)
          std::memcpy(piece, held + kHeaderBytes, bytes);
        else
          std::memcpy(held, piece, bytes);
      }
    }
  }
  if (!touched)
    counter.addSharedAccess(site, running, uint64_t{elements} * bytes, 0);
  counter.endAccess(site, running, !stores, stores);
}
