#include <cmath>
#include <numeric>
#include <random>

#include "models/numerics/lanes.h"
#include "software/embedding/embedding_job.h"
#include "support/uniform.h"

namespace tvp {
namespace {

// In [-1, 1), from SplitMix64's output for that position.
float seeded_value(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t bits = seed + (position + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return static_cast<float>(static_cast<std::int32_t>(bits >> 40)) * 0x1p-23F - 1;
}

// Hoermann and Derflinger's rejection-inversion. Ranks start at 1.
class ZipfRanks {
 public:
  ZipfRanks(std::int64_t count, double exponent)
      : count_(count),
        exponent_(exponent),
        low_(integral(1.5) - 1),
        high_(integral(static_cast<double>(count) + 0.5)) {}

  std::int64_t draw(std::mt19937_64& random) const {
    while (true) {
      const double area = low_ + uniform_from(random()) * (high_ - low_);
      const double x =
          std::exp(exponent_ == 1 ? area : std::log1p(area * (1 - exponent_)) / (1 - exponent_));
      const double rank = std::fmin(std::fmax(std::round(x), 1), static_cast<double>(count_));
      if (area >= integral(rank + 0.5) - std::pow(rank, -exponent_))
        return static_cast<std::int64_t>(rank);
    }
  }

 private:
  double integral(double x) const {
    return exponent_ == 1 ? std::log(x)
                          : std::expm1((1 - exponent_) * std::log(x)) / (1 - exponent_);
  }

  std::int64_t count_;
  double exponent_, low_, high_;
};

}  // namespace

GeneratedBytes Matrix::generated(ElementType stored) const {
  const std::uint64_t bytes = size_of(stored);
  const auto make = [stored, bytes, seed = seed, fill = fill](std::uint64_t offset,
                                                              std::span<std::byte> out) {
    std::array<float, 256> values;
    for (std::size_t done = 0; done < out.size() / bytes; done += values.size()) {
      const std::size_t count = std::min(values.size(), out.size() / bytes - done);
      const std::uint64_t first = offset / bytes + done;
      for (std::size_t i = 0; i < count; ++i)
        values[i] = seed ? seeded_value(*seed, first + i) : fill;
      store_lanes(stored, values.data(), out.data() + done * bytes, count);
    }
  };
  return {element_count({rows, width}) * bytes, width * bytes, make};
}

std::vector<std::int64_t> seeded_ids(std::int64_t count, std::int64_t rows, double exponent,
                                     std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const ZipfRanks ranks(rows, exponent);
  const auto size = static_cast<std::uint64_t>(rows);
  // Steps of the golden ratio visit every row once, and scatter neighbouring ranks.
  std::uint64_t step = 1 + static_cast<std::uint64_t>(0.6180339887 * static_cast<double>(rows));
  while (std::gcd(step, size) != 1) ++step;
  std::vector<std::int64_t> ids(count);
  for (std::int64_t& id : ids)
    id = static_cast<std::int64_t>((exponent == 0 ? random() : ranks.draw(random) * step) % size);
  return ids;
}

}  // namespace tvp
