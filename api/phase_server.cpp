#include <tensorvp/bridge.h>

#include <algorithm>
#include <deque>
#include <map>

#include "models/common/access_order.h"
#include "models/common/base_protocol.h"
#include "models/common/thread_pool.h"

namespace tensorvp::detail {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using sc_core::SC_ZERO_TIME;
using tvp::Payload;

namespace {

// An ignorable extension: the socket at which a non-blocking request entered an interconnect. The
// request leaves as one of many blocking calls that overlap, and only its target knows which of
// those go to registers, and must wait for each other.
struct Origin : tlm::tlm_extension<Origin> {
  explicit Origin(const void* entry) : socket(entry) {}
  tlm_extension_base* clone() const override { return new Origin(socket); }
  void copy_from(const tlm_extension_base& other) override {
    socket = static_cast<const Origin&>(other).socket;
  }

  const void* socket;
};

}  // namespace

struct PhaseServer::State {
  struct Request {
    Payload* payload;
    sc_time arrival;
  };

  State(const Overlap& limits, Serve server, SendBack sender)
      : overlap(limits), serve(std::move(server)), send_back(std::move(sender)) {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.dont_initialize();
    options.set_sensitivity(&wake);
    sc_core::sc_spawn(
        [this] {
          send_response();
          accept_request();
        },
        "phases", &options);
  }

  // If that time is still to come, the method runs again then.
  bool has_come(const sc_time& time) {
    if (time > sc_time_stamp()) wake.notify(time - sc_time_stamp());
    return time <= sc_time_stamp();
  }

  // One at a time, so that the blocking calls begin in the order of the requests.
  void accept_request() {
    if (requests.empty() || is_accepting || in_flight >= overlap.depth ||
        !has_come(requests.front().arrival))
      return;
    is_accepting = true;
    ++in_flight;
    threads.run([this, payload = requests.front().payload] { execute(*payload); });
    requests.pop_front();
  }

  tvp::AccessOrder::Access access_of(const Payload& payload) const {
    const std::uint64_t address = payload.get_address();
    if (overlap.is_memory != nullptr && !overlap.is_memory(address))
      return tvp::AccessOrder::kBarrier;
    return {address, std::min(payload.get_data_length(), payload.get_streaming_width()),
            overlap.is_memory != nullptr && payload.is_write()};
  }

  void execute(Payload& payload) {
    tvp::AccessOrder::Turn turn(order, access_of(payload));
    turn.wait();
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_time delay;
    // An initiator may end the transaction here, and then it wants no response.
    const bool wants_response = send_back(payload, phase, delay) != tlm::TLM_COMPLETED;
    is_accepting = false;
    wake.notify(SC_ZERO_TIME);
    delay = SC_ZERO_TIME;
    const bool names_origin =
        overlap.is_memory == nullptr && payload.get_extension<Origin>() == nullptr;
    if (names_origin) payload.set_extension(new Origin(this));
    serve(payload, delay);
    if (names_origin) delete payload.set_extension<Origin>(nullptr);
    if (wants_response) {
      responses.emplace(sc_time_stamp() + delay, &payload);
    } else {
      release(payload);
    }
    wake.notify(SC_ZERO_TIME);
  }

  void send_response() {
    if (responses.empty() || responding != nullptr ||
        !has_come(std::max(responses.begin()->first, may_respond_at)))
      return;
    responding = responses.extract(responses.begin()).mapped();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_time delay;
    if (send_back(*responding, phase, delay) != tlm::TLM_ACCEPTED) end_response(delay);
  }

  void end_response(const sc_time& delay) {
    if (responding == nullptr) return;
    may_respond_at = sc_time_stamp() + delay;
    release(*std::exchange(responding, nullptr));
    wake.notify(SC_ZERO_TIME);
  }

  void release(Payload& payload) {
    --in_flight;
    if (payload.has_mm()) payload.release();
  }

  Overlap overlap;
  Serve serve;
  SendBack send_back;
  std::deque<Request> requests;  // one at most, from an initiator that waits for END_REQ
  bool is_accepting = false;
  std::size_t in_flight = 0;
  tvp::AccessOrder order;
  std::map<const void*, tvp::AccessOrder> orders_by_origin;
  tvp::ThreadPool threads;
  std::multimap<sc_time, Payload*> responses;  // by the time at which each is ready
  Payload* responding = nullptr;
  sc_time may_respond_at;
  sc_core::sc_event wake;
};

PhaseServer::PhaseServer(const Overlap& overlap, Serve serve, SendBack send_back)
    : state_(std::make_unique<State>(overlap, std::move(serve), std::move(send_back))) {}

PhaseServer::~PhaseServer() = default;

tlm::tlm_sync_enum PhaseServer::receive(Payload& payload, const tlm::tlm_phase& phase,
                                        const sc_time& delay) {
  if (phase == tlm::END_RESP) {
    state_->end_response(delay);
    return tlm::TLM_COMPLETED;
  }
  if (phase == tlm::BEGIN_REQ) {
    if (payload.has_mm()) payload.acquire();
    state_->requests.push_back({&payload, sc_time_stamp() + delay});
    state_->wake.notify(delay);
  }
  return tlm::TLM_ACCEPTED;  // also for a phase of the user's own, which may be ignored
}

void PhaseServer::serve_blocking(Payload& payload, sc_time& delay) {
  const Origin* origin = payload.get_extension<Origin>();
  if (origin == nullptr) return state_->serve(payload, delay);
  tvp::AccessOrder::Turn turn(state_->orders_by_origin[origin->socket], state_->access_of(payload));
  turn.wait();
  state_->serve(payload, delay);
}

}  // namespace tensorvp::detail
