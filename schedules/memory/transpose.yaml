purpose: Transposes, through swizzled shared memory.
priority: 0
kinds: [transpose]
