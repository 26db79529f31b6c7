// RUN: %interpret %s | FileCheck %s

// Loads, copies and stores all go through buffers, and the target is returned.
// CHECK-LABEL: func @all
// CHECK:       tile.kernel {{.*}} {returned}
// CHECK:         tile.load %arg2{{.*}} {buffer
// CHECK:         tile.copy %arg0{{.*}} {buffer
// CHECK:         tile.load %arg1{{.*}} {buffer
// CHECK:         tile.store {{.*}} {buffer
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @all(%a: memref<72x128xf16>, %b: memref<128x128xf16>, %c: memref<72x128xf32>) {
    linalg.matmul ins(%a, %b : memref<72x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<72x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_lhs} : (!op) -> ()
    %result = transform.heddle.rewrite_copy_as_buffer_load %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A memref of 4 GiB keeps its plain accesses, and the others do not.
// CHECK-LABEL: func @large
// CHECK:       tile.load %arg0{{.*}} {dims
// CHECK:       tile.load %arg1{{.*}} {buffer
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @large(%a: memref<524288x4096xf16>, %b: memref<4096x128xf16>,
                   %c: memref<524288x128xf32>) {
    // expected-remark @below {{in large_kernel, 'memref<524288x4096xf16>' takes plain accesses: its memref spans more than a buffer's 2 GiB}}
    linalg.matmul ins(%a, %b : memref<524288x4096xf16>, memref<4096x128xf16>)
                  outs(%c : memref<524288x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_copy_as_buffer_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A dynamic pitch is safe only in the variant whose launch has tested it.
// CHECK-LABEL: func @pitch
// CHECK:       tile.kernel "pitch_kernel"
// CHECK:         tile.load %arg0{{.*}} {buffer, {{.*}} near
// CHECK:       tile.kernel "pitch_kernel_general"
// CHECK:         tile.load %arg0{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @pitch(%a: memref<128x128xf16, strided<[?, 1]>>, %b: memref<128x128xf16>,
                   %c: memref<128x128xf32>) {
    // expected-remark @below {{in pitch_kernel_general, 'memref<128x128xf16, strided<[?, 1]>>' takes plain accesses: its strides are not known to keep a tile within a buffer's 2 GiB}}
    linalg.matmul ins(%a, %b : memref<128x128xf16, strided<[?, 1]>>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %variants = transform.heddle.specialize_alignment %kernel : (!op) -> !op
    transform.heddle.rewrite_copy_as_buffer_load %variants : (!op) -> ()
    transform.yield
  }
}

// -----

// Buffers take no indices, no gather from a memref of unknown size, and no atomic sum.
// CHECK-LABEL: func @plain
// CHECK-NOT:   {buffer
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @plain(%indices: memref<16x16xindex>, %in: memref<?xf32>, %out: memref<256xf32>,
                   %i: index, %n: index) {
    %gathered = tile.unfold %in at %i extents [%n, %n] strides [%n, %n]
        {digits = array<i64: 1, 1>} : memref<?xf32> to memref<16x16xf32>
    %summed = tile.unfold %out at %i extents [%n, %n] strides [%n, %n]
        {adds, digits = array<i64: 1, 1>} : memref<256xf32> to memref<16x16xf32>
    tile.kernel "plain" blocks(%n) warps(1) {
    ^bb0(%block: index):
      // expected-remark @below {{in plain, 'memref<16x16xindex>' takes plain accesses: buffers do not take index}}
      %y = tile.load %indices[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 1}
          : memref<16x16xindex>, vector<16x16xindex>
      // expected-remark @below {{in plain, 'memref<16x16xf32>' takes plain accesses: it is gathered from a memref that is not known to fit a buffer's 2 GiB}}
      %x = tile.load %gathered[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 1} : memref<16x16xf32>, vector<16x16xf32>
      // expected-remark @below {{in plain, 'memref<16x16xf32>' takes plain accesses: it is added to atomically}}
      tile.store %x, %summed[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 1} : memref<16x16xf32>, vector<16x16xf32>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_buffer_load %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A module that names no chip is given gfx942.
// CHECK:      module attributes {heddle.target = "gfx942"
// CHECK-NEXT: func @no_target
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @no_target(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_copy_as_buffer_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip is NVIDIA's.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_80 has no buffer instructions}}
    // expected-note @below {{on NVIDIA's chips, use create_async_groups}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_copy_as_buffer_load}}
    transform.heddle.rewrite_copy_as_buffer_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The target holds no access to a tile.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no access to a tile; to_tiles makes those}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_buffer_load}}
    transform.heddle.rewrite_copy_as_buffer_load %root : (!op) -> ()
    transform.yield
  }
}
