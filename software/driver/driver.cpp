#include "software/driver/driver.h"

#include <algorithm>

#include "models/isa/address_map.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// A payload's length has 32 bits.
constexpr std::size_t kLongestTransfer = std::size_t{1} << 30;

}  // namespace

void Driver::debug_transport(Payload& payload) {
  const std::uint64_t address = payload.get_address();
  require(socket->transport_dbg(payload) == payload.get_data_length(),
          "{} bytes at address {:#x} lie outside the chip's memories", payload.get_data_length(),
          address);
}

void Driver::write(std::uint64_t address, const SharedBytes& bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += kLongestTransfer) {
    Payload payload;
    auto* immutable = new ImmutableData;  // the payload deletes it
    payload.set_extension(immutable);
    immutable->bytes = bytes.slice(done, std::min(kLongestTransfer, bytes.size() - done));
    prepare(payload, tlm::TLM_WRITE_COMMAND, address + done, immutable->bytes.data(),
            immutable->bytes.size());
    debug_transport(payload);
  }
}

void Driver::load(const Program& program, std::uint64_t cores) {
  for (std::uint64_t core = 0; core < cores; ++core)
    write(isa::in_core(core, isa::kProgramRam), program.ram);
  for (const Segment& segment : program.hbm) write(segment.address, segment.bytes);
}

void Driver::generate(std::uint64_t address, const GeneratedBytes& contents) {
  Payload payload;
  auto* generated = new GeneratedData;  // the payload deletes it
  payload.set_extension(generated);
  generated->contents = contents;
  prepare(payload, tlm::TLM_WRITE_COMMAND, address, nullptr, 0);
  debug_transport(payload);
  require(generated->is_taken, "{} bytes at address {:#x} lie outside the chip's memories",
          contents.size, address);
}

void Driver::read(std::uint64_t address, std::span<std::byte> bytes) {
  Payload payload;
  payload.set_extension(new HostRead);
  for (std::size_t done = 0; done < bytes.size(); done += kLongestTransfer) {
    prepare(payload, tlm::TLM_READ_COMMAND, address + done, bytes.data() + done,
            std::min(kLongestTransfer, bytes.size() - done));
    debug_transport(payload);
  }
}

void Driver::launch(std::uint64_t entry) {
  Payload payload;
  prepare(payload, tlm::TLM_WRITE_COMMAND, isa::kHostRegisters + isa::kLaunch.offset, &entry,
          sizeof entry);
  sc_core::sc_time delay;
  socket->b_transport(payload, delay);
  if (!payload.is_response_ok()) throw std::logic_error("the chip refused to launch");
  wait(delay);
}

std::uint64_t Driver::peek(const isa::Register& host_register) {
  std::uint64_t value = 0;
  Payload payload;
  prepare(payload, tlm::TLM_READ_COMMAND, isa::kHostRegisters + host_register.offset, &value,
          sizeof value);
  debug_transport(payload);
  return value;
}

isa::ChipStatus Driver::status() { return static_cast<isa::ChipStatus>(peek(isa::kStatus)); }

std::uint64_t Driver::run_cycles() { return peek(isa::kRunCycles); }

}  // namespace tvp
