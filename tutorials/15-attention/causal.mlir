// The same attention, in which no query sees a later key.
#q = affine_map<(query, key, d) -> (query, d)>
#k = affine_map<(query, key, d) -> (key, d)>
#s = affine_map<(query, key, d) -> (query, key)>
#each = affine_map<(query, key) -> (query, key)>
!in = tensor<512x64xf16>
!scores = tensor<512x512xf32>
!halves = tensor<512x512xf16>
!out = tensor<512x64xf32>

func.func @attend(%q: !in, %k: !in, %v: !in) -> !out {
  %eighth = arith.constant 0.125 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %zeros = arith.constant dense<0.0> : !scores
  %dots = linalg.matmul indexing_maps = [#q, #k, #s]
      ins(%q, %k : !in, !in) outs(%zeros : !scores) -> !scores
  %blank = tensor.empty() : !scores
  %scores = linalg.generic {indexing_maps = [#each, #each],
                            iterator_types = ["parallel", "parallel"]}
      ins(%dots : !scores) outs(%blank : !scores) {
  ^bb0(%dot: f32, %unused: f32):
    %score = arith.mulf %dot, %eighth : f32
    %query = linalg.index 0 : index
    %key = linalg.index 1 : index
    %is_later = arith.cmpi sgt, %key, %query : index
    %masked = arith.select %is_later, %minus_infinity, %score : f32
    linalg.yield %masked : f32
  } -> !scores
  %weights = linalg.softmax dimension(1) ins(%scores : !scores) outs(%blank : !scores) -> !scores
  %narrow = tensor.empty() : !halves
  %rounded = linalg.copy ins(%weights : !scores) outs(%narrow : !halves) -> !halves
  %start = arith.constant dense<0.0> : !out
  %result = linalg.matmul ins(%rounded, %v : !halves, !in) outs(%start : !out) -> !out
  return %result : !out
}
