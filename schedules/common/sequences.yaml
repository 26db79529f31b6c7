purpose: The named sequences that the catalogue's schedules include.
library: true
