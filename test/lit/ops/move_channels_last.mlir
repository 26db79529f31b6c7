// RUN: %interpret %s | FileCheck %s

// A computed image is stored permuted, and constant weights are permuted now.
// CHECK-LABEL: func @computed
// CHECK-SAME:  attributes {returned}
// CHECK-DAG:   %[[WEIGHTS:.*]] = arith.constant dense<{{\[+}}0, 2], [1, 3]]]> : tensor<1x2x2xi64>
// CHECK-DAG:   %[[IMAGE:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<1x9x2xi64>)
// CHECK:       linalg.generic {{.*}} ins(%[[IMAGE]], %[[WEIGHTS]] {{.*}} outs(%arg1 : tensor<1x1x8xi64>)
func.func @computed(%x: tensor<1x2x9xi64>, %out: tensor<1x1x8xi64>) -> tensor<1x1x8xi64> {
  %weights = arith.constant dense<[[[0, 1], [2, 3]]]> : tensor<1x2x2xi64>
  %image = linalg.add ins(%x, %x : tensor<1x2x9xi64>, tensor<1x2x9xi64>)
      outs(%x : tensor<1x2x9xi64>) -> tensor<1x2x9xi64>
  %y = linalg.conv_1d_ncw_fcw ins(%image, %weights : tensor<1x2x9xi64>, tensor<1x2x2xi64>)
      outs(%out : tensor<1x1x8xi64>) -> tensor<1x1x8xi64>
  return %y : tensor<1x1x8xi64>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %moved = transform.heddle.move_channels_last %func : (!op) -> !op
    transform.annotate %moved "returned" : !op
    transform.yield
  }
}

// -----

// The permutation goes before a pad, to be the epilogue of the op that computes the image.
// CHECK-LABEL: func @padded
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : tensor<1x8x8xf16>)
// CHECK:       tensor.pad %{{.*}} low[0, 1, 0] high[0, 2, 0]
// CHECK:       linalg.generic {{.*}} : tensor<1x11x8xf16>, tensor<4x3x8xf16>)
func.func @padded(%x: tensor<1x8x8xf16>, %w: tensor<4x8x3xf16>, %out: tensor<1x4x9xf16>, %zero: f16)
    -> tensor<1x4x9xf16> {
  %image = linalg.exp ins(%x : tensor<1x8x8xf16>) outs(%x : tensor<1x8x8xf16>) -> tensor<1x8x8xf16>
  %weights = linalg.exp ins(%w : tensor<4x8x3xf16>)
      outs(%w : tensor<4x8x3xf16>) -> tensor<4x8x3xf16>
  %wide = tensor.pad %image low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f16
  } : tensor<1x8x8xf16> to tensor<1x8x11xf16>
  %y = linalg.conv_1d_ncw_fcw ins(%wide, %weights : tensor<1x8x11xf16>, tensor<4x8x3xf16>)
      outs(%out : tensor<1x4x9xf16>) -> tensor<1x4x9xf16>
  return %y : tensor<1x4x9xf16>
}

// Arguments are copied for a K of 1024 and 2^30 multiply-accumulates.
// CHECK-LABEL: func @large
// CHECK-DAG:   linalg.generic {{.*}} ins(%arg0 {{.*}} outs(%{{.*}} : tensor<1x1027x256xf16>)
// CHECK-DAG:   linalg.generic {{.*}} ins(%arg1 {{.*}} outs(%{{.*}} : tensor<1024x4x256xf16>)
// CHECK:       linalg.generic {{.*}} outs(%arg2
func.func @large(%x: tensor<1x256x1027xf16>, %w: tensor<1024x256x4xf16>,
                 %out: tensor<1x1024x1024xf16>) -> tensor<1x1024x1024xf16> {
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x256x1027xf16>, tensor<1024x256x4xf16>)
      outs(%out : tensor<1x1024x1024xf16>) -> tensor<1x1024x1024xf16>
  return %y : tensor<1x1024x1024xf16>
}

