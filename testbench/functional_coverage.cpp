#include "testbench/functional_coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "models/numerics/float_formats.h"
#include "testbench/corner_values.h"
#include "testbench/step_outcome.h"

namespace tvp::cosim {
namespace {

constexpr std::array<const char*, kFloatClasses> kClassNames = {
    "+0", "-0", "+subnormal", "-subnormal", "+normal", "-normal", "+inf", "-inf", "NaN"};
constexpr std::array kInt8Edges = {-128, -1, 0, 1, 127};
constexpr int kWidestAlignment = 28;
constexpr int kWrapsUp = 1 << 16;
constexpr int kWrapsDown = kWrapsUp + 1;

enum Control : std::uint8_t {
  kSwapBehindLastRow,
  kSwapBehindLoad,
  kLoadWithSwap,
  kLoadInStream,
  kBubble,
  kSingleRow,
  kTypeChange,
  kPartDepth,
  kPartWidth,
  kAllLanes,
  kStallInLoad,
  kStallAtSwap,
  kStallInStream,
  kResetInLoad,
  kResetInStream,
};

int class_key(int operand, int weight, int sum) {
  return (operand * kFloatClasses + weight) * kFloatClasses + sum;
}
int int8_key(int operand, int weight) { return (operand & 0xFF) << 8 | (weight & 0xFF); }

}  // namespace

FunctionalCoverage::FunctionalCoverage(const Features& features) : features_(features) {
  if (features.has_bf16) add_float_bins();
  add_control_bins();
  if (!features.has_int8) return;
  for (const int operand : kInt8Edges) {
    for (const int weight : kInt8Edges)
      integers_.add(int8_key(operand, weight), fmt::format("{} x {}", operand, weight));
  }
  integers_.add(kWrapsUp, "past the highest int32");
  integers_.add(kWrapsDown, "past the lowest int32");
}

void FunctionalCoverage::add_float_bins() {
  for (int a = 0; a < kFloatClasses; ++a) {
    for (int b = 0; b < kFloatClasses; ++b) {
      for (int sum = 0; sum < kFloatClasses; ++sum) {
        classes_.add(class_key(a, b, sum),
                     fmt::format("{} x {} + {}", kClassNames[a], kClassNames[b], kClassNames[sum]));
      }
    }
  }
  for (const int negative : {0, 1}) {
    for (int i = 0; i < std::ssize(kOutcomeNames); ++i) {
      outcomes_.add(2 * i + negative,
                    fmt::format("{} ({})", kOutcomeNames[i], negative != 0 ? '-' : '+'));
    }
    for (int gap = -kWidestAlignment; gap <= kWidestAlignment; ++gap) {
      alignments_.add(2 * gap + negative,
                      fmt::format("{:+} when {}", gap, negative != 0 ? "subtracting" : "adding"));
    }
  }
  for (int bits = 1; bits < 24; ++bits) cancellations_.add(bits, std::to_string(bits));
}

void FunctionalCoverage::add_control_bins() {
  control_.add(kSwapBehindLastRow, "a swap right behind the last row");
  control_.add(kSwapBehindLoad, "a swap right behind its load");
  control_.add(kLoadWithSwap, "a load that starts with the previous swap");
  control_.add(kLoadInStream, "a load that starts in mid-stream");
  control_.add(kBubble, "a bubble between rows");
  control_.add(kSingleRow, "weights for one row");
  control_.add(kAllLanes, "every lane in use");
  control_.add(kResetInLoad, "a reset in a load");
  control_.add(kResetInStream, "a reset in mid-stream");
  if (features_.has_int8 && features_.has_bf16)
    control_.add(kTypeChange, "a change of type right behind the last row");
  if (features_.rows > 1) control_.add(kPartDepth, "unused rows");
  if (features_.cols > 1) control_.add(kPartWidth, "unused columns");
  if (!features_.can_stall) return;
  control_.add(kStallInLoad, "a stall in a load");
  control_.add(kStallAtSwap, "a stall at a swap");
  control_.add(kStallInStream, "a stall in mid-stream");
}

void FunctionalCoverage::sample_floats(std::uint16_t operand, std::uint16_t weight, float sum) {
  classes_.hit(class_key(class_of(std::uint32_t{operand} << 16),
                         class_of(std::uint32_t{weight} << 16),
                         class_of(std::bit_cast<std::uint32_t>(sum))));
  const double product = double{from_bf16(operand)} * from_bf16(weight);
  if (product == 0 || !std::isfinite(product) || !std::isfinite(sum)) return;
  const float result = std::fma(from_bf16(operand), from_bf16(weight), sum);
  const Outcomes outcomes = outcomes_of(product, sum, result);
  const bool is_negative = outcomes[kCancels] ? product < 0 : std::signbit(result);
  for (int i = 0; i < std::ssize(kOutcomeNames); ++i)
    outcomes_.hit(2 * i + (is_negative ? 1 : 0), outcomes[i]);
  if (sum == 0 || result == 0 || std::isinf(result)) return;
  alignments_.hit(2 * (std::ilogb(sum) - std::ilogb(product)) +
                  ((sum < 0) != (product < 0) ? 1 : 0));
  cancellations_.hit(std::max(std::ilogb(sum), std::ilogb(product)) - std::ilogb(result));
}

void FunctionalCoverage::sample_integers(std::uint16_t operand, std::uint16_t weight,
                                         std::uint32_t sum) {
  integers_.hit(int8_key(operand, weight));
  const std::int64_t exact = std::int64_t{static_cast<std::int32_t>(sum)} +
                             static_cast<std::int8_t>(operand) * static_cast<std::int8_t>(weight);
  integers_.hit(exact > 0 ? kWrapsUp : kWrapsDown, !std::in_range<std::int32_t>(exact));
}

void FunctionalCoverage::sample_column(const Fold& fold, std::size_t row, std::size_t col) {
  const auto operands = fold.operands_of(row);
  const auto weight = [&](std::size_t k) { return fold.weights[k * fold.width + col]; };
  // An integer step's error survives the later ones.
  std::size_t first_seen = fold.is_int8 ? 0 : fold.depth - 1;
  while (first_seen > 0 &&
         double{from_bf16(operands[first_seen])} * from_bf16(weight(first_seen)) == 0)
    --first_seen;
  std::uint32_t sum = fold.sums_of(row)[col];
  for (std::size_t k = 0; k < fold.depth; ++k) {
    if (fold.is_int8) {
      sample_integers(operands[k], weight(k), sum);
    } else if (k >= first_seen) {
      sample_floats(operands[k], weight(k), std::bit_cast<float>(sum));
    }
    sum = add_column({}, fold.is_int8, sum, operands.subspan(k, 1),
                     &fold.weights[k * fold.width + col], 0);
  }
}

void FunctionalCoverage::sample_control(const Fold& fold) {
  const Cycles swap = fold.enters.front();
  const Cycles loaded = fold.load_at + features_.rows;
  if (fold.reset_at != kNever) {
    control_.hit(kResetInLoad, fold.reset_at <= loaded);
    control_.hit(kResetInStream, fold.reset_at > swap);
    previous_ = {};
    return;
  }
  if (previous_.rows() > 0) {
    const bool follows = swap == previous_.enters.back() + 1;
    control_.hit(kSwapBehindLastRow, follows);
    control_.hit(kTypeChange, follows && fold.is_int8 != previous_.is_int8);
    control_.hit(kLoadWithSwap, fold.load_at == previous_.enters.front());
    control_.hit(kLoadInStream, fold.load_at > previous_.enters.front() &&
                                    fold.load_at <= previous_.enters.back());
  }
  control_.hit(kSwapBehindLoad, swap == loaded);
  control_.hit(kSingleRow, fold.rows() == 1);
  control_.hit(kPartDepth, fold.depth < features_.rows);
  control_.hit(kPartWidth, fold.width < features_.cols);
  control_.hit(kAllLanes, std::cmp_equal(std::ranges::count(fold.enters, swap), features_.lanes));
  control_.hit(kBubble, std::ranges::adjacent_find(fold.enters, [](Cycles a, Cycles b) {
                          return b > a + 1;
                        }) != fold.enters.end());
  for (const Cycles stall : fold.stalls) {
    control_.hit(kStallInLoad, stall < loaded);
    control_.hit(kStallAtSwap, stall == swap);
    control_.hit(kStallInStream, stall > swap);
  }
  previous_ = fold;
}

void FunctionalCoverage::sample(const Fold& fold) {
  sample_control(fold);
  for (std::size_t row = 0; row < fold.rows_done(); ++row) {
    for (std::size_t col = 0; col < fold.width; ++col) sample_column(fold, row, col);
  }
}

std::vector<CoverageGroup> FunctionalCoverage::groups() const {
  std::vector<CoverageGroup> groups;
  for (const Bins* bins :
       {&classes_, &outcomes_, &alignments_, &cancellations_, &integers_, &control_}) {
    const auto missed = std::views::values(bins->missed);
    if (bins->count > 0)
      groups.push_back({bins->name, bins->count, {missed.begin(), missed.end()}});
  }
  return groups;
}

}  // namespace tvp::cosim
