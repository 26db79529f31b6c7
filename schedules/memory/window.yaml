purpose: Pooling, and other windows with no weights.
priority: 0
kinds: [window]
