// Firmware that plays a script of loads, stores and descriptors, and steps over whatever traps.
#include <string.h>
#include <tvp/firmware.h>

struct access {
  uint8_t does, page, width, queue;
  uint32_t offset;
  uint64_t value;
};

// Every page of registers, the ends of the memories, and holes.
static const uint64_t pages[] = {0x40000000,      0x40010000,
                                 0x40020000,      0x40030000,
                                 0x40100000,      0x40101000,
                                 0x40108000,      0x40110000,
                                 0x40120000,      0x02000000,
                                 0x02004000,      0x0200b000,
                                 0x0c000000,      0x0c002000,
                                 0x0c200000,      0x10000000,
                                 0x00100000,      0x50000000,
                                 0x100000000,     0x10003f800,
                                 0x1000000000,    0x10040020000,
                                 0x10240020000,   0x1000000ff800,
                                 0x1100000000000, 0};

// For a load or store of either length.
__attribute__((interrupt, aligned(4))) static void step_over(void) {
  uint8_t* pc;
  __asm__ volatile("csrr %0, mepc" : "=r"(pc));
  __asm__ volatile("csrw mepc, %0" : : "r"(pc + ((*pc & 3) == 3 ? 4 : 2)));
}

#define TOUCH(type)                                                             \
  (access.does % 3 == 0 ? (void)(*(volatile type*)address = (type)access.value) \
                        : (void)*(volatile type*)address)

int main(void) {
  const uint8_t* script = (const uint8_t*)TVP_ARGUMENT(0);
  const uint8_t* end = script + TVP_ARGUMENT(1);
  __asm__ volatile("csrw mtvec, %0" : : "r"(step_over));
  struct access access;
  while (script + sizeof access <= end) {
    memcpy(&access, script, sizeof access);
    script += sizeof access;
    const uint64_t address =
        pages[access.page % (sizeof pages / sizeof *pages)] + access.offset % 4096;
    if (access.does % 3 == 2) {
      static uint64_t descriptor[256];
      memcpy(descriptor, script, access.offset % sizeof descriptor);
      script += access.offset % sizeof descriptor;
      tvp_push(access.queue, descriptor);
    } else {
      access.width % 4 == 0   ? TOUCH(uint64_t)
      : access.width % 4 == 1 ? TOUCH(uint32_t)
      : access.width % 4 == 2 ? TOUCH(uint16_t)
                              : TOUCH(uint8_t);
    }
  }
  return 0;
}
