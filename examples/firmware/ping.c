// Two chips pass a counter back and forth over their ICI link.
//
//   tensorvp run ping.elf --slice 2

#include <stdio.h>
#include <tvp/firmware.h>

TVP_ON_EVERY_CHIP;

enum { ROUNDS = 4 };
enum { ARRIVED, SENT };

// A flag, not `volatile`, says when the inbox has changed.
TVP_IN_SMEM uint64_t inbox, outbox;

static void send(uint64_t value, uint32_t round) {
  tvp_await(SENT, round - 1);
  outbox = value;
  tvp_dma command;
  tvp_copy(&command, TVP_ADDRESS(inbox), TVP_ADDRESS(outbox), sizeof outbox);
  tvp_send(&command, 1 - tvp_chip(), 0, ARRIVED);
  tvp_then(&command.header, SENT);
  tvp_push(TVP_QUEUE_DMA, &command);
}

static uint64_t receive(uint32_t round) {
  tvp_await(ARRIVED, round);
  return inbox;
}

int main(void) {
  if (TVP_CHIP_COUNT < 2) {
    puts("This needs two chips: add --slice 2.");
    return 1;
  }
  uint64_t counter = 0;
  for (uint32_t round = 1; round <= ROUNDS; ++round) {
    if (tvp_chip() == 1) send(receive(round) + 1, round);
    if (tvp_chip() != 0) continue;
    const uint64_t start = tvp_cycles();
    send(counter + 1, round);
    counter = receive(round);
    printf("round %u: the counter is %lu after %lu cycles\n", round, counter, tvp_cycles() - start);
  }
  return 0;
}
