# A million lookups in a table of 25.6 GB, which the host never holds.
kind: embedding
table: {rows: 50000000, dim: 128}
ids: {count: 1000000, distribution: uniform}
bag_size: 32
