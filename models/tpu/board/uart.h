#pragma once

#include <functional>
#include <string>

#include "models/common/register_target.h"

namespace tvp {

// A 16550 whose line is infinitely fast: the divisor is kept, and changes nothing.
class Uart {
 public:
  Uart(std::function<void(char)> send, std::function<void(bool)> set_interrupt);

  TargetSocket& socket() { return registers_; }
  // The line waits while the receiver is full, so nothing is lost.
  void receive(std::string_view text);
  void reset();

 private:
  struct State {
    std::uint64_t ier = 0, lcr = 0, mcr = 0, scratch = 0, divisor_low = 0, divisor_high = 0;
    bool has_fifos = false;
    bool has_emptied = false;  // and the program has not been told yet
  };

  RegisterFile::Entries entries();
  bool shows_divisor() const;
  bool loops_back() const;
  bool has_data() const { return taken_ < received_.size(); }
  std::uint64_t cause() const;
  void transmit(char letter);
  void update();

  std::function<void(char)> send_;
  std::function<void(bool)> set_interrupt_;
  State state_;
  std::string received_;
  std::size_t taken_ = 0;
  RegisterTarget registers_;
};

}  // namespace tvp
