purpose: Any linalg, a thread for each output, for functions that hold no product.
priority: 0
kinds: [other]
