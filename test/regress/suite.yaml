# Every schedule of the catalogue, on every target that it claims.
# After a change that is meant: build/bin/heddle regress test/regress/suite.yaml --update
cases:
  - name: matmul_mfma
    payload: matmul.mlir
    schedule: matmul_mfma
    library: stay_in_tiles.mlir
    target: [gfx908, gfx90a, gfx942, gfx950]
    golden: goldens/matmul_mfma.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_mfma_lds
    payload: matmul.mlir
    schedule: matmul_mfma_lds
    library: stay_in_tiles.mlir
    target: [gfx908, gfx90a, gfx942, gfx950]
    golden: goldens/matmul_mfma_lds.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_mma_sync
    payload: matmul.mlir
    schedule: matmul_mma_sync
    library: stay_in_tiles.mlir
    target: [sm_80, sm_86, sm_89, sm_90, sm_90a, sm_120]
    golden: goldens/matmul_mma_sync.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_mma_sync_registers
    payload: matmul.mlir
    schedule: matmul_mma_sync_registers
    library: stay_in_tiles.mlir
    target: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_120]
    golden: goldens/matmul_mma_sync_registers.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_plain
    payload: matmul.mlir
    schedule: matmul_plain
    library: stay_in_tiles.mlir
    target: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_120,
             gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1200, gfx1201]
    golden: goldens/matmul_plain.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_wgmma
    payload: matmul.mlir
    schedule: matmul_wgmma
    library: stay_in_tiles.mlir
    target: sm_90a
    golden: goldens/matmul_wgmma.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_wgmma_persistent
    payload: matmul.mlir
    schedule: matmul_wgmma_persistent
    library: stay_in_tiles.mlir
    target: sm_90a
    golden: goldens/matmul_wgmma_persistent.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_wgmma_specialized
    payload: matmul.mlir
    schedule: matmul_wgmma_specialized
    library: stay_in_tiles.mlir
    target: sm_90a
    golden: goldens/matmul_wgmma_specialized.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
  - name: matmul_wmma
    payload: matmul.mlir
    schedule: matmul_wmma
    library: stay_in_tiles.mlir
    target: [gfx1100, gfx1200, gfx1201]
    golden: goldens/matmul_wmma.mlir
    verify: true
    limits: {stack_bytes: 0, bank_conflicts: 0}
