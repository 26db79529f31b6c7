//===- Estimate.cpp - How long a launch might take ------------------------===//

#include "Simulator/Timeline/Estimate.h"

#include <algorithm>
#include <map>

using namespace heddle::sim;

std::string_view heddle::sim::getName(Unit unit) {
  constexpr std::array<std::string_view, kUnits> kNames = {"issue",
                                                           "float math",
                                                           "integer math",
                                                           "double math",
                                                           "special functions",
                                                           "scalar math",
                                                           "matrix",
                                                           "shared memory",
                                                           "copy engine",
                                                           "reads from L2",
                                                           "writes to L2",
                                                           "L2",
                                                           "outer cache",
                                                           "memory"};
  return kNames[static_cast<size_t>(unit)];
}

std::string_view heddle::sim::getName(Activity activity) {
  constexpr std::array<std::string_view, kActivities> kNames = {
      "arithmetic",
      "products",
      "accesses",
      "waiting for arithmetic",
      "waiting for a product",
      "waiting for shared memory",
      "waiting for global memory",
      "waiting for other warps"};
  return kNames[static_cast<size_t>(activity)];
}

char heddle::sim::getLetter(Activity activity) {
  return "APMapsgb"[static_cast<size_t>(activity)];
}

double Estimate::getMicroseconds() const {
  double total = 0;
  for (const LaunchEstimate &launch : launches)
    total += launch.microseconds;
  return total;
}

double Estimate::getMatrixBusy() const {
  double share = 0, total = getMicroseconds();
  for (const LaunchEstimate &launch : launches)
    share += launch.matrixBusy * launch.microseconds / total;
  return share;
}

std::string Estimate::getBound() const {
  std::map<std::string, double> times = {{"launch", 0}};
  for (const LaunchEstimate &launch : launches)
    times[launch.bound] += launch.microseconds;
  return std::ranges::max_element(
             times, {}, [](const auto &entry) { return entry.second; })
      ->first;
}
