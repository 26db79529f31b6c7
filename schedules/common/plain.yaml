purpose: Whatever suits each op, with no matrix units.
priority: -1
kinds: [other]
