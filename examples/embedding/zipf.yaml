# As uniform.yaml, but a few ids are far more frequent than the rest.
kind: embedding
table: {rows: 50000000, dim: 128}
ids: {count: 1000000, distribution: zipf, exponent: 1.05}
bag_size: 32
