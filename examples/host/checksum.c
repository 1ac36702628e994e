// Firmware for own_device.cpp: it fetches the host's text from HBM, and feeds it to the CRC unit.

#include <stdio.h>
#include <tvp/firmware.h>

#define CRC_DATA (*(volatile uint32_t*)0x20000000)
#define CRC_FINISH (*(volatile uint32_t*)0x20000004)
#define CRC_RESULT (*(volatile uint32_t*)0x20000008)
enum { CRC_SOURCE = 1, FETCHED = 0 };

TVP_IN_SMEM char text[256];
static volatile uint32_t checksum, has_finished;

static void on_finished(void) {
  checksum = CRC_RESULT;
  has_finished = 1;
}

int main(void) {
  const uint32_t length = (uint32_t)TVP_ARGUMENT(1);
  if (length >= sizeof text) return 1;
  tvp_dma fetch;
  tvp_copy(&fetch, TVP_ADDRESS(text), TVP_ARGUMENT(0), length);
  tvp_then(&fetch.header, FETCHED);
  tvp_push(TVP_QUEUE_DMA, &fetch);
  tvp_await(FETCHED, 1);

  tvp_on_interrupt(CRC_SOURCE, on_finished);
  for (uint32_t i = 0; i < length; ++i) CRC_DATA = text[i];
  CRC_FINISH = 1;
  TVP_SLEEP_UNTIL(has_finished);
  printf("the CRC-32 of %.*s is %08x\n", (int)length, text, checksum);
  return 0;
}
