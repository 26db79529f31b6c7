//===- Verify.cpp - A scheduled program against its original --------------===//

#include "Simulator/Verify.h"

#include "Simulator/Compare.h"
#include "Simulator/Reference.h"
#include "Simulator/Shapes.h"
#include "Support/Calls.h"
#include "Support/Refusal.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::formatv;

void Verdict::merge(const Verdict &other) {
  if (other.maxError)
    maxError = std::max(maxError.value_or(0), *other.maxError);
  llvm::append_range(mismatches, other.mismatches);
  llvm::append_range(notes, other.notes);
  report.merge(other.report);
}

namespace {
/// A program's results, then the arguments that its caller can see.
struct Outputs {
  SmallVector<Array> arrays;
  SmallVector<std::string> names;
  Report report;
};

/// One comparison, at one set of shapes.
class Trial {
public:
  Trial(func::FuncOp original, const ShapeClasses &classes,
        SmallVector<Shape> shapes, const Program &subject,
        const VerifyOptions &options)
      : original(original), classes(classes), shapes(std::move(shapes)),
        subject(subject), settings(options), precision(surveyArithmetic()) {}

  llvm::Expected<Verdict> run(const Program *reference, bool maySample);

private:
  /// The length of `op`'s loops of one kind, together.
  double getExtent(linalg::LinalgOp op, utils::IteratorType kind) const;
  Arithmetic surveyArithmetic();
  llvm::Expected<Outputs> execute(const Program &program,
                                  const RunOptions &options);
  /// Finds the reference's patches that the sampled blocks cover. Fails if what
  /// they wrote cannot be traced to patches.
  bool findSampledPatches(const Outputs &outputs);
  void compareAll(const Outputs &actual, const Outputs &expected,
                  Verdict &verdict);

  func::FuncOp original;
  const ShapeClasses &classes;
  SmallVector<Shape> shapes;
  const Program &subject;
  const VerifyOptions &settings;
  Precision precision;
  std::unique_ptr<GlobalMemory> memory;
  llvm::DenseSet<std::pair<int64_t, int64_t>> patches;
};
} // namespace

double Trial::getExtent(linalg::LinalgOp op, utils::IteratorType kind) const {
  double extent = 1;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    Value operand;
    unsigned dim = 0;
    if (iterator == kind &&
        succeeded(op.mapIterationSpaceDimToOperandDim(loop, operand, dim)))
      extent *= static_cast<double>(
          classes.getSize(operand, dim, shapes).value_or(1));
  }
  return extent;
}

