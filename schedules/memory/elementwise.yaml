purpose: Elementwise ops, look-ups and fills, on as few loops as their strides allow.
priority: 0
kinds: [elementwise]
