purpose: Flash attention without matrix units, for any float type on any chip.
priority: 0
kinds: [attention]
tuning:
  unit: scalar
