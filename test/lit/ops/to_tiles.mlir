// RUN: %interpret %s | FileCheck %s

// The accumulator is the loop's iter_arg, and each access has its proven width.
// CHECK-LABEL: func @matmul
// CHECK:       tile.kernel "matmul_kernel" blocks(%c2{{.*}}) warps(4) attributes {returned}
// CHECK:       %[[C:.*]] = tile.load %arg2{{.*}} width = 4
// CHECK:       %[[SUMS:.*]] = scf.for {{.*}} iter_args(%[[SO_FAR:.*]] = %[[C]]) -> (vector<32x16xf32>)
// CHECK:         tile.load %arg0{{.*}} width = 8 {{.*}} vector<32x8xf16>
// CHECK:         tile.load %arg1{{.*}} width = 8 {{.*}} vector<8x16xf16>
// CHECK:         vector.contract {{.*}}, %[[SO_FAR]] :
// CHECK:       tile.store %[[SUMS]], %arg2
func.func @matmul(%a: memref<64x24xf16>, %b: memref<24x16xf16>, %c: memref<64x16xf32>) {
  linalg.matmul ins(%a, %b : memref<64x24xf16>, memref<24x16xf16>) outs(%c : memref<64x16xf32>)
  return
}

// Ragged sizes keep whole tiles, with bounds. Odd rows allow no wide access.
// CHECK-LABEL: func @ragged
// CHECK:       %[[ROWS:.*]] = arith.minsi
// CHECK:       tile.load %arg0{{.*}} bounds[%[[ROWS]], {{.*}} width = 1 {{.*}} vector<32x8xf16>
// CHECK:       tile.store {{.*}} bounds[%[[ROWS]], %c5{{.*}} vector<32x16xf32>
func.func @ragged(%a: memref<70x21xf16>, %b: memref<21x5xf16>, %c: memref<70x5xf32>) {
  linalg.matmul ins(%a, %b : memref<70x21xf16>, memref<21x5xf16>) outs(%c : memref<70x5xf32>)
  return
}

// What the block writes stays in registers: the temporary goes, and only the result is stored.
// CHECK-LABEL: func @epilogue
// CHECK-NOT:   {{memref.alloc|tile.load %arg1|tile.store}}
// CHECK:       %[[SUMS:.*]] = scf.for
// CHECK-NOT:   tile.store
// CHECK:       %[[RESULT:.*]] = math.exp %[[SUMS]] : vector<32x16xf32>
// CHECK:       tile.store %[[RESULT]], %arg1
// CHECK-NOT:   memref.dealloc
// CHECK:       return
func.func @epilogue(%a: memref<32x32xf32>, %out: memref<32x32xf32>, %zero: f32) {
  %sums = memref.alloc() : memref<32x32xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<32x32xf32>)
  linalg.matmul ins(%a, %a : memref<32x32xf32>, memref<32x32xf32>) outs(%sums : memref<32x32xf32>)
  linalg.exp ins(%sums : memref<32x32xf32>) outs(%out : memref<32x32xf32>)
  memref.dealloc %sums : memref<32x32xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grids = transform.heddle.tile_to_blocks %op [32, 16] : (!op) -> !op
    transform.heddle.tile_reduction %grids [8] : (!op) -> ()
    %kernels = transform.heddle.to_tiles %grids [32, 16, 8] : (!op) -> !op
    transform.annotate %kernels "returned" : !op
    transform.yield
  }
}

// -----

// Without a contraction, K is left out. An index is a coordinate, and a broadcast walks nothing.
// CHECK-LABEL: func @elementwise
// CHECK:       tile.kernel {{.*}} warps(2)
// CHECK:       tile.load %arg0{{.*}} {dims = array<i64: -1, 0>
// CHECK:       tile.coordinate 0 : vector<8x16xindex>
func.func @elementwise(%row: memref<16xindex>, %out: memref<8x16xindex>) {
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%row : memref<16xindex>) outs(%out : memref<8x16xindex>) {
  ^bb0(%x: index, %y: index):
    %i = linalg.index 0 : index
    %sum = arith.addi %x, %i : index
    linalg.yield %sum : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [8, 16] : (!op) -> !op
    transform.heddle.to_tiles %grid [8, 16] warps = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// Any other reduction goes a step at a time. A number may also be in the braces.
// CHECK-LABEL: func @row_sums
// CHECK:       tile.kernel {{.*}} warps(1)
// CHECK:       scf.for {{.*}} -> (vector<1x32xf32>)
// CHECK:         arith.addf {{.*}} : vector<1x32xf32>
func.func @row_sums(%x: memref<32x8xf32>, %sums: memref<32xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<32x8xf32>)
      outs(%sums : memref<32xf32>) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [1, 32] : (!op) -> !op
    transform.heddle.tile_reduction %grid [1] : (!op) -> ()
    transform.heddle.to_tiles %grid [1, 32] {warps = 1} : (!op) -> ()
    transform.yield
  }
}

