// The listings in docs/architecture.md.
// DEFINE: %{levels} = heddle apply %S/../../examples/levels.mlir --target sm_80 --stop-after
// RUN: %{levels} 2 | FileCheck %s --check-prefix=BUFFERS
// RUN: %{levels} 6 | FileCheck %s --check-prefix=TILES
// RUN: %{levels} 7 | FileCheck %s --check-prefix=THREADS

// BUFFERS:         scf.forall {{.*}} in (4)
// BUFFERS:         scf.for
// BUFFERS-COUNT-3: memref.subview
// BUFFERS-NEXT:    linalg.matmul

// TILES:         tile.kernel "matmul_kernel"
// TILES-COUNT-2: tile.ring
// TILES:         tile.load
// TILES-NEXT:    scf.for
// TILES-NEXT:    tile.acquire
// TILES-NEXT:    tile.copy {{.*}}async
// TILES-NEXT:    tile.acquire
// TILES-NEXT:    tile.copy {{.*}}async
// TILES-NEXT:    tile.commit
// TILES-NEXT:    tile.wait {{.*}} pending(0)
// TILES-COUNT-2: tile.read
// TILES-NEXT:    tile.mma "m16n8k16.f16.f16.f32"
// TILES-COUNT-2: tile.release
// TILES:         tile.store

// THREADS:         gpu.func @matmul_kernel
// THREADS:         scf.for
// THREADS:         gpu.barrier
// THREADS-COUNT-2: nvgpu.device_async_copy
// THREADS:         nvgpu.device_async_wait
// THREADS-NEXT:    gpu.barrier
// THREADS-COUNT-2: nvgpu.ldmatrix
// THREADS:         nvgpu.mma.sync
// THREADS:         vector.store
