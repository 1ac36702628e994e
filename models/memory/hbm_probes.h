#pragma once

#include <ostream>

namespace tvp {

struct HbmProbes {
  bool checks_protocol = false;
  std::ostream* trace = nullptr;  // gets a line for each burst, as DRAMsim3 reads it
};

}  // namespace tvp
