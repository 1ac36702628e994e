// Adds a device to the chip. checksum.c drives it from the scalar core.
//
//   ./own_device checksum.elf

#include <tensorvp/tensorvp.h>

#include <cstring>
#include <iostream>

namespace {

// Computes CRC-32, at 8 ns a byte, and interrupts once it is idle. It has three 32-bit registers.
class CrcUnit : public sc_core::sc_module {
 public:
  enum Register : std::uint8_t { kData = 0, kFinish = 4, kResult = 8 };

  tlm_utils::simple_target_socket<CrcUnit> socket{"socket"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  explicit CrcUnit(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &CrcUnit::access);
    sc_core::sc_spawn([this] {
      for (;;) {
        wait(finished_);
        interrupt.write(true);
        wait(collected_);
        interrupt.write(false);
      }
    });
  }

 private:
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const std::uint64_t offset = payload.get_address();
    const bool is_legal =
        payload.get_data_length() == 4 &&
        (payload.is_read() ? offset == kResult : offset == kData || offset == kFinish);
    payload.set_response_status(is_legal ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (!is_legal) return;
    // The core runs ahead of SystemC by `delay`.
    const sc_core::sc_time now = sc_core::sc_time_stamp() + delay;
    idle_at_ = std::max(idle_at_, now);
    if (offset == kData) {
      crc_ ^= payload.get_data_ptr()[0];
      for (int bit = 0; bit < 8; ++bit) crc_ = crc_ >> 1 ^ ((crc_ & 1) != 0 ? 0xEDB88320 : 0);
      idle_at_ += sc_core::sc_time(8, sc_core::SC_NS);
    } else if (offset == kFinish) {
      finished_.notify(idle_at_ - sc_core::sc_time_stamp());
    } else {
      const std::uint32_t result = ~crc_;
      std::memcpy(payload.get_data_ptr(), &result, sizeof result);
      crc_ = ~0U;
      collected_.notify(delay);
    }
  }

  std::uint32_t crc_ = ~0U;
  sc_core::sc_time idle_at_;
  sc_core::sc_event finished_, collected_;
};

}  // namespace

int sc_main(int argc, char** argv) {
  const tensorvp::Program firmware(argc > 1 ? argv[1] : "checksum.elf");
  tensorvp::Chip<> chip("chip");
  tensorvp::Driver<> driver("driver");
  CrcUnit crc("crc");
  sc_core::sc_signal<bool> to_host("to_host"), to_chip("to_chip");
  driver.bus.bind(chip.host);
  chip.dma.bind(driver.memory);
  chip.interrupt(to_host);
  driver.interrupt(to_host);

  crc.interrupt(to_chip);
  chip.attach(0x2000'0000, 0x1000, crc.socket);
  chip.attach_interrupt(1, to_chip);
  chip.debug(firmware);

  int status = 1;
  sc_core::sc_spawn([&] {
    const std::string text = "123456789";
    driver.open();
    driver.load(firmware);
    const std::uint64_t buffer = driver.allocate(text.size());
    driver.copy_to_chip(buffer, text.data(), text.size());
    driver.launch({buffer, text.size()});
    status = driver.wait() == tensorvp::Outcome::kDone ? 0 : 1;
    std::cerr << driver.fault();
  });
  sc_core::sc_start();
  return status;
}
