#include "models/tpu/board/uart.h"

#include <utility>

#include "models/isa/board_registers.h"

namespace tvp {
namespace {

constexpr std::uint64_t kOnData = 1, kOnEmpty = 2;                                       // in IER
constexpr std::uint64_t kNoCause = 1, kEmptyCause = 2, kDataCause = 4, kFifosOn = 0xC0;  // in IIR
constexpr std::uint64_t kTransmitterEmpty = 0x60;                                        // in LSR
constexpr std::uint64_t kModemReady = 0xB0;                                              // in MSR

}  // namespace

Uart::Uart(std::function<void(char)> send, std::function<void(bool)> set_interrupt)
    : send_(std::move(send)),
      set_interrupt_(std::move(set_interrupt)),
      registers_("uart", entries()) {}

bool Uart::shows_divisor() const { return (state_.lcr & 0x80) != 0; }
bool Uart::loops_back() const { return (state_.mcr & 0x10) != 0; }

RegisterFile::Entries Uart::entries() {
  RegisterFile::Entry data = RegisterFile::watched(
      isa::kUartData,
      [this](std::uint64_t) {
        return shows_divisor() ? state_.divisor_low
               : has_data()    ? static_cast<std::uint8_t>(received_[taken_])
                               : 0;
      },
      [this](std::uint64_t, std::uint64_t value) {
        if (!shows_divisor()) return transmit(static_cast<char>(value));
        state_.divisor_low = value;
      });
  data.after_read = [this](std::uint64_t) {
    if (!shows_divisor() && has_data()) ++taken_;
    update();
  };
  RegisterFile::Entry identity = RegisterFile::watched(
      isa::kUartIir, [this](std::uint64_t) { return cause() | (state_.has_fifos ? kFifosOn : 0); },
      [this](std::uint64_t, std::uint64_t control) { state_.has_fifos = (control & 1) != 0; });
  identity.after_read = [this](std::uint64_t) {
    if (cause() == kEmptyCause) state_.has_emptied = false;
    update();
  };
  const auto enable = [this](std::uint64_t, std::uint64_t value) {
    if (!shows_divisor() && (value & ~state_.ier & kOnEmpty) != 0) state_.has_emptied = true;
    shows_divisor() ? state_.divisor_high = value : state_.ier = value & 0x0F;
    update();
  };
  // Looped back, DTR, RTS, OUT1 and OUT2 show as DSR, CTS, RI and DCD.
  const auto modem = [this](std::uint64_t) {
    return loops_back() ? (state_.mcr & 0x0C) << 4 | (state_.mcr & 2) << 3 | (state_.mcr & 1) << 5
                        : kModemReady;
  };
  return {
      data,
      identity,
      RegisterFile::watched(
          isa::kUartIer,
          [this](std::uint64_t) { return shows_divisor() ? state_.divisor_high : state_.ier; },
          enable),
      RegisterFile::storing(isa::kUartLcr, state_.lcr),
      RegisterFile::storing(isa::kUartMcr, state_.mcr),
      {isa::kUartLsr, [this](std::uint64_t) { return kTransmitterEmpty | (has_data() ? 1 : 0); },
       nullptr, true},
      {isa::kUartMsr, modem, nullptr, true},
      RegisterFile::storing(isa::kUartScratch, state_.scratch)};
}

std::uint64_t Uart::cause() const {
  if ((state_.ier & kOnData) != 0 && has_data()) return kDataCause;
  return (state_.ier & kOnEmpty) != 0 && state_.has_emptied ? kEmptyCause : kNoCause;
}

void Uart::update() { set_interrupt_(cause() != kNoCause); }

void Uart::transmit(char letter) {
  state_.has_emptied = true;
  loops_back() ? receive({&letter, 1}) : send_(letter);
  update();
}

void Uart::receive(std::string_view text) {
  if (!has_data()) received_.erase(0, std::exchange(taken_, 0));
  received_ += text;
  update();
}

void Uart::reset() {
  state_ = {};
  update();
}

}  // namespace tvp
