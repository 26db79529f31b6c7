purpose: Reductions down columns, with their neighbours.
priority: 0
kinds: [column_reduction]
