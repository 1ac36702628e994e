# A forward and a backward pass over two tables. Keys at the top hold for both.
kind: embedding
gradient: seeded
optimizer: {name: adagrad, learning_rate: 0.1}
tables:
  - name: users
    table: {rows: 10000000, dim: 64}
    ids: {count: 4096}
    bag_size: 1
  - name: history
    table: {rows: 20000000, dim: 128}
    ids: {count: 204800, distribution: zipf}
    bag_size: 50
    combiner: mean
