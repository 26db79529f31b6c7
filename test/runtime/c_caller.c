// Calls a bundle of a dynamic f16 matmul from C, on made-up device pointers,
// and prints how often the launches allocated.
#include "heddle_runtime.h"

#include <stdio.h>

// NOLINTNEXTLINE(readability-identifier-naming): the name is glibc's.
void *__libc_malloc(size_t bytes);
static long allocations;

void *malloc(size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}

static int report(void) {
  fprintf(stderr, "error: %s\n", heddleGetLastError());
  return 1;
}

int main(int argc, char **argv) {
  static _Alignas(16) char memory[4][1 << 16];
  HeddleTensor tensors[4] = {{memory[0], "f16", 2, {40, 48}, {48, 1}},
                             {memory[1], "f16", 2, {48, 56}, {56, 1}},
                             {memory[2], "f32", 2, {40, 56}, {56, 1}}};
  HeddleBundle *bundle;
  size_t scratchBytes;
  if (argc != 2 || heddleLoad(argv[1], NULL, &bundle) ||
      heddlePrepare(bundle, tensors, 3, &tensors[3], 1, &scratchBytes))
    return report();
  tensors[3].data = memory[3];

  long duringLoad = allocations;
  for (int i = 0; i < 100; ++i)
    if (heddleLaunch(bundle, tensors, 4, NULL, scratchBytes, (void *)0x40))
      return report();
  long duringLaunches = allocations - duringLoad;
  printf("%ld %ld\n", duringLoad, duringLaunches);
  heddleUnload(bundle);
  return 0;
}