// With one pixel fewer, they are not.
// CHECK-LABEL: func @little_work
// CHECK-NEXT:  linalg.conv_1d_ncw_fcw
func.func @little_work(%x: tensor<1x256x1026xf16>, %w: tensor<1024x256x4xf16>,
                       %out: tensor<1x1024x1023xf16>) -> tensor<1x1024x1023xf16> {
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x256x1026xf16>, tensor<1024x256x4xf16>)
      outs(%out : tensor<1x1024x1023xf16>) -> tensor<1x1024x1023xf16>
  return %y : tensor<1x1024x1023xf16>
}

// Nor for a shorter K, however much work there is.
// CHECK-LABEL: func @short_k
// CHECK-NEXT:  linalg.conv_1d_ncw_fcw
func.func @short_k(%x: tensor<8x256x1026xf16>, %w: tensor<1024x256x3xf16>,
                   %out: tensor<8x1024x1024xf16>) -> tensor<8x1024x1024xf16> {
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<8x256x1026xf16>, tensor<1024x256x3xf16>)
      outs(%out : tensor<8x1024x1024xf16>) -> tensor<8x1024x1024xf16>
  return %y : tensor<8x1024x1024xf16>
}

// Channels that fill no multiple of 16 bytes are left alone.
// CHECK-LABEL: func @few_channels
// CHECK:       linalg.conv_1d_ncw_fcw
func.func @few_channels(%x: tensor<1x4x10xf16>, %w: tensor<4x4x3xf16>, %out: tensor<1x4x8xf16>)
    -> tensor<1x4x8xf16> {
  %image = linalg.exp ins(%x : tensor<1x4x10xf16>)
      outs(%x : tensor<1x4x10xf16>) -> tensor<1x4x10xf16>
  %weights = linalg.exp ins(%w : tensor<4x4x3xf16>)
      outs(%w : tensor<4x4x3xf16>) -> tensor<4x4x3xf16>
  %y = linalg.conv_1d_ncw_fcw ins(%image, %weights : tensor<1x4x10xf16>, tensor<4x4x3xf16>)
      outs(%out : tensor<1x4x8xf16>) -> tensor<1x4x8xf16>
  return %y : tensor<1x4x8xf16>
}

// So are dynamic channels.
// CHECK-LABEL: func @dynamic_channels
// CHECK:       linalg.conv_1d_ncw_fcw
func.func @dynamic_channels(%x: tensor<1x?x10xf16>, %w: tensor<4x?x3xf16>, %out: tensor<1x4x8xf16>)
    -> tensor<1x4x8xf16> {
  %image = linalg.exp ins(%x : tensor<1x?x10xf16>)
      outs(%x : tensor<1x?x10xf16>) -> tensor<1x?x10xf16>
  %weights = linalg.exp ins(%w : tensor<4x?x3xf16>)
      outs(%w : tensor<4x?x3xf16>) -> tensor<4x?x3xf16>
  %y = linalg.conv_1d_ncw_fcw ins(%image, %weights : tensor<1x?x10xf16>, tensor<4x?x3xf16>)
      outs(%out : tensor<1x4x8xf16>) -> tensor<1x4x8xf16>
  return %y : tensor<1x4x8xf16>
}

// And those that lie together already.
// CHECK-LABEL: func @last_already
// CHECK:       linalg.conv_1d_nwc_wcf
func.func @last_already(%x: tensor<1x10x8xf16>, %w: tensor<3x8x4xf16>, %out: tensor<1x8x4xf16>)
    -> tensor<1x8x4xf16> {
  %image = linalg.exp ins(%x : tensor<1x10x8xf16>)
      outs(%x : tensor<1x10x8xf16>) -> tensor<1x10x8xf16>
  %weights = linalg.exp ins(%w : tensor<3x8x4xf16>)
      outs(%w : tensor<3x8x4xf16>) -> tensor<3x8x4xf16>
  %y = linalg.conv_1d_nwc_wcf ins(%image, %weights : tensor<1x10x8xf16>, tensor<3x8x4xf16>)
      outs(%out : tensor<1x8x4xf16>) -> tensor<1x8x4xf16>
  return %y : tensor<1x8x4xf16>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.move_channels_last %root : (!op) -> ()
    transform.yield
  }
}
