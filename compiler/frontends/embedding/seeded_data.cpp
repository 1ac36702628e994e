#include <cmath>
#include <numeric>
#include <random>

#include "compiler/data/seeded_bytes.h"
#include "compiler/frontends/embedding/embedding_job.h"
#include "support/uniform.h"

namespace tvp {
namespace {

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

SeededBytes Matrix::generated(ElementType stored) const {
  return SeededBytes(stored, rows, width, seed.value_or(0), seed ? 0 : fill, seed ? 1 : 0);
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
