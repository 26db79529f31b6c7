cases:
  - name: async
    payload: matmul.mlir
    schedule: schedule.mlir
    check: async.txt
