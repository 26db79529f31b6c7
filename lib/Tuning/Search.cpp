//===- Search.cpp - The points of a schedule's knobs ----------------------===//

#include "Tuning/Search.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace heddle;
using llvm::StringRef;

Settings Space::getStart() const {
  Settings start = fixed;
  for (const Knob &knob : knobs)
    if (!knob.value.empty())
      start.try_emplace(knob.name, knob.value);
  return start;
}

/// Whether a long list of sizes keeps `text`: a power of two, or three times
/// one.
static bool isRound(StringRef text) {
  uint64_t number = 0;
  return !llvm::to_integer(text, number, 10) || !number ||
         number >> llvm::countr_zero(number) <= 3;
}

static bool isFlag(const Knob &knob) {
  return llvm::is_contained(knob.options, "true");
}

/// The knobs to vary, each with the options worth trying.
static std::vector<Knob> getAxes(const Space &space) {
  constexpr size_t kShortList = 6;
  std::vector<Knob> axes;
  for (Knob knob : space.knobs) {
    // A flag, such as tf32 or atomic, may trade accuracy, so it is the user's.
    if (space.fixed.contains(knob.name) ||
        llvm::is_contained(space.traits.fixed, knob.name) || isFlag(knob))
      continue;
    if (knob.options.size() > kShortList &&
        llvm::is_contained(kModelledKnobs, knob.name))
      llvm::erase_if(knob.options, [&](const std::string &option) {
        return option != knob.value && !isRound(option);
      });
    // Of points that tie, the one that is met first stays.
    if (auto own = llvm::find(knob.options, knob.value);
        own != knob.options.end())
      std::rotate(knob.options.begin(), own, own + 1);
    if (!knob.options.empty())
      axes.push_back(std::move(knob));
  }
  return axes;
}

/// Visits every point, or a seeded sample of a space that has too many.
static void forEachPoint(const Space &space,
                         llvm::function_ref<void(const Settings &)> visit) {
  constexpr uint64_t kMaxPoints = 1 << 18;
  std::vector<Knob> axes = getAxes(space);
  uint64_t points = 1;
  for (const Knob &axis : axes)
    points = std::min(points * axis.options.size(), kMaxPoints + 1);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a search must repeat.
  std::mt19937_64 random(1);
  Settings knobs = space.getStart();
  for (uint64_t index = 0; index < points; ++index) {
    uint64_t rest = index;
    for (const Knob &axis : axes) {
      knobs[axis.name] = axis.options[(points > kMaxPoints ? random() : rest) %
                                      axis.options.size()];
      rest /= axis.options.size();
    }
    visit(knobs);
  }
}

std::vector<Point> heddle::rankPoints(const Chip &chip,
                                      const LayerSignature &signature,
                                      llvm::ArrayRef<Space> spaces) {
  constexpr size_t kKeptOfEach = 16, kInEachRound = 2;
  // The model tells the points of a family apart least surely.
  std::map<std::string, std::multimap<double, Point>> families;
  for (const Space &space : spaces) {
    forEachPoint(space, [&](const Settings &knobs) {
      std::optional<Estimate> estimate =
          estimateTime(chip, signature, space.traits, knobs);
      // Unsplit, such a schedule is only another's twin.
      if (!estimate || (estimate->parts == 1 && knobs.contains("parts") &&
                        llvm::any_of(spaces, [](const Space &other) {
                          return !other.getStart().contains("parts");
                        })))
        return;
      std::string name = space.schedule;
      for (const auto &[knob, value] : knobs)
        if (knob == "tile_m" || knob == "tile_n" ||
            !llvm::is_contained(kModelledKnobs, knob))
          name.append(" ").append(value);
      auto &family = families[name];
      double time = estimate->microseconds;
      if (family.size() == kKeptOfEach) {
        if (time >= family.rbegin()->first)
          return;
        family.erase(std::prev(family.end()));
      }
      family.emplace(time, Point{&space, knobs, time});
    });
  }

  // Each further round of a family counts as a tenth slower.
  std::multimap<double, Point> ranked;
  for (auto &family : llvm::make_second_range(families)) {
    for (auto [place, point] :
         llvm::enumerate(llvm::make_second_range(family))) {
      size_t round = place / kInEachRound;
      ranked.emplace(
          point.microseconds * (1 + 0.1 * static_cast<double>(round)), point);
    }
  }
  auto points = llvm::make_second_range(ranked);
  return {points.begin(), points.end()};
}

/// The model is too rough for a smaller gain to be trusted.
constexpr double kClearGain = 0.9;

bool heddle::isClearlyFaster(const Chip &chip, const LayerSignature &signature,
                             const Space &rival, const Space &usual,
                             Settings tile) {
  tile.merge(usual.getStart());
  std::optional<Estimate> own = estimateTime(chip, signature, rival.traits,
                                             rival.getStart()),
                          other =
                              estimateTime(chip, signature, usual.traits, tile);
  return own && other && own->microseconds < kClearGain * other->microseconds;
}

Settings heddle::pickTile(const Chip &chip, const LayerSignature &signature,
                          const Space &space) {
  // A number that the user sets was chosen to go with the others' defaults.
  if (llvm::any_of(space.knobs, [&](const Knob &knob) {
        return space.fixed.contains(knob.name) && !isFlag(knob);
      }))
    return {};
  Settings start = space.getStart(), best;
  std::optional<Estimate> first =
      estimateTime(chip, signature, space.traits, start);
  if (!first)
    return {};
  double least = kClearGain * first->microseconds;
  for (const Settings &tile : space.traits.tiles) {
    Settings knobs = tile;
    knobs.insert(start.begin(), start.end());
    // A preset's tile is the largest that suits its types.
    bool isSmaller =
        llvm::all_of(std::array{"tile_m", "tile_n"}, [&](const char *side) {
          return StringRef(knobs[side]).compare_numeric(start[side]) <= 0;
        });
    std::optional<Estimate> estimate =
        estimateTime(chip, signature, space.traits, knobs);
    bool isSame = knobs["tile_m"] == start["tile_m"] &&
                  knobs["tile_n"] == start["tile_n"];
    if (isSmaller && !isSame && estimate && estimate->microseconds < least) {
      least = estimate->microseconds;
      best = tile;
    }
  }
  return best;
}
