// tensorvp-cc -O2 -g hello.c -o hello.elf && tensorvp run hello.elf

#include <stdio.h>
#include <tvp/firmware.h>

int main(void) {
  printf("Hello from core %u of %lu.\n", tvp_core(), TVP_CORE_COUNT);
  printf("It has %lu MXUs of %lux%lu, and %lu MiB of VMEM.\n", TVP_MXU_COUNT, TVP_MXU_ROWS,
         TVP_MXU_COLS, TVP_VMEM_SIZE >> 20);
  return 0;
}
