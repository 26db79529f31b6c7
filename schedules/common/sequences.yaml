purpose: The stages that every matmul schedule shares.
library: true
