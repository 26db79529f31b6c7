// The yardstick for `heddle verify`: the same 1024^3 matmul, once, as loops.
// The operands are globals so that LLVM can neither predict nor drop them.
memref.global @a : memref<1024x1024xf16> = uninitialized
memref.global @b : memref<1024x1024xf16> = uninitialized
memref.global @c : memref<1024x1024xf32> = uninitialized

func.func @main() -> f32 {
  %a = memref.get_global @a : memref<1024x1024xf16>
  %b = memref.get_global @b : memref<1024x1024xf16>
  %c = memref.get_global @c : memref<1024x1024xf32>
  %half = arith.constant 0.5 : f16
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%half : f16) outs(%a : memref<1024x1024xf16>)
  linalg.fill ins(%half : f16) outs(%b : memref<1024x1024xf16>)
  linalg.fill ins(%zero : f32) outs(%c : memref<1024x1024xf32>)
  linalg.matmul ins(%a, %b : memref<1024x1024xf16>, memref<1024x1024xf16>)
                outs(%c : memref<1024x1024xf32>)
  %last = arith.constant 1023 : index
  %corner = memref.load %c[%last, %last] : memref<1024x1024xf32>
  return %corner : f32
}
