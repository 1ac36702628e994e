#pragma once

#include <string>

#include "support/stopwatch.h"

namespace tvp {

// One line on standard error, which must be a terminal. It is gone when the bar is.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(double share, const std::string& label);

 private:
  Stopwatch watch_;
  double drawn_at_ = 0;
};

}  // namespace tvp
