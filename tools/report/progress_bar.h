#pragma once

#include <unistd.h>

#include <string>

#include "support/stopwatch.h"

namespace tvp {

// One line on standard error, if that is a terminal. It is gone when the bar is.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  bool is_shown() const { return is_shown_; }
  void update(double share, const std::string& label);

 private:
  bool is_shown_ = isatty(STDERR_FILENO) != 0;
  Stopwatch watch_;
  double drawn_at_ = 0;
};

}  // namespace tvp
