// RUN: %interpret %s | FileCheck %s

// A store gets its tensor's extents.
// CHECK-LABEL: func @extents
// CHECK:       tile.store {{.*}} tma[%c136{{.*}}, %c72
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @extents(%a: memref<136x128xf16>, %b: memref<128x72xf16>, %c: memref<136x72xf32>) {
    linalg.matmul ins(%a, %b : memref<136x128xf16>, memref<128x72xf16>)
                  outs(%c : memref<136x72xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A result of 16 bits reaches shared memory by stmatrix, and no thread stores it to C.
// CHECK-LABEL: func @stmatrix
// CHECK:       nvvm.stmatrix
// CHECK:       nvvm.fence.proxy
// CHECK:       nvvm.cp.async.bulk.tensor.global.shared.cta
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @stmatrix(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf16>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf16>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Unlike a load, a store must also end on 16 bytes.
// CHECK-LABEL: func @ragged_row
// CHECK-NOT:   tma[
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @ragged_row(%a: memref<128x128xf16>, %b: memref<128x70xf16>,
                        %c: memref<128x70xf32, strided<[72, 1]>>) {
    // expected-remark @below {{in ragged_row_kernel, TMA cannot store this tile: its tiles' rows are known to be aligned to only 8 bytes, and TMA needs 16}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x70xf16>)
                  outs(%c : memref<128x70xf32, strided<[72, 1]>>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A store in a loop stays as it is.
// CHECK-LABEL: func @in_loop
// CHECK-NOT:   tma[
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @in_loop(%a: memref<16x16xf16>, %i: index, %n: index) {
    tile.kernel "in_loop" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      scf.for %k = %i to %n step %n {
        // expected-remark @below {{in in_loop, TMA cannot store this tile: it is inside a loop}}
        tile.store %x, %a[%i, %i] bounds[%n, %n]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8}
            : memref<16x16xf16>, vector<16x16xf16>
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.overlap_epilogue %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A later load would not wait for TMA.
// CHECK-LABEL: func @read_later
// CHECK-NOT:   tma[
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @read_later(%a: memref<16x16xf16>, %i: index, %n: index) {
    tile.kernel "read_later" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      // expected-remark @below {{in read_later, TMA cannot store this tile: the kernel also reads that memory}}
      tile.store %x, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
      %y = tile.load %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.overlap_epilogue %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A persistent kernel's rings stay in use, and these leave no room for the slices.
// CHECK-LABEL: func @no_room
// CHECK:       tile.store {{.*}} bounds[{{[^]]*}}] {dims
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @no_room(%a: memref<128x512xf16>, %b: memref<512x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark @below {{in no_room_kernel, TMA cannot store this tile: its slices need 4096 bytes of shared memory, and the rings leave 2048}}
    linalg.matmul ins(%a, %b : memref<128x512xf16>, memref<512x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [64] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 64] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 7 : (!op) -> ()
    transform.heddle.make_persistent %kernel : (!op) -> ()
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip has no TMA.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_80 has no TMA}}
    // expected-note @below {{sm_90 and later have it}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.overlap_epilogue}}
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The target holds no store.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no tile.store; to_tiles makes those}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.overlap_epilogue}}
    transform.heddle.overlap_epilogue %root : (!op) -> ()
    transform.yield
  }
}
