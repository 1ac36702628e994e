#pragma once

#include <cstdint>

namespace tvp {

struct HbmConfig {
  std::uint64_t stacks = 0;
  std::uint64_t stack_size = 0;
  std::uint64_t stack_bandwidth = 0;  // bytes a second, at the pins
  std::uint64_t stack_channels = 0;   // pseudo-channels
  std::uint64_t burst = 0;            // bytes
  std::uint64_t page = 0;             // bytes in a row of a bank
  std::uint64_t queue = 0;            // transactions that the controller holds
  double latency = 0;                 // seconds
  double activate_interval = 0;       // seconds between row activations in a channel: tFAW / 4
  double efficiency = 0;              // share of time left by refresh and bus turnarounds

  std::uint64_t size() const { return stacks * stack_size; }
  std::uint64_t bandwidth() const { return stacks * stack_bandwidth; }
  std::uint64_t channels() const { return stacks * stack_channels; }

  // Consecutive pages go to consecutive channels. Each round starts at a channel hashed from its
  // number, so that power-of-two strides spread too.
  std::uint64_t channel_of_page(std::uint64_t page_number) const {
    const std::uint64_t round = page_number / channels();
    return (page_number + ((round * 0x9E3779B97F4A7C15) >> 40)) % channels();
  }
};

}  // namespace tvp
