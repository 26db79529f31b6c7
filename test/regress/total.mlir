func.func @total(%a: memref<40000xi32>, %sum: memref<i32>) {
  linalg.reduce {arith.addi} ins(%a : memref<40000xi32>) outs(%sum : memref<i32>) dimensions = [0]
  return
}
