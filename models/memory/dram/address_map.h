#pragma once

#include <array>
#include <vector>

#include "models/memory/dram/hbm_config.h"

namespace tvp {

// Where a burst lies.
struct DramLocation {
  std::uint32_t channel = 0;  // over all stacks
  std::uint32_t pseudo = 0;
  std::uint32_t bank = 0;    // by stack ID, then group, then bank
  std::uint32_t column = 0;  // among the page's bursts of data
  std::uint64_t row = 0;

  bool operator==(const DramLocation&) const = default;
};

// An address is a number in mixed radix, with its digits in the order of hbm.address_map.
class DramAddressMap {
 public:
  // Throws InputError for a map that does not reach every burst once.
  explicit DramAddressMap(const HbmConfig& config);

  DramLocation locate(std::uint64_t address) const;
  std::uint64_t address_of(const DramLocation& location) const;
  // Aligned blocks of this size lie in consecutive columns of one row.
  std::uint64_t run_bytes() const { return run_bytes_; }
  // "stack 0, channel 3, pseudo-channel 1, bank group 2, bank 0, row 17, column 4".
  std::string describe(std::uint64_t address) const;

 private:
  enum Field : std::uint8_t {
    kRow,
    kSid,
    kGroup,
    kBank,
    kStack,
    kChannel,
    kPseudo,
    kColumn,
    kFields
  };

  struct Bits {
    int lowest = 0;
    std::uint64_t mask = 0;
  };

  std::vector<Field> parse(const std::string& text) const;

  std::array<std::uint64_t, kFields> counts_;
  std::vector<Field> order_;  // lowest first, without those that have one value
  // The first fields of that order are bits of a burst's number, if their radixes are powers of
  // two.
  std::array<Bits, kFields> bits_;
  std::size_t bit_fields_ = 0;
  int bits_used_ = 0;
  std::uint64_t burst_;
  std::uint64_t banks_;
  std::uint64_t pseudo_channels_;
  std::uint64_t run_bytes_;
  bool hashes_;
};

}  // namespace tvp
