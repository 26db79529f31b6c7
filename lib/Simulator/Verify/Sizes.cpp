//===- Sizes.cpp - The dynamic sizes to verify at -------------------------===//

#include "Simulator/Verify/Sizes.h"

#include "Support/Refusal.h"

#include <random>

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::formatv;

/// The sizes to try, in order, until the function takes one. The first leave
/// ragged tiles, and differ so that a swap shows.
static SmallVector<SmallVector<int64_t>>
chooseSizes(func::FuncOp function, unsigned count, bool isOdd) {
  using Sizes = std::array<int64_t, 3>;
  constexpr std::array<Sizes, 6> kAligned = {{{208, 176, 144},
                                              {48, 32, 16},
                                              {64, 64, 64},
                                              {16, 16, 16},
                                              {4, 4, 4},
                                              {1, 1, 1}}};
  constexpr std::array<Sizes, 6> kOdd = {{{131, 77, 141},
                                          {37, 29, 41},
                                          {37, 37, 37},
                                          {72, 72, 72},
                                          {24, 24, 24},
                                          {3, 3, 3}}};
  // Without linalg nothing says which sizes must agree, so all do.
  bool isStructured =
      function.walk([](linalg::LinalgOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  SmallVector<SmallVector<int64_t>> sets;
  for (const Sizes &large : isOdd ? kOdd : kAligned) {
    SmallVector<int64_t> &sizes = sets.emplace_back();
    // Batch dimensions come first, and are kept small.
    for (unsigned left = count; left > 0; --left)
      sizes.push_back(!isStructured || (large[0] == large[1] && large[0] <= 16)
                          ? large[0]
                      : left > 3 ? 3
                                 : large[3 - left]);
  }
  // What must divide or agree in ways that we cannot follow may do so by
  // chance.
  std::mt19937_64 random(isOdd);
  for ([[maybe_unused]] int attempt : llvm::seq(isStructured ? 24 : 0))
    std::ranges::generate(sets.emplace_back(count),
                          [&] { return 2 + random() % 23; });
  return sets;
}

/// The most that the chosen sizes of one value should multiply to.
static double getMostElements(func::FuncOp function) {
  // A loop for each element, as a sort has, takes quadratic time.
  bool isQuadratic =
      function->getParentOp()
          ->walk([](LoopLikeOpInterface loop) {
            return WalkResult(
                failure(loop->getParentOfType<linalg::LinalgOp>() != nullptr));
          })
          .wasInterrupted();
  return isQuadratic ? 1 << 12 : 1 << 18;
}

llvm::Expected<SmallVector<ShapeCandidates>>
sim::chooseShapes(const VerifyTask &task, const VerifyOptions &options,
                  const ShapeClasses &classes) {
  SmallVector<ShapeCandidates> choices(1);
  unsigned count = classes.countFreeSizes();
  if (task.inputs) {
    choices[0].push_back(llvm::map_to_vector(
        *task.inputs, [](const Values &input) { return input.shape; }));
  } else if (!options.dynamicSizes.empty() || !count) {
    if (options.dynamicSizes.size() != count)
      return refuse(
          task.original,
          formatv("{0} dynamic sizes were given, but this function has {1}",
                  options.dynamicSizes.size(), count));
    if (llvm::any_of(options.dynamicSizes, [](int64_t n) { return n < 0; }))
      return llvm::createStringError("a dynamic size cannot be below zero");
    choices[0].push_back(classes.getShapes(options.dynamicSizes));
  } else {
    choices.resize(2);
    double mostElements = getMostElements(task.original);
    for (bool isOdd : {false, true}) {
      ShapeCandidates large;
      for (SmallVector<int64_t> &sizes :
           chooseSizes(task.original, count, isOdd)) {
        classes.deriveSizes(sizes);
        // Many free sizes together may be too much, and are a last resort.
        SmallVector<Shape> shapes = classes.getShapes(sizes);
        (classes.getLargestVolume(sizes) <= mostElements ? choices[isOdd]
                                                         : large)
            .push_back(shapes);
      }
      llvm::append_range(choices[isOdd], llvm::reverse(large));
    }
  }
  return choices;
}

SmallVector<SmallVector<int64_t>>
sim::chooseLopsidedSizes(func::FuncOp function, const Dataflow &flow,
                         const ShapeClasses &classes) {
  constexpr int64_t kLong = 300;
  auto isReduction = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured && structured.getNumReductionLoops();
  };
  SmallVector<SmallVector<int64_t>> sets;
  if (llvm::none_of(flow.getOps(), llvm::IsaPred<linalg::LinalgOp>))
    return sets;
  // A model is slow to run, and has its widths fixed.
  int64_t others = llvm::count_if(flow.getOps(), isReduction) > 4 ? 2 : 16;
  unsigned count = classes.countFreeSizes(),
           first = count - std::min(count, 3U);
  for (unsigned index : llvm::seq(first, count)) {
    SmallVector<int64_t> sizes(first, 2);
    sizes.resize(count, others);
    sizes[index] = kLong;
    classes.deriveSizes(sizes);
    if (classes.getLargestVolume(sizes) <= getMostElements(function))
      sets.push_back(sizes);
  }
  return sets;
}
