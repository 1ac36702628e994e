#include "models/tpu/ecc_registers.h"
#include "support/callback.h"

namespace tvp {

EccRegisters::EccRegisters(const sc_core::sc_module_name& name, ChipContext& chip,
                           std::function<void(bool)> set_interrupt)
    : sc_module(name),
      set_interrupt_(std::move(set_interrupt)),
      registers_("registers", entries(chip.ecc.counts)) {
  chip.ecc.listeners.emplace_back(callback<&EccRegisters::record>(this));
}

std::vector<RegisterFile::Entry> EccRegisters::entries(const EccCounts& counts) {
  const auto showing = [](const isa::Register& where, const std::uint64_t& value) {
    return RegisterFile::Entry{
        .where = where, .read = [&value](std::uint64_t) { return value; }, .is_volatile = true};
  };
  const auto writable = [this](RegisterFile::Entry entry, auto store) {
    entry.write = [this, store](std::uint64_t, std::uint64_t value, sc_core::sc_time& delay) {
      synchronise(delay);
      store(value & (isa::kEccCorrectedBit | isa::kEccUncorrectableBit));
      update();
      return true;
    };
    return entry;
  };
  return {
      writable(showing(isa::kEccStatus, status_), [this](std::uint64_t bits) { status_ &= ~bits; }),
      writable(showing(isa::kEccEnable, enable_), [this](std::uint64_t bits) { enable_ = bits; }),
      showing(isa::kEccAddress, address_),
      showing(isa::kEccSyndrome, syndrome_),
      showing(isa::kEccCorrected, counts.corrected),
      showing(isa::kEccUncorrectable, counts.uncorrectable),
      showing(isa::kEccRetired, counts.retired_pages)};
}

void EccRegisters::record(const EccEvent& event) {
  const std::uint64_t kind = event.is_corrected ? isa::kEccCorrectedBit : isa::kEccUncorrectableBit;
  if (status_ < kind) {
    address_ = event.address;
    syndrome_ = event.syndrome;
  }
  status_ |= kind;
  update();
}

}  // namespace tvp