// -----

// The sizes are those that the grid was cut with, even where the matrix is smaller.
// CHECK-LABEL: func @recorded
// CHECK:       vector.contract {{.*}} vector<32x16xf32>, vector<16x64xf32> into vector<32x64xf32>
func.func @recorded(%a: memref<5x64xf16>, %b: memref<64x64xf16>, %c: memref<5x64xf32>) {
  linalg.matmul ins(%a, %b : memref<5x64xf16>, memref<64x64xf16>) outs(%c : memref<5x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// After upstream's tiling, and with K whole, they are the most that each loop can be.
// CHECK-LABEL: func @bounded
// CHECK:       vector.contract {{.*}} vector<48x64xf32>, vector<64x32xf32> into vector<48x32xf32>
func.func @bounded(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %tiled, %grid = transform.structured.tile_using_forall %matmul tile_sizes [48, 32]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// Two ops that share no buffer each get a tile.
// CHECK-LABEL: func @unrelated
// CHECK:       tile.kernel
// CHECK-DAG:     tile.store {{.*}}, %arg0
// CHECK-DAG:     tile.store {{.*}}, %arg1
func.func @unrelated(%x: memref<8x8xf32>, %y: memref<8x8xf32>, %zero: f32) {
  scf.forall (%block) in (1) {
    linalg.fill ins(%zero : f32) outs(%x : memref<8x8xf32>)
    linalg.fill ins(%zero : f32) outs(%y : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A sum of rows, in steps of more than 1.
// CHECK-LABEL: func @row_sums
// CHECK:       scf.for
// CHECK:         tile.load %arg0{{.*}} vector<4x16xf32>
// CHECK:       tile.reduce {{.*}} to vector<4x1xf32>
// CHECK:       tile.store {{.*}}, %arg1
func.func @row_sums(%x: memref<8x64xf32>, %sums: memref<8xf32>) {
  linalg.reduce {arith.addf} ins(%x : memref<8x64xf32>) outs(%sums : memref<8xf32>) dimensions = [1]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %sum = transform.structured.match ops{["linalg.reduce"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %grid = transform.heddle.tile_to_blocks %sum [4, 4]
    transform.heddle.tile_reduction %grid [16]
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// Two products in one block.
// CHECK-LABEL: func @two_products
// CHECK:       tile.kernel
// CHECK-COUNT-2: vector.contract
// CHECK-COUNT-2: tile.store
func.func @two_products(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %d: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%d : memref<8x8xf32>)
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.heddle.to_tiles %root
    transform.yield
  }
}

// -----

// A reduction with an output for its totals so far is a scan.
// CHECK-LABEL: func @scan(
// CHECK:       tile.scan {{.*}} along 1 : vector<4x8xf32> to vector<4x8xf32>
// CHECK:       tile.store {{.*}}, %arg2
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @scan(%x: !m, %total: !row, %y: !m) {
  linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>,
                       affine_map<(i, k) -> (i)>,
                       affine_map<(i, k) -> (i, k)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : !m) outs(%total, %y : !row, !m) {
  ^bb0(%term: f32, %sum: f32, %old: f32):
    %next = arith.addf %sum, %term : f32
    linalg.yield %next, %next : f32, f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [4]
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// A look-up is a gather, and its assertion holds for a whole tile.
// CHECK-LABEL: func @look_up(
// CHECK:       tile.assert %{{.*}}, "no such row"
// CHECK:       tile.gather %arg1{{.*}} {width = 4 : i64}
!m = memref<8x8xf32>
func.func @look_up(%rows: memref<8xi32>, %table: !m, %y: !m, %end: i32) {
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%rows : memref<8xi32>) outs(%y : !m) {
  ^bb0(%row: i32, %old: f32):
    %exists = arith.cmpi ult, %row, %end : i32
    cf.assert %exists, "no such row"
    %i = arith.index_castui %row : i32 to index
    %j = linalg.index 1 : index
    %found = memref.load %table[%i, %j] : !m
    linalg.yield %found : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [4, 8]
    transform.heddle.to_tiles %grid
    transform.yield
  }
}
