//===- Launch.cpp - What the clusters of one launch share -----------------===//

#include "Simulator/Machine/Launch.h"

#include "llvm/Support/ErrorHandling.h"

using namespace heddle::sim;

Dim3 Launch::getBlockId(uint64_t index, unsigned rank) const {
  Dim3 id = delinearize(index, getClusterGrid());
  Dim3 inside = delinearize(rank, cluster);
  for (unsigned dim : {0, 1, 2})
    id[dim] = id[dim] * cluster[dim] + inside[dim];
  return id;
}

uint32_t Launch::readSpecial(Special special, unsigned dim, uint64_t index,
                             unsigned rank, unsigned thread) const {
  switch (special) {
  case Special::ThreadId:
    return delinearize(thread, block)[dim];
  case Special::BlockId:
    return getBlockId(index, rank)[dim];
  case Special::BlockSize:
    return block[dim];
  case Special::GridSize:
    return grid[dim];
  case Special::LaneId:
    return thread % lanesPerWarp;
  case Special::BlockInCluster:
    return delinearize(rank, cluster)[dim];
  case Special::ClusterSize:
    return cluster[dim];
  case Special::ClusterId:
    return delinearize(index, getClusterGrid())[dim];
  case Special::RankInCluster:
    return rank;
  case Special::ClusterCount:
    return getClusterGrid()[dim];
  case Special::BlocksPerCluster:
    return getVolume(cluster);
  case Special::WarpId:
    return thread / lanesPerWarp;
  case Special::WarpSize:
    return lanesPerWarp;
  case Special::DynamicSharedBytes:
    return dynamicSharedBytes;
  case Special::Clock:
    return 0;
  }
  llvm_unreachable("unknown special register");
}
