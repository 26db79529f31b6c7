purpose: Long reductions with few results, shared among blocks and then combined.
priority: -1
kinds: [row_reduction, column_reduction]
