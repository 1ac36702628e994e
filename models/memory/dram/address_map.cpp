#include "models/memory/dram/address_map.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "support/arithmetic.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::array<std::string_view, 8> kFieldNames = {"row",   "sid",     "group",  "bank",
                                                         "stack", "channel", "pseudo", "column"};

// Removes the lowest digit. Divisions are slow, and most radixes are powers of two.
std::uint64_t take_digit(std::uint64_t& number, std::uint64_t radix) {
  const std::uint64_t rest =
      (radix & (radix - 1)) == 0 ? number >> std::countr_zero(radix) : number / radix;
  return std::exchange(number, rest) - rest * radix;
}

// Fibonacci hashing, into [0, range).
std::uint64_t hash_of(std::uint64_t key, std::uint64_t range) {
  return (key * kGoldenRatio >> 32) * range >> 32;
}

std::uint64_t rotated(std::uint64_t value, std::uint64_t by, std::uint64_t range) {
  return value + by < range ? value + by : value + by - range;
}

}  // namespace

DramAddressMap::DramAddressMap(const HbmConfig& config)
    : counts_{config.rows(),          config.stack_ids(),
              config.bank_groups,     config.group_banks,
              config.stacks,          config.stack_channels,
              config.pseudo_channels, config.data_in(config.page) / config.burst},
      order_(parse(config.address_map)),
      burst_(config.burst),
      banks_(config.banks()),
      pseudo_channels_(config.all_pseudo_channels()),
      run_bytes_(!order_.empty() && order_[0] == kColumn ? counts_[kColumn] * burst_ : burst_),
      hashes_(config.address_hash) {
  const std::uint64_t one_row_each = pseudo_channels_ / config.stacks * banks_ * config.page;
  require(config.stack_size % one_row_each == 0 || counts_[kRow] == 1 || order_.back() == kRow,
          "it must start with row, unless hbm.stack_size is a multiple of {}",
          format_bytes(one_row_each));
  for (const Field field : order_) {
    if (!std::has_single_bit(counts_[field])) break;
    bits_[field] = {bits_used_, counts_[field] - 1};
    bits_used_ += std::countr_zero(counts_[field]);
    ++bit_fields_;
  }
}

std::vector<DramAddressMap::Field> DramAddressMap::parse(const std::string& text) const {
  std::vector<Field> order;
  for (const std::string_view word : words_of(text, " :,-")) {
    const auto field =
        static_cast<Field>(std::ranges::find(kFieldNames, word) - kFieldNames.begin());
    require(field != kFields, "'{}' is none of {}", word, fmt::join(kFieldNames, ", "));
    require(std::ranges::count(order, field) == 0, "it names {} twice", word);
    order.insert(order.begin(), field);
  }
  for (std::size_t field = 0; field < kFields; ++field) {
    require(counts_[field] == 1 || std::ranges::count(order, field) > 0,
            "it lacks {}, which has {} values here", kFieldNames[field], counts_[field]);
  }
  std::erase_if(order, [&](Field field) { return counts_[field] == 1; });
  return order;
}

DramLocation DramAddressMap::locate(std::uint64_t address) const {
  take_digit(address, burst_);
  std::array<std::uint64_t, kFields> digits;
#pragma GCC unroll 8
  for (std::size_t field = 0; field < kFields; ++field)
    digits[field] = address >> bits_[field].lowest & bits_[field].mask;
  address >>= bits_used_;
  for (const Field field : std::span(order_).subspan(bit_fields_))
    digits[field] = take_digit(address, counts_[field]);
  const std::uint64_t row = digits[kRow];
  std::uint64_t bank =
      (digits[kSid] * counts_[kGroup] + digits[kGroup]) * counts_[kBank] + digits[kBank];
  std::uint64_t channel =
      (digits[kStack] * counts_[kChannel] + digits[kChannel]) * counts_[kPseudo] + digits[kPseudo];
  if (hashes_) {
    channel = rotated(channel, hash_of(row * banks_ + bank, pseudo_channels_), pseudo_channels_);
    bank = rotated(bank, hash_of(row, banks_), banks_);
  }
  const auto pseudo = static_cast<std::uint32_t>(take_digit(channel, counts_[kPseudo]));
  return {static_cast<std::uint32_t>(channel), pseudo, static_cast<std::uint32_t>(bank),
          static_cast<std::uint32_t>(digits[kColumn]), row};
}

std::uint64_t DramAddressMap::address_of(const DramLocation& location) const {
  std::uint64_t bank = location.bank;
  std::uint64_t channel = location.channel * counts_[kPseudo] + location.pseudo;
  if (hashes_) {
    bank = rotated(bank, banks_ - hash_of(location.row, banks_), banks_);
    channel =
        rotated(channel, pseudo_channels_ - hash_of(location.row * banks_ + bank, pseudo_channels_),
                pseudo_channels_);
  }
  std::array<std::uint64_t, kFields> digits{location.row};
  for (const Field field : {kBank, kGroup, kSid}) digits[field] = take_digit(bank, counts_[field]);
  for (const Field field : {kPseudo, kChannel, kStack})
    digits[field] = take_digit(channel, counts_[field]);
  digits[kColumn] = location.column;
  std::uint64_t address = 0;
  for (auto field = order_.rbegin(); field != order_.rend(); ++field)
    address = address * counts_[*field] + digits[*field];
  return address * burst_;
}

std::string DramAddressMap::describe(std::uint64_t address) const {
  const auto [channel, pseudo, bank, column, row] = locate(address);
  return fmt::format("stack {}, channel {}, {}bank group {}, bank {}, row {}, column {}",
                     channel / counts_[kChannel], channel % counts_[kChannel],
                     counts_[kPseudo] > 1 ? fmt::format("pseudo-channel {}, ", pseudo) : "",
                     bank / counts_[kBank], bank % counts_[kBank], row, column);
}

}  // namespace tvp
