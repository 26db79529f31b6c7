purpose: Norms, softmax, scans and other reductions of contiguous rows, with their neighbours.
priority: 0
kinds: [row_reduction]
