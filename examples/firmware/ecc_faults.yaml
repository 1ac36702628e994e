# One flipped bit in word 100 of ecc_handler.c's table, which lies at the start of HBM.
faults:
  - {memory: hbm, address: 800, bits: [5]}
