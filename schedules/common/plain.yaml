purpose: One thread per output element, for functions with no matmul or attention.
priority: 0
kinds: [other]
