//===- Im2col.cpp - A view that TMA's im2col mode can read ----------------===//

#include "Nvidia/Im2col.h"

#include "Analysis/Divisibility.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

/// Gives each guard of `view` to its side, which `owners` has for each digit.
/// A side with none must stay inside the image.
static bool takeGuards(tile::UnfoldOp view, ArrayRef<int64_t> limits,
                       ArrayRef<std::pair<Im2col::Side *, int64_t>> owners,
                       MutableArrayRef<Im2col::Side> sides) {
  SmallPtrSet<Im2col::Side *, 4> guarded;
  for (auto [factors, limit] : llvm::zip(view.getGuardFactors(), limits)) {
    size_t digit = llvm::find_if(factors, std::identity()) - factors.begin();
    Im2col::Side *side = digit < owners.size() ? owners[digit].first : nullptr;
    if (!side || limit != side->size || !guarded.insert(side).second)
      return false;
    for (auto [factor, owner, extent] :
         llvm::zip(factors, owners, view.getExtents()))
      if (!isOneInteger(extent) &&
          factor != (owner.first == side ? owner.second : 0))
        return false;
    side->first = factors.back();
  }
  return llvm::all_of(sides, [&](Im2col::Side &side) {
    return guarded.contains(&side) ||
           side.getOverhang() + (side.taps - 1) * side.dilation <= 0;
  });
}

/// Works out the image from the view's digits.
static std::optional<Im2col> findImage(tile::UnfoldOp view) {
  MemRefType source = view.getSource().getType();
  auto extents = getConstantIntValues(getAsOpFoldResult(view.getExtents())),
       strides = getConstantIntValues(getAsOpFoldResult(view.getStrides())),
       limits = getConstantIntValues(getAsOpFoldResult(view.getLimits()));
  if (!extents || !strides || !limits || view.getTable() ||
      view.getType().getRank() != 2 || !source.hasStaticShape() ||
      !source.getLayout().isIdentity() || strides->back() != 1)
    return std::nullopt;
  // A lone image may have no digit, and no dimension either.
  SmallVector<int64_t> pitches = source.getStridesAndOffset().first;
  int64_t rowDigits = view.getDigits()[0], rank = source.getRank();
  bool hasImages =
      rowDigits == rank - 1 && rank > 2 && strides->front() == pitches.front();
  int64_t count = rowDigits - hasImages, outer = rank - 1 - count;
  // With no padding between them, a row's taps are one run with their channels.
  int64_t channels = std::min(extents->back(), source.getShape().back());
  if (count < 1 || count > 3 || outer < 0 || channels < 1 ||
      extents->back() % channels)
    return std::nullopt;
  Im2col image{hasImages ? extents->front() : 1,
               hasImages ? pitches.front() : source.getNumElements(), channels};
  for (int64_t i : llvm::seq(count))
    image.sides.push_back({source.getDimSize(outer + i), pitches[outer + i],
                           (*extents)[hasImages + i],
                           (*strides)[hasImages + i] / pitches[outer + i]});

  SmallVector<std::pair<Im2col::Side *, int64_t>> owners(extents->size());
  Im2col::Side *next = image.sides.begin();
  for (int64_t digit :
       llvm::seq<int64_t>(hasImages, std::ssize(*extents) - 1)) {
    int64_t stride = (*strides)[digit];
    if (digit >= rowDigits && (*extents)[digit] == 1)
      continue;
    // The taps come in the order of their sides.
    Im2col::Side *side =
        digit < rowDigits
            ? &image.sides[digit - hasImages]
            : std::find_if(
                  next, image.sides.end(),
                  [&](auto &one) { return stride % one.pitch == 0; });
    if (side == image.sides.end() || stride < 1 || stride % side->pitch)
      return std::nullopt;
    owners[digit] = {side, stride / side->pitch};
    if (digit < rowDigits)
      continue;
    side->taps = (*extents)[digit];
    side->dilation = stride / side->pitch;
    next = side + 1;
  }
  if (int64_t taps = extents->back() / channels; taps > 1) {
    if (next == image.sides.end())
      return std::nullopt;
    image.sides.back().taps = taps;
    image.sides.back().dilation = 1;
  }
  if (!takeGuards(view, *limits, owners, image.sides))
    return std::nullopt;
  int64_t offset = 0;
  for (const Im2col::Side &side : image.sides)
    offset += side.first * side.pitch;
  return isConstantIntValue(view.getOffset(), offset) ? std::optional(image)
                                                      : std::nullopt;
}

llvm::Expected<Im2col> Im2col::match(tile::GlobalAccess access) {
  constexpr int64_t kMaxStep = 8;
  std::optional<Im2col> image = findImage(tile::getUnfoldOp(access));
  if (!image || !isa<tile::CopyOp>(access) ||
      access.getDims()[access.getMinorDim()] != 1 ||
      access.getDims()[1 - access.getMinorDim()] != 0)
    return refuse(access, "its elements are gathered, and not from an image of "
                          "a static size with its channels last");
  int64_t depth = access.getTileType().getDimSize(access.getMinorDim());
  if (image->channels % depth || !isMultiple(access.getIndices()[1], depth))
    return refuse(access, llvm::formatv("a tile of {0} along K does not stay "
                                        "within one tap of {1} channels",
                                        depth, image->channels));
  // The more sides, the fewer bits each has in a map and in an instruction.
  unsigned bits = std::array{16, 8, 5}[image->sides.size() - 1];
  for (const Side &side : image->sides)
    if (side.step > kMaxStep || !llvm::isIntN(bits, side.first) ||
        !llvm::isIntN(bits, side.getOverhang()) ||
        !llvm::isUIntN(bits, (side.taps - 1) * side.dilation))
      return refuse(access,
                    llvm::formatv("its stride is over {0}, or its padding or "
                                  "its window needs over {1} bits",
                                  kMaxStep, bits));
  return *image;
}
