# Copy to .github/workflows/. It runs a suite in four shards, with no GPU.
name: schedules
on: [push, pull_request]

jobs:
  regress:
    runs-on: ubuntu-latest
    container: debian:bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # HEDDLE_DEB is a variable of your repository: where you keep what `cpack` made.
      - name: Install Heddle
        env:
          HEDDLE_DEB: ${{ vars.HEDDLE_DEB }}
        run: |
          apt-get update && apt-get install -y curl python3-venv
          curl -fsSL "$HEDDLE_DEB" -o /tmp/heddle.deb && apt-get install -y /tmp/heddle.deb
      - name: Install ptxas, for limits on NVIDIA kernels
        run: |
          python3 -m venv /opt/cuda && /opt/cuda/bin/pip install nvidia-cuda-nvcc
          echo "CUDA_HOME=$(echo /opt/cuda/lib/python*/site-packages/nvidia/cu13)" >> "$GITHUB_ENV"
      - run: heddle regress suite.yaml --shard ${{ matrix.shard }}/4 --junit results.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ matrix.shard }}
          path: results.xml
