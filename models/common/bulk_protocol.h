#pragma once

#include <memory>
#include <vector>

#include "models/common/access_pattern.h"
#include "models/common/base_protocol.h"

namespace tvp {

// The protocol of the data paths: the base protocol's four phases and rules, over nb_transport
// alone, with a PatternExtension on every payload. That cannot be ignored, hence a traits type
// of its own. A null data pointer asks for the timing only.
struct BulkProtocol {
  using tlm_payload_type = Payload;
  using tlm_phase_type = tlm::tlm_phase;
};
using BulkTargetSocket =
    tlm::tlm_base_target_socket_b<kBusWidth, tlm::tlm_fw_transport_if<BulkProtocol>,
                                  tlm::tlm_bw_transport_if<BulkProtocol>>;

struct PatternExtension : tlm::tlm_extension<PatternExtension> {
  AccessPattern pattern;

  tlm_extension_base* clone() const override { return new PatternExtension(*this); }
  void copy_from(const tlm_extension_base& other) override {
    pattern = static_cast<const PatternExtension&>(other).pattern;
  }
};

inline AccessPattern& pattern_of(const Payload& payload) {
  return payload.get_extension<PatternExtension>()->pattern;
}

// The memory manager of bulk payloads. Each keeps its extension for life.
class PayloadPool : public tlm::tlm_mm_interface {
 public:
  // Ready to send, and holding one reference.
  Payload& take(tlm::tlm_command command, std::uint64_t address, AccessPattern pattern,
                std::byte* data) {
    if (idle_.empty()) {
      idle_.push_back(all_.emplace_back(std::make_unique<Payload>(this)).get());
      idle_.back()->set_extension(new PatternExtension);
    }
    Payload& payload = *idle_.back();
    idle_.pop_back();
    prepare(payload, command, address, data, pattern.bytes());
    pattern_of(payload) = std::move(pattern);
    payload.acquire();
    return payload;
  }

  void free(Payload* payload) override {
    payload->reset();
    idle_.push_back(payload);
  }

  std::size_t in_use() const { return all_.size() - idle_.size(); }

 private:
  std::vector<std::unique_ptr<Payload>> all_;
  std::vector<Payload*> idle_;
};

}  // namespace tvp
