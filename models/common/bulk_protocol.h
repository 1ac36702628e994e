#pragma once

#include <memory>
#include <tlm>
#include <vector>

#include "models/common/base_protocol.h"
#include "models/common/transfer.h"
#include "support/small_vector.h"

namespace tvp {

// The protocol of the data paths: the base protocol's four phases and rules, over nb_transport
// alone, with a Transfer on every payload in place of its data pointer. That cannot be ignored,
// hence a traits type of its own.
struct BulkProtocol {
  using tlm_payload_type = Payload;
  using tlm_phase_type = tlm::tlm_phase;
};

using BulkTargetSocket =
    tlm::tlm_base_target_socket_b<kBusWidth, tlm::tlm_fw_transport_if<BulkProtocol>,
                                  tlm::tlm_bw_transport_if<BulkProtocol>>;

// The initiator keeps the transfer alive until the response has ended.
struct TransferExtension : tlm::tlm_extension<TransferExtension> {
  Transfer* transfer = nullptr;

  tlm_extension_base* clone() const override { return new TransferExtension(*this); }
  void copy_from(const tlm_extension_base& other) override {
    transfer = static_cast<const TransferExtension&>(other).transfer;
  }
};

inline Transfer* transfer_of(const Payload& payload) {
  const auto* extension = payload.get_extension<TransferExtension>();
  return extension == nullptr ? nullptr : extension->transfer;
}

// The memory manager of bulk payloads. Each keeps its extension for life.
class PayloadPool : public tlm::tlm_mm_interface {
 public:
  // Ready to send, and holding one reference.
  Payload& take(tlm::tlm_command command, Transfer& transfer) {
    if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<Pooled>(*this)).get());
    Pooled& payload = *idle_.back();
    idle_.pop_back();
    prepare(payload, command, transfer.address, nullptr, transfer.pattern.bytes());
    payload.extension.transfer = &transfer;
    payload.acquire();
    return payload;
  }

  void free(Payload* payload) override {
    payload->reset();
    idle_.push_back(static_cast<Pooled*>(payload));
  }

  std::size_t in_use() const { return all_.size() - idle_.size(); }

 private:
  struct Pooled : Payload {
    explicit Pooled(PayloadPool& pool) : Payload(&pool) { set_extension(&extension); }
    ~Pooled() override { clear_extension(&extension); }

    TransferExtension extension;
  };

  std::vector<std::unique_ptr<Pooled>> all_;
  SmallVector<Pooled*, 8> idle_;
};

}  // namespace tvp
