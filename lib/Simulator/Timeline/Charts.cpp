//===- Charts.cpp - What a replay has seen, summed up and drawn -----------===//

#include "Simulator/Timeline/Charts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace heddle::sim;

std::vector<Stall> History::listStalls() const {
  constexpr double kLeastShare = 0.02;
  std::map<std::pair<Activity, std::string>, double> byPlace;
  for (auto [key, cycles] : stalls)
    byPlace[{key.first, key.second ? key.second->location : ""}] += cycles;
  std::vector<Stall> listed;
  for (const auto &[key, cycles] : byPlace)
    if (cycles >= kLeastShare * warpCycles)
      listed.push_back({key.first, key.second, cycles / warpCycles});
  std::ranges::sort(listed, std::greater(), &Stall::share);
  return listed;
}

using Shares = std::array<double, kActivities>;

/// For each column of `chart`, the share that each activity takes.
static std::vector<Shares> measure(const std::vector<Span> &spans,
                                   const Chart &chart, unsigned columns) {
  std::vector<Shares> shares(columns);
  auto locate = [&](double time) {
    return std::clamp<double>(
        (time - chart.firstCycle) / chart.cycles * columns, 0, columns);
  };
  for (const Span &span : spans) {
    double first = locate(span.start), last = locate(span.end);
    for (auto column = static_cast<unsigned>(first); column < last; ++column)
      shares[column][static_cast<size_t>(span.activity)] +=
          std::min<double>(last, column + 1) - std::max<double>(first, column);
  }
  return shares;
}

static char describeWarp(const Shares &shares) {
  if (llvm::sum_of(shares) < 0.5)
    return ' ';
  return getLetter(
      static_cast<Activity>(std::ranges::max_element(shares) - shares.begin()));
}

std::vector<Chart> History::draw(const Multiprocessor &units, double end,
                                 unsigned columns) const {
  constexpr size_t kTrips = 3, kMostWarps = 8;
  constexpr double kLeastBusy = 0.03;
  std::vector<Chart> charts = {{"the busiest multiprocessor", 0, end}};
  if (size_t first = trips.size() * 2 / 5; trips.size() > 2 * kTrips)
    charts.push_back({llvm::formatv("{0} trips round its busiest loop", kTrips),
                      trips[first], trips[first + kTrips] - trips[first]});
  bool hasSeats = !warps.empty() && warps.rbegin()->first.first > 0;
  for (Chart &chart : charts) {
    for (size_t number = 0; number < kUnits; ++number) {
      auto unit = static_cast<Unit>(number);
      if (units.getBusyCycles(unit) < kLeastBusy * end &&
          (unit != Unit::Matrix || !units.getBusyCycles(unit)))
        continue;
      Chart::Row &row = chart.units.emplace_back(std::string(getName(unit)));
      for (const Shares &shares : measure(units.getSpans(unit), chart, columns))
        row.columns +=
            static_cast<char>('0' + std::lround(9 * llvm::sum_of(shares)));
    }
    for (const auto &[key, spans] : warps) {
      Chart::Row row{
          hasSeats
              ? llvm::formatv("block {0} warp {1}", key.first, key.second).str()
              : llvm::formatv("warp {0}", key.second).str()};
      for (const Shares &shares : measure(spans, chart, columns))
        row.columns += describeWarp(shares);
      if (chart.warps.size() < kMostWarps)
        chart.warps.push_back(row);
    }
  }
  return charts;
}
