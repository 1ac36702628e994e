#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "models/common/register_file.h"

namespace tvp {

// A target socket with nothing but registers behind it.
class RegisterTarget : public tlm_utils::simple_target_socket<RegisterTarget, kBusWidth> {
 public:
  RegisterTarget(const char* name, std::vector<RegisterFile::Entry> entries)
      : simple_target_socket(name), file_(std::move(entries)) {
    register_b_transport(this, &RegisterTarget::access);
    register_transport_dbg(this, &RegisterTarget::peek);
  }

 private:
  void access(Payload& payload, sc_core::sc_time& delay) { file_.b_transport(payload, delay); }
  unsigned peek(Payload& payload) { return file_.transport_dbg(payload); }

  RegisterFile file_;
};

}  // namespace tvp
