cases:
  - name: matmul
    payload: ../matmul.mlir
    schedule: auto
    target: [sm_80, gfx942]
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: stages
    payload: ../linear_relu.mlir
    schedule: matmul_mma_sync
    set: {stages: [2, 4]}
    check: uses_cp_async.txt
