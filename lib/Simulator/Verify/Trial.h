//===- Trial.h - One run against the reference ------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_TRIAL_H
#define HEDDLE_SIMULATOR_VERIFY_TRIAL_H

#include "Simulator/Verify/Arithmetic.h"
#include "Simulator/Verify/Compare.h"
#include "Simulator/Verify/Oracle.h"

namespace heddle::sim {

/// Runs the subject on one set of inputs, and compares its outputs.
class Trial {
public:
  struct Setting {
    const VerifyTask &task;
    const VerifyOptions &options;
    const Arithmetic &arithmetic;
    /// Null if only hazards are looked for.
    Oracle *oracle;
    /// The multiply-accumulates of the function, if its blocks may be sampled.
    double work;
    /// Whether that is a product with one loop each of M and N.
    bool isBatched = false;
  };

  enum class Mode : uint8_t {
    Usual,
    /// The data is level, and has few enough bits for the rounding of sums to
    /// be known without measuring it.
    ExactSums,
    /// The data is extreme, so only a gross error counts.
    Gross,
  };

  Trial(const Setting &setting, llvm::ArrayRef<Values> inputs, Mode mode)
      : setting(setting), inputs(inputs), sumsAreExact(mode == Mode::ExactSums),
        isGross(mode == Mode::Gross) {}

  /// `known` is the reference's run on these inputs, if one has been made.
  llvm::Expected<Verdict> run(std::optional<Run> known = std::nullopt);

  /// Whether it took more than the least tolerance to pass.
  bool wasLenient() const { return isLenient; }
  /// The written outputs that the reference fills with one value, if all are
  /// so.
  llvm::SmallVector<std::string> findConstantOutputs() const;
  /// The message of an assertion that these inputs break in the original.
  const std::optional<std::string> &getFailure() const {
    return expected.failure;
  }

  /// The same, in the subject.
  const std::optional<std::string> &getRefusal() const {
    return actual.failure;
  }

private:
  llvm::Expected<Verdict> run(double blockShare, bool seeksEnds,
                              std::optional<Run> known);
  RunOptions getReferenceOptions() const;
  /// The output's yardstick, made more lenient until `compare` passes or it is
  /// as lenient as rounding can explain.
  llvm::Expected<Yardstick>
  fitYardstick(size_t index,
               llvm::function_ref<Comparison(const Yardstick &)> compare);
  /// Sets `exact`, if there is a twin.
  llvm::Error runTwin();
  llvm::Error runNearby();
  /// Elements that each pass may still be less precise than the original's, all
  /// together. Sets `problem` if so.
  llvm::Error checkPrecision(size_t index, const Yardstick &yardstick,
                             const Values &values, std::string &problem);
  /// Whether a mismatch on extreme data is more than amplified rounding.
  bool isGrossError(size_t index, const Values &values) const;
  llvm::Error compareOutput(size_t index, Verdict &verdict);
  llvm::Error compareWithUsers(Verdict &verdict);
  void doubtOutput(size_t index, Verdict &verdict) const;
  std::string getName(size_t index) const;

  const Setting &setting;
  llvm::ArrayRef<Values> inputs;
  bool sumsAreExact, isGross, isLenient = false;
  /// Empty unless the subject's run is a sample.
  llvm::DenseSet<std::pair<int64_t, int64_t>> patches;
  Run actual, expected;
  std::optional<Run> exact;
  /// The reference and its twin, on inputs that differ in their last places.
  std::optional<std::vector<std::pair<Run, Run>>> nearby;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_TRIAL_H
