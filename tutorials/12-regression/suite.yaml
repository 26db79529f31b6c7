cases:
  - name: matmul
    payload: matmul.mlir
    schedule: schedule.mlir
    target: [sm_80, sm_90]
    set: {stages: [2, 3]}
    verify: true
    limits: {bank_conflicts: 0, stack_bytes: 0, shared_bytes: 49152}
  - name: pinned
    payload: matmul.mlir
    schedule: schedule.mlir
    golden: matmul.golden.mlir
