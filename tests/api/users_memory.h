#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>
#include <vector>

#include "models/common/base_protocol.h"

namespace tensorvp {

// A memory in each of the styles in which users write one.
class UsersMemory : public sc_core::sc_module {
 public:
  enum class Style : std::uint8_t { kAnnotates, kWaitsUnderALock, kPhases };

  tlm_utils::simple_target_socket<UsersMemory> socket{"socket"};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(1 << 21);
  std::set<const tvp::Payload*> inside;
  std::size_t most_inside = 0;
  std::vector<std::pair<std::uint64_t, unsigned>> requests;  // addresses and lengths
  bool refuses = false;

  UsersMemory(const sc_core::sc_module_name& name, Style style, const sc_core::sc_time& latency)
      : sc_module(name), style_(style), latency_(latency) {
    if (style != Style::kPhases) {
      socket.register_b_transport(this, &UsersMemory::transport);
      return;
    }
    socket.register_nb_transport_fw(this, &UsersMemory::begin);
    sc_core::sc_spawn([this] {
      for (;; wait(due_.get_event())) {
        while (tvp::Payload* payload = due_.get_next_transaction()) respond(*payload);
      }
    });
  }

 private:
  void enter(const tvp::Payload& payload) {
    EXPECT_TRUE(inside.insert(&payload).second) << "a payload is sent while it is in flight";
    most_inside = std::max(most_inside, inside.size());
    requests.emplace_back(payload.get_address(), payload.get_data_length());
  }

  void leave(tvp::Payload& payload) {
    unsigned char* place = &bytes.at(payload.get_address());
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), place, payload.get_data_length());
    if (payload.is_write()) std::memcpy(place, payload.get_data_ptr(), payload.get_data_length());
    payload.set_response_status(refuses ? tlm::TLM_GENERIC_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    inside.erase(&payload);
  }

  void transport(tvp::Payload& payload, sc_core::sc_time& delay) {
    enter(payload);
    delay += latency_;
    if (style_ == Style::kWaitsUnderALock) {
      lock_.lock();
      wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
      lock_.unlock();
    }
    leave(payload);
  }

  tlm::tlm_sync_enum begin(tvp::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    enter(payload);
    due_.notify(payload, delay + latency_);
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void respond(tvp::Payload& payload) {
    leave(payload);
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    EXPECT_EQ(socket->nb_transport_bw(payload, phase, delay), tlm::TLM_COMPLETED);
  }

  Style style_;
  sc_core::sc_time latency_;
  sc_core::sc_mutex lock_;
  tlm_utils::peq_with_get<tvp::Payload> due_{"due"};
};

}  // namespace tensorvp