/// Lowers `bits` to the precision of the narrowest float among `types`.
static void narrowTo(int &bits, TypeRange types) {
  for (Type type : types)
    if (auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
      bits = std::min<int>(bits, element.getFPMantissaWidth());
}

static bool sumsFp8ByWgmma(const Kernel &kernel) {
  return llvm::any_of(kernel.sites, [](const Site &site) {
    return site.kind == Site::Kind::Wgmma &&
           (site.mma.a == Element::E4M3 || site.mma.a == Element::E5M2);
  });
}

Arithmetic Trial::surveyArithmetic() {
  constexpr int kTf32Bits = 11, kShortSumBits = 14;
  Arithmetic found;
  if (llvm::any_of(subject.getKernels(), sumsFp8ByWgmma))
    found.accumulatorBits = kShortSumBits;
  if (subject.usesTf32())
    found.inputBits = kTf32Bits;
  bool hasUnknownDepth = false;
  for (func::FuncOp function : getReachableFunctions(original)) {
    function.walk([&](Operation *op) {
      narrowTo(found.narrowestBits, op->getResultTypes());
      found.hasConstants |=
          isa<arith::ConstantOp>(op) &&
          isa<ShapedType>(op->getResult(0).getType()) &&
          !isa<SplatElementsAttr>(cast<arith::ConstantOp>(op).getValue());
      StringRef dialect = op->getName().getDialectNamespace();
      if (dialect == "math")
        narrowTo(found.functionBits, op->getResultTypes());
      auto parent = op->getParentOfType<linalg::LinalgOp>();
      if ((dialect == "math" || dialect == "arith") &&
          !isa<arith::ConstantOp>(op))
        found.hasElementwise |=
            parent ? !parent.getNumReductionLoops()
                   : isa<TensorType>(op->getResult(0).getType());

      auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
      if (!linalgOp || !linalgOp.getNumReductionLoops())
        return;
      // One in a loop or a callee may run many times, at sizes we cannot tell.
      bool isNested = op->getParentOp() != original;
      hasUnknownDepth |= isNested;
      ++found.reductions;
      narrowTo(found.accumulatorBits, linalgOp.getDpsInits().getTypes());
      found.depth = std::max<int64_t>(
          found.depth, getExtent(linalgOp, utils::IteratorType::reduction));
    });
  }
  // Without a whole reduction to go by, assume the worst of the signature.
  if (!found.reductions) {
    narrowTo(found.accumulatorBits, original.getArgumentTypes());
    narrowTo(found.accumulatorBits, original.getResultTypes());
  }
  if (!found.reductions || hasUnknownDepth)
    for (const Shape &shape : shapes)
      for (int64_t size : shape)
        found.depth = std::max(found.depth, size);
  return found;
}

llvm::Expected<Outputs> Trial::execute(const Program &program,
                                       const RunOptions &options) {
  auto arguments = program.allocateArguments(*memory, shapes);
  if (!arguments)
    return arguments.takeError();
  for (auto [index, array] : llvm::enumerate(*arguments))
    fillRandomly(array, precision, (settings.seed << 16) + index);
  RunResult result = program.run(*memory, *arguments, options);

  Outputs outputs{result.results, {}, std::move(result.report)};
  for (size_t index : llvm::seq(result.results.size()))
    outputs.names.push_back(formatv("result {0}", index));
  for (auto [index, array] : llvm::enumerate(*arguments)) {
    if (isa<MemRefType>(original.getArgumentTypes()[index])) {
      outputs.arrays.push_back(array);
      outputs.names.push_back(formatv("argument {0}", index));
    }
  }
  return outputs;
}

/// The test for whether a sampled launch wrote an element of `buffer`.
static auto wasWrittenIn(const Buffer &buffer) {
  return [&buffer](const std::byte *element) {
    return buffer.written->get()[element - buffer.data] != std::byte{0};
  };
}

bool Trial::findSampledPatches(const Outputs &outputs) {
  for (auto [index, array] : llvm::enumerate(outputs.arrays)) {
    Buffer *buffer = memory->find(reinterpret_cast<uint64_t>(array.base));
    if (!buffer || !buffer->written) {
      if (index < original.getNumResults())
        return false;
      continue;
    }
    if (array.shape.size() < 2)
      return false;
    int64_t rows = array.shape.end()[-2], count = 0;
    auto wasWritten = wasWrittenIn(*buffer);
    array.forEachRow([&](std::byte *first, int64_t step) {
      int64_t row = count++ % rows;
      for (int64_t column = 0; column < array.getRowLength(); ++column) {
        if (wasWritten(first + column * step)) {
          patches.insert({row / kPatchRows, column / kPatchColumns});
          patches.insert({column / kPatchRows, row / kPatchColumns});
        }
      }
    });
  }
  return outputs.report.launches == 1 && !patches.empty();
}

void Trial::compareAll(const Outputs &actual, const Outputs &expected,
                       Verdict &verdict) {
  for (auto [name, got, wanted] :
       llvm::zip_equal(actual.names, actual.arrays, expected.arrays)) {
    std::string what = formatv("{0} of @{1}", name, original.getName());
    if (got.shape != wanted.shape) {
      verdict.mismatches.push_back(formatv("{0} is {1}, not {2}", what,
                                           toString(got.shape),
                                           toString(wanted.shape)));
      continue;
    }
    Buffer *buffer = memory->find(reinterpret_cast<uint64_t>(got.base));
    Comparison result =
        buffer && buffer->written
            ? compare(got, wanted, precision, wasWrittenIn(*buffer))
            : compare(got, wanted, precision, nullptr);
    verdict.maxError = std::max(verdict.maxError.value_or(0), result.maxError);
    if (result.mismatches)
      verdict.mismatches.push_back(
          formatv("{0} differs in {1} of {2} elements; {3}", what,
                  result.mismatches, result.compared, result.example));
    if (result.compared && result.bothNan == result.compared)
      verdict.notes.push_back(what + " is all NaN in both programs; does the "
                                     "payload read uninitialised memory?");
  }
}

llvm::Expected<Verdict> Trial::run(const Program *reference, bool maySample) {
  memory = std::make_unique<GlobalMemory>();
  RunOptions options{.mutesPrinting = true, .isSerial = settings.isSerial};
  if (linalg::LinalgOp op = maySample ? findSoleReduction(original) : nullptr) {
    double work = getExtent(op, utils::IteratorType::parallel) *
                  getExtent(op, utils::IteratorType::reduction);
    if (settings.refusesLongRuns && subject.getKernels().empty() &&
        work > VerifyOptions().fullRunWork)
      return refuse(op, "there are no blocks to sample yet, and the whole "
                        "would take long; --all-blocks runs it");
    options.blockShare = std::min(1.0, settings.fullRunWork / work);
  }
  llvm::Expected<Outputs> actual = execute(subject, options);
  if (!actual)
    return actual.takeError();

  Verdict verdict;
  verdict.report = actual->report;
  bool isSampled = verdict.report.blocksRun < verdict.report.blocksTotal;
  if (isSampled && verdict.report.hazards.empty() &&
      !findSampledPatches(*actual))
    return run(reference, /*maySample=*/false);
  if (isSampled)
    verdict.notes.push_back(formatv(
        "checked a sample of {0} of {1} blocks, the first and last among them, "
        "and only what those wrote; --all-blocks runs every one",
        verdict.report.blocksRun, verdict.report.blocksTotal));
  if (!reference || (isSampled && patches.empty()))
    return verdict;

  auto needsPatch = [&](int64_t row, int64_t column) {
    return !isSampled ||
           patches.contains({row / kPatchRows, column / kPatchColumns});
  };
  llvm::Expected<Outputs> expected = execute(
      *reference, {1, needsPatch, /*mutesPrinting=*/true, settings.isSerial});
  if (!expected)
    return expected.takeError();
  if (!expected->report.hazards.empty())
    verdict.notes.push_back("the reference has a hazard of its own: " +
                            expected->report.hazards.front().message);
  compareAll(*actual, *expected, verdict);
  return verdict;
}

static bool haveSameArrays(TypeRange a, TypeRange b) {
  return llvm::equal(a, b, [](Type x, Type y) {
    return getElementTypeOrSelf(x) == getElementTypeOrSelf(y) &&
           getStaticShape(x) == getStaticShape(y);
  });
}

/// Sizes that leave ragged tiles, and differ so that a swap shows.
static SmallVector<SmallVector<int64_t>> chooseSizes(func::FuncOp function,
                                                     unsigned count) {
  if (count == 0)
    return {{}};
  // Without linalg nothing says which sizes must agree, so all do.
  bool isStructured =
      function.walk([](linalg::LinalgOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  SmallVector<SmallVector<int64_t>> sets;
  for (std::array<int64_t, 3> large : {std::array<int64_t, 3>{208, 176, 144},
                                       std::array<int64_t, 3>{131, 77, 141}}) {
    SmallVector<int64_t> &sizes = sets.emplace_back();
    // Batch dimensions come first, and are kept small.
    for (unsigned left = count; left > 0; --left)
      sizes.push_back(!isStructured ? large[0]
                      : left > 3    ? 3
                                    : large[3 - left]);
  }
  return sets;
}

llvm::Expected<Verdict> sim::verify(func::FuncOp original,
                                    const Program &subject,
                                    const Program *reference,
                                    const VerifyOptions &options) {
  if (!haveSameArrays(original.getArgumentTypes(),
                      subject.getType().getInputs()) ||
      !haveSameArrays(original.getResultTypes(),
                      subject.getType().getResults()))
    return refuse(original,
                  formatv("the scheduled function has type {0}, which "
                          "does not match this one's",
                          subject.getType()));
  ShapeClasses classes(original);
  unsigned count = classes.countFreeSizes();
  if (!options.dynamicSizes.empty() && options.dynamicSizes.size() != count)
    return refuse(original, formatv("{0} dynamic sizes were given, but this "
                                    "function has {1}",
                                    options.dynamicSizes.size(), count));

  Verdict total;
  for (const SmallVector<int64_t> &sizes :
       options.dynamicSizes.empty()
           ? chooseSizes(original, count)
           : SmallVector<SmallVector<int64_t>>{options.dynamicSizes}) {
    SmallVector<Shape> shapes = classes.getShapes(sizes);
    if (count)
      total.notes.push_back("ran @" + original.getName().str() + " on " +
                            llvm::join(llvm::map_range(shapes,
                                                       [](const Shape &shape) {
                                                         return toString(shape);
                                                       }),
                                       ", "));
    llvm::Expected<Verdict> verdict =
        Trial(original, classes, shapes, subject, options)
            .run(reference, !options.runsAllBlocks);
    if (!verdict)
      return verdict.takeError();
    total.merge(*verdict);
  }
  return total;
}
