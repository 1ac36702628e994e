#pragma once

#include "support/input_error.h"

namespace tvp {

// An output cannot or must not be written. It ends a sweep, where other bad input is only a row.
class OutputError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace tvp
