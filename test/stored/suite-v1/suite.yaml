version: 1
cases:
  - name: every key
    payload: payload.mlir
    schedule: matmul_mma_sync
    library: library.mlir
    function: matmul
    target: [sm_80, sm_89]
    set: {stages: [2, 3], tile_k: 16}
    check: patterns.txt
    verify: true
    limits: {registers: 255, stack_bytes: 0, shared_bytes: 65536, bank_conflicts: 0}
    timeout: 120
    stop_after: 100
  - name: a golden
    payload: payload.mlir
    golden: golden.mlir
