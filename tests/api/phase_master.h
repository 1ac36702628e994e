#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "tests/protocol/phase_checker.h"

namespace tensorvp {

// Sends requests as fast as END_REQ allows, and checks each phase against the base protocol.
class PhaseMaster : public sc_core::sc_module, private tlm::tlm_mm_interface {
 public:
  // The three ways in which an initiator may end a response.
  enum class Ending : std::uint8_t { kCompleted, kUpdated, kLaterCall };
  using Bytes = std::vector<unsigned char>;

  tlm_utils::simple_initiator_socket<PhaseMaster> socket{"socket"};
  Ending ending = Ending::kCompleted;
  sc_core::sc_time response_time;  // from BEGIN_RESP to END_RESP
  std::size_t most_in_flight = 0;

  explicit PhaseMaster(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_nb_transport_bw(this, &PhaseMaster::on_phase);
    sc_core::sc_spawn([this] {
      for (;;) {
        wait(response_is_over_);
        checker_.complete(*responding_, sc_core::sc_time_stamp());
        send(*responding_, tlm::END_RESP);
        end(*responding_);
      }
    });
  }

  // Returns after END_REQ. The data of a read is there after drain().
  const Bytes& request(tlm::tlm_command command, std::uint64_t address, Bytes data) {
    Bytes& kept = data_.emplace_back(std::move(data));
    tvp::Payload& payload = payloads_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this));
    tvp::prepare(payload, command, address, kept.data(), kept.size());
    payload.acquire();
    checker_.see(payload, tlm::BEGIN_REQ, true, sc_core::sc_time_stamp());
    requesting_ = &payload;
    EXPECT_EQ(send(payload, tlm::BEGIN_REQ), tlm::TLM_ACCEPTED);
    while (requesting_ != nullptr) wait(changed_);
    return kept;
  }
  const Bytes& read(std::uint64_t address, std::size_t bytes) {
    return request(tlm::TLM_READ_COMMAND, address, Bytes(bytes));
  }
  template <class T>
  void write(std::uint64_t address, const T& value) {
    const auto* first = reinterpret_cast<const unsigned char*>(&value);
    request(tlm::TLM_WRITE_COMMAND, address, {first, first + sizeof value});
  }

  // Until the target has let go of every payload.
  void drain() {
    while (freed_ < payloads_.size()) wait(changed_);
    EXPECT_TRUE(checker_.broken().empty());
    EXPECT_EQ(checker_.completed(), payloads_.size());
  }

  // Of reads, one after the other in memory.
  double gigabytes_a_second(std::uint64_t address, std::size_t count, std::size_t bytes) {
    const sc_core::sc_time start = sc_core::sc_time_stamp();
    for (std::size_t i = 0; i < count; ++i) read(address + i * bytes, bytes);
    drain();
    return static_cast<double>(count * bytes) / (sc_core::sc_time_stamp() - start).to_seconds() /
           1e9;
  }

 private:
  tlm::tlm_sync_enum send(tvp::Payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay;
    return socket->nb_transport_fw(payload, phase, delay);
  }

  tlm::tlm_sync_enum on_phase(tvp::Payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
    checker_.see(payload, phase, false, sc_core::sc_time_stamp() + delay);
    if (requesting_ == &payload) {
      requesting_ = nullptr;
      most_in_flight = std::max(most_in_flight, ++in_flight_);
      changed_.notify(delay);
    }
    if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    EXPECT_TRUE(payload.is_response_ok()) << payload.get_response_string();
    if (ending == Ending::kLaterCall) {
      responding_ = &payload;
      response_is_over_.notify(delay + response_time);
      return tlm::TLM_ACCEPTED;
    }
    delay += response_time;
    checker_.complete(payload, sc_core::sc_time_stamp() + delay);
    end(payload);
    if (ending == Ending::kCompleted) return tlm::TLM_COMPLETED;
    phase = tlm::END_RESP;
    return tlm::TLM_UPDATED;
  }

  void end(tvp::Payload& payload) {
    --in_flight_;
    payload.release();
  }

  void free(tvp::Payload* /*payload*/) override {
    ++freed_;
    changed_.notify(sc_core::SC_ZERO_TIME);
  }

  tvp::PhaseChecker checker_;
  std::deque<Bytes> data_;
  std::deque<tvp::Payload> payloads_;
  tvp::Payload* requesting_ = nullptr;
  tvp::Payload* responding_ = nullptr;
  std::size_t in_flight_ = 0, freed_ = 0;
  sc_core::sc_event changed_, response_is_over_;
};

}  // namespace tensorvp
