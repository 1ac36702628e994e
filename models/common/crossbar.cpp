#include "models/common/crossbar.h"

#include <algorithm>
#include <functional>

#include "support/callback.h"

namespace tvp {

Crossbar::Crossbar(const sc_core::sc_module_name& name, const Clock& clock)
    : sc_module(name),
      alarm_(clock, callback<&Crossbar::return_responses>(this)),
      input_("input", clock, callback<&Crossbar::route>(this)),
      output_("output", clock, callback<&Crossbar::on_response>(this)) {}

void Crossbar::map(std::uint64_t base, std::uint64_t size, BulkTargetSocket& target) {
  decoder_.add(base, size);
  output_.bind(target);
}

bool Crossbar::route(const BulkTarget::Request& request, Cycles now) {
  Payload& payload = *request.payload;
  routed_.push_back({request});
  if (const AddressDecoder::Window* window = decoder_.find(payload.get_address())) {
    payload.set_address(payload.get_address() - window->base);
    output_.send(window->port, payload);
  } else {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    on_response(payload, now);
  }
  return true;
}

void Crossbar::on_response(Payload& payload, Cycles cycle) {
  std::ranges::find(routed_, &payload, [](const Routed& routed) {
    return routed.request.payload;
  })->answered = cycle;
  alarm_.at(cycle);
}

void Crossbar::return_responses(Cycles now) {
  erase_where(routed_, [&](const Routed& routed) {
    if (routed.answered <= now) input_.respond(routed.request);
    return routed.answered <= now;
  });
}

}  // namespace tvp
