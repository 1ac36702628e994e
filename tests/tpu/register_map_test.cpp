// The map that the SDK and the manual are made from, against the chip itself.

#include "models/isa/register_map.h"

#include <gtest/gtest.h>

#include <set>

#include "models/isa/layouts.h"
#include "models/tpu/chip/chip.h"
#include "platforms/platform.h"
#include "tests/run_thread.h"

namespace tvp {
namespace {

class RegisterMap : public testing::Test {
 protected:
  struct Host : sc_core::sc_module {
    explicit Host(const sc_core::sc_module_name& name) : sc_module(name) {}
    tlm_utils::simple_initiator_socket<Host, kBusWidth> socket{"socket"};
  };

  RegisterMap() {
    host_.socket.bind(chip_.host_socket());
    chip_.interrupt()(interrupt_);
    for (isa::RegisterBlock& block : blocks) block.base = isa::in_core(1, block.base);
    blocks.push_back(isa::host_block());
  }

  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, unsigned bytes) {
    std::array<std::uint64_t, 2> zeros{};
    Payload payload;
    prepare(payload, command, address, zeros.data(), bytes);
    sc_core::sc_time delay;
    host_.socket->b_transport(payload, delay);
    return payload.get_response_status();
  }

  std::vector<isa::RegisterBlock> blocks = isa::core_blocks();

 private:
  const ChipConfig config_ = load_platform("tpu-v4").chip;
  const Clock clock_{config_.clock};
  Chip chip_{"chip", config_, clock_, false};
  Host host_{"host"};
  sc_core::sc_signal<bool> interrupt_;
};

TEST_F(RegisterMap, EachRegisterHasTheWidthAndTheAccessThatTheMapGives) {
  run_thread([&] {
    for (const isa::RegisterBlock& block : blocks) {
      for (const isa::Register* where : block.registers) {
        const std::uint64_t last = block.base + where->offset + (where->count - 1) * where->stride;
        const auto takes = [&](tlm::tlm_command command, unsigned bytes) {
          const tlm::tlm_response_status status = access(command, last, bytes);
          return status == tlm::TLM_OK_RESPONSE ||
                 status == tlm::TLM_GENERIC_ERROR_RESPONSE;  // it may refuse the value
        };
        EXPECT_EQ(takes(tlm::TLM_READ_COMMAND, where->bytes), where->is_readable()) << where->name;
        EXPECT_EQ(takes(tlm::TLM_WRITE_COMMAND, where->bytes), where->is_writable()) << where->name;
        EXPECT_FALSE(takes(tlm::TLM_READ_COMMAND, where->bytes == 1 ? 16 : 2)) << where->name;
      }
    }
  });
}

TEST_F(RegisterMap, TheChipHasNoRegisterThatTheMapLacks) {
  run_thread([&] {
    for (const isa::RegisterBlock& block : blocks) {
      std::set<std::uint64_t> listed;
      for (const isa::Register* where : block.registers) {
        for (std::uint64_t i = 0; i < where->count; ++i)
          EXPECT_TRUE(listed.insert(where->offset + i * where->stride).second) << where->name;
      }
      const std::uint64_t end = block.base == isa::in_core(1, isa::kIssuePort)
                                    ? isa::kStageOffset
                                    : isa::kRegisterPageSize;
      for (std::uint64_t offset = 0; offset < end; ++offset)
        EXPECT_EQ(access(tlm::TLM_READ_COMMAND, block.base + offset, 1) !=
                      tlm::TLM_ADDRESS_ERROR_RESPONSE,
                  listed.contains(offset))
            << block.title << offset;
    }
  });
}

TEST(Layouts, TheFieldsCoverEachDescriptorExactly) {
  for (const isa::Layout* layout : isa::layouts()) {
    std::size_t next = 0;
    for (const isa::Field& field : layout->fields) {
      EXPECT_EQ(field.offset, next) << layout->name << '.' << field.name;
      next = field.offset + field.bytes * std::max<std::size_t>(field.count, 1);
    }
    EXPECT_EQ(next, layout->bytes) << layout->name;
  }
}

}  // namespace
}  // namespace tvp
