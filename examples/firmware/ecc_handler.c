// Reads a table from HBM, and hears by interrupt of each error that is corrected on the way. The
// handler's report is enough to mend the word, by writing the good data back.
//
//   tensorvp run ecc_handler.elf --faults ecc_faults.yaml

#include <stdio.h>
#include <tvp/firmware.h>

enum { WORDS = 1024, COPIED = 0 };

TVP_IN_HBM uint64_t table[WORDS];
TVP_IN_SMEM uint64_t copy[WORDS];

static volatile uint64_t errors, address, syndrome;

static void on_ecc_error(void) {
  address = TVP_ECC_ADDRESS;
  syndrome = TVP_ECC_SYNDROME;
  ++errors;
  TVP_ECC_STATUS = TVP_ECC_STATUS;
}

static void move(uint64_t target, uint64_t source, uint32_t bytes) {
  static uint32_t moves;
  tvp_dma command;
  tvp_copy(&command, target, source, bytes);
  tvp_then(&command.header, COPIED);
  tvp_push(TVP_QUEUE_DMA, &command);
  tvp_await(COPIED, ++moves);
}

int main(void) {
  tvp_on_interrupt(tvp_own_source(TVP_SOURCE_ECC), on_ecc_error);
  TVP_ECC_ENABLE = TVP_ECC_CORRECTED_BIT;

  for (int pass = 1; pass <= 2; ++pass) {
    errors = 0;
    move(TVP_ADDRESS(copy), TVP_ADDRESS(table), sizeof table);
    if (errors == 0) {
      printf("pass %d: no errors\n", pass);
      continue;
    }
    const uint64_t offset = address - TVP_ADDRESS(table);
    printf("pass %d: corrected table[%lu], syndrome %#lx\n", pass, offset / 8, syndrome);
    move(address, TVP_ADDRESS(copy) + offset, 8);
  }
  return 0;
}
