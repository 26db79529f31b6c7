// RUN: %interpret %s | FileCheck %s

// Each part sums into a temporary, and a further op adds those up. Both handles are the product's.
// CHECK-LABEL: func @parts
// CHECK:       %[[PARTS:.*]] = memref.alloc() : memref<4x8x16xf32>
// CHECK:       linalg.fill {{.*}} outs(%[[PARTS]] :
// CHECK-NEXT:  linalg.generic {{.*}} memref<4x8x64xf16, {{.*}} outs(%[[PARTS]] {{.*}} {followed, returned}
// CHECK:       linalg.generic {{.*}} ins(%[[PARTS]] {{.*}} outs(%arg2 {{.*}} {heddle.parts}
// CHECK:       memref.dealloc %[[PARTS]]
func.func @parts(%a: memref<8x256xf16>, %b: memref<256x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x256xf16>, memref<256x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

// Parts are whole tiles, so there may be fewer than were asked for.
// CHECK-LABEL: func @fewer
// CHECK:       memref.alloc() : memref<3x8x16xf32>
func.func @fewer(%a: memref<8x192xf16>, %b: memref<192x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x192xf16>, memref<192x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

// The last part may be shorter: a guard makes the inputs zero past the end of K.
// CHECK-LABEL: func @uneven
// CHECK:       tile.unfold %arg0 {{.*}} limits[%c250{{.*}}] {{.*}} to memref<4x8x64xf16>
// CHECK:       tile.unfold %arg1 {{.*}} limits[%c250{{.*}}]
func.func @uneven(%a: memref<8x250xf16>, %b: memref<250x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x250xf16>, memref<250x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

// A K of one tile stays as it is.
// CHECK-LABEL: func @one_tile
// CHECK-NEXT:  linalg.matmul {followed, returned}
func.func @one_tile(%a: memref<8x32xf16>, %b: memref<32x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x32xf16>, memref<32x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %split = transform.heddle.split_reduction %op [16, 64, 32] parts = 4 : (!op) -> !op
    transform.annotate %op "followed" : !op
    transform.annotate %split "returned" : !op
    transform.yield
  }
}

// -----

// By default every multiprocessor gets a block: 32 tiles in 4 parts, for sm_80's 108.
// CHECK-LABEL: func @sm_80
// CHECK:       memref.alloc() : memref<4x16x4096xf32>
func.func @sm_80(%a: memref<16x4096xf16>, %b: memref<4096x4096xf16>, %c: memref<16x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<16x4096xf16>, memref<4096x4096xf16>)
      outs(%c : memref<16x4096xf32>)
  return
}

// And in 16 parts, the fewest equal ones, for gfx942's 304.
// CHECK-LABEL: func @gfx942
// CHECK:       memref.alloc() : memref<16x16x4096xf32>
func.func @gfx942(%a: memref<16x4096xf16>, %b: memref<4096x4096xf16>, %c: memref<16x4096xf32>)
    attributes {heddle.target = "gfx942"} {
  linalg.matmul ins(%a, %b : memref<16x4096xf16>, memref<4096x4096xf16>)
      outs(%c : memref<16x4096xf32>)
  return
}

// Tiles that fill the chip by themselves are not split.
// CHECK-LABEL: func @enough_tiles
// CHECK-NEXT:  linalg.matmul
func.func @enough_tiles(%a: memref<64x4096xf16>, %b: memref<4096x4096xf16>,
                        %c: memref<64x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<64x4096xf16>, memref<4096x4096xf16>)
      outs(%c : memref<64x4096xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.split_reduction %root [16, 128, 32] : (!op) -> ()
    transform.yield
  }
}

// -----

// With `atomic`, the parts add to the output through a view. The numbers may be params.
// CHECK-LABEL: func @atomic
// CHECK-NOT:   memref.alloc
// CHECK:       %[[VIEW:.*]] = tile.unfold %arg2 {{.*}} {adds, {{.*}} to memref<2x8x16xf32>
// CHECK:       linalg.generic {{.*}} outs(%[[VIEW]] :
// CHECK-NOT:   heddle.parts
// CHECK:       return
func.func @atomic(%a: memref<8x256xf16>, %b: memref<256x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x256xf16>, memref<256x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %k = transform.param.constant 32 -> !n
    %parts = transform.param.constant 2 -> !n
    %yes = transform.param.constant true -> !n
    transform.heddle.split_reduction %root [16, 64, %k] parts = %parts atomic = %yes : (!op, !n, !n, !n) -> ()
    transform.yield
  }
}

// -----

// Another reduction beside the contraction stays as it is.
// CHECK-LABEL: func @beside
// CHECK:       memref.alloc() {{.*}}memref<2x8x8xf32>
// CHECK:       linalg.reduce { arith.maximumf } ins(%arg1 : memref<8x8xf32>)
func.func @beside(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %top: memref<8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  linalg.reduce {arith.maximumf} ins(%c : memref<8x8xf32>) outs(%top : memref<8xf32>)
      dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.split_reduction %root [8, 8, 4] parts = 2 : (!op) -> ()
    transform.yield
  }
}
