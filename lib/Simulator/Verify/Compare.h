//===- Compare.h - How close is close enough --------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_COMPARE_H
#define HEDDLE_SIMULATOR_VERIFY_COMPARE_H

#include "Simulator/Verify/Values.h"

namespace heddle::sim {

struct Comparison {
  /// The largest distance from the reference.
  double maxError = 0;
  int64_t mismatches = 0;
  /// What is wrong, to follow the output's name; empty if nothing is.
  std::string problem;
};

/// An output of the reference, and of its twin in f64 on the same inputs.
struct OutputPair {
  Values reference, exact;
};

/// Tells whether values can be an output of the reference, computed in another
/// order. Errors are measured as a share of an element's size, or of a typical
/// element's where that is more.
class Yardstick {
public:
  /// `positions` tells where in `shape` each element lies; it is empty if all
  /// are there. `error` is allowed besides one unit in the last place.
  Yardstick(const Values &reference, llvm::ArrayRef<int64_t> shape,
            llvm::ArrayRef<int64_t> positions, double error,
            double leastTypical = 0);

  /// Allows errors like the reference's own, given the exact result.
  void measure(const Values &exact);
  /// Allows for ties and for steep functions, given outputs for inputs that
  /// differ in their last places. If the subject `rounds` its inputs as much,
  /// allows all that this changes.
  void measureNearby(llvm::ArrayRef<OutputPair> nearby, bool rounds);

  /// Integers must equal the reference's or the twin's.
  Comparison compare(const Values &actual) const;
  /// Compares with a whole array from elsewhere, which has errors of its own.
  Comparison compare(const Values &actual, const Values &expected) const;
  /// Whether enough elements differ from the reference's to compare their
  /// errors.
  bool oftenDiffers(const Values &actual) const;
  /// Says so if those lie much further from the `exact` result on average than
  /// the reference's do, and by more than `allowed`. Otherwise empty.
  std::string findLostPrecision(const Values &actual, const Values &exact,
                                double allowed) const;
  /// Whether `actual` passes only since rounding swamps the output.
  bool isSwamped(const Values &actual) const;

private:
  int64_t getPosition(int64_t index) const {
    return positions.empty() ? index : positions[index];
  }
  double getSize(int64_t index) const;
  double getLastPlace(double value) const;
  double getTolerance(int64_t index) const;
  /// How far `rounded` lies from `exact`; 0 if it is the nearest of its type,
  /// and NaN where the two are equal or one is not finite.
  std::vector<double> getErrors(llvm::ArrayRef<double> rounded,
                                llvm::ArrayRef<double> exact) const;
  /// The root mean square of the distance, in units of `getUnit`.
  double getDistance(llvm::ArrayRef<double> a, llvm::ArrayRef<double> b,
                     double (Yardstick::*getUnit)(int64_t) const) const;
  std::vector<int64_t> findDifferences(llvm::ArrayRef<double> got) const;
  void addMismatch(Comparison &result, int64_t index, double got, double wanted,
                   double tolerance) const;

  Values reference;
  std::optional<Values> twin;
  Shape shape;
  llvm::ArrayRef<int64_t> positions;
  int precision;
  double leastStep = 0, typical = 0;
  std::vector<double> rounded, exact;
  /// For each element, a share of its size, and a distance on top of that.
  std::vector<double> errors, leeway;
};

/// The shares of the elements that are NaN, and that are infinite.
std::pair<double, double> getNonFiniteShares(const Values &values);
/// Of the finite elements.
double getRootMeanSquare(const Values &values);
/// How many finite elements differ by clearly more than rounding.
int64_t countChanges(const Values &a, const Values &b);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_COMPARE_H
