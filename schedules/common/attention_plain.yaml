purpose: Attention in one kernel without matrix units, for any float type on any chip.
priority: 0
kinds: [attention]
tuning:
  unit: scalar
