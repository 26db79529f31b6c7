//===- Cache.cpp - What the blocks of a grid find in a cache --------------===//

#include "Simulator/Timeline/Cache.h"

#include "llvm/ADT/STLExtras.h"

using namespace heddle;
using namespace heddle::sim;

static void learn(std::map<uint64_t, double> &sizes, std::vector<uint64_t> keys,
                  const Specimen &specimen, uint64_t Trace::Touched::*bytes) {
  llvm::sort(keys);
  keys.erase(llvm::unique(keys), keys.end());
  std::map<uint64_t, double> counts;
  for (uint64_t key : keys)
    ++counts[key >> Route::kBufferShift];
  std::map<uint64_t, double> touched;
  for (auto [number, buffer] : llvm::enumerate(specimen.buffers))
    touched[counts.contains(number) ? number : Route::kUnknownBuffer] +=
        static_cast<double>(buffer.*bytes);
  // A cluster at an edge touches less.
  for (auto [buffer, count] : counts)
    sizes[buffer] = std::max(sizes[buffer], touched[buffer] / count);
}

void AccessSizes::add(const Specimen &specimen, const Route &route) {
  learn(read, route.reads, specimen, &Trace::Touched::read);
  learn(written, route.writes, specimen, &Trace::Touched::written);
}

static double getSize(const std::map<uint64_t, double> &sizes, uint64_t key) {
  auto found = sizes.find(key >> Route::kBufferShift);
  return found == sizes.end() ? 0 : found->second;
}

Misses sim::simulateCache(llvm::ArrayRef<Route> routes,
                          const AccessSizes &sizes, uint64_t wave,
                          double capacity, unsigned caches,
                          llvm::ArrayRef<uint64_t> warm) {
  // Accesses so close together find the data still on its way.
  constexpr uint64_t kInFlight = 16;
  struct Entry {
    /// The cache's intake at its last use, and the turn in which it was
    /// fetched.
    double used;
    uint64_t fetched;
  };
  std::vector<llvm::DenseMap<uint64_t, Entry>> entries(caches);
  std::vector<double> intake(caches);
  llvm::DenseSet<uint64_t> dirty;
  Misses misses;
  uint64_t turn = 0;
  for (size_t first = 0; first < routes.size();
       first += wave, turn += kInFlight) {
    llvm::ArrayRef<Route> running = routes.drop_front(first).take_front(wave);
    size_t longest = 0;
    for (const Route &route : running)
      longest = std::max(longest, route.reads.size());
    for (size_t step = 0; step < longest; ++step, ++turn) {
      for (auto [number, route] : llvm::enumerate(running)) {
        if (step >= route.reads.size())
          continue;
        uint64_t key = route.reads[step];
        size_t cache = (first + number) % caches;
        double bytes = getSize(sizes.read, key);
        misses.read += bytes;
        if (llvm::is_contained(warm, key >> Route::kBufferShift))
          continue;
        auto [entry, isNew] = entries[cache].try_emplace(key);
        if (isNew || intake[cache] - entry->second.used > capacity) {
          misses.fetched += bytes;
          intake[cache] += bytes;
          entry->second.fetched = turn;
        }
        entry->second.used = intake[cache];
        misses.cold += turn - entry->second.fetched < kInFlight ? bytes : 0;
      }
    }
    for (auto [number, route] : llvm::enumerate(running))
      for (uint64_t key : route.writes)
        if (dirty.insert(key).second) {
          misses.written += getSize(sizes.written, key);
          intake[(first + number) % caches] += getSize(sizes.written, key);
        }
  }
  return misses;
}
