#include "tools/memory/campaign.h"

#include <cmath>
#include <cstring>
#include <random>

#include "support/arithmetic.h"
#include "support/forked_jobs.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// A trial that takes this many times the clean run's cycles has hung, and a watchdog would see it.
constexpr Cycles kPatience = 10;

template <class T>
std::string as_text(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

double distance(const Tensor& tensor, const Tensor& clean) {
  const std::vector<double> values = tensor.reals();
  const std::vector<double> wanted = clean.reals();
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(wanted[i])) norm += wanted[i] * wanted[i];
    if (values[i] == wanted[i] || (std::isnan(values[i]) && std::isnan(wanted[i]))) continue;
    difference += (values[i] - wanted[i]) * (values[i] - wanted[i]);
  }
  return difference == 0 ? 0 : std::isnan(difference) ? HUGE_VAL : std::sqrt(difference / norm);
}

Trial judge(const RunResult& result, const char* clean_bytes, double tolerance) {
  if (result.fault) return {Outcome::kDetected, 0};
  double error = 0;
  bool differs = false;
  for (const Tensor& output : result.outputs) {
    const std::size_t size = output.bytes.size();
    if (size > 0 && std::memcmp(output.bytes.data(), clean_bytes, size) != 0) {
      differs = true;
      error = std::max(error,
                       distance(output, {output.type, output.shape, {nullptr, clean_bytes, size}}));
    }
    clean_bytes += size;
  }
  if (tolerance == 0 ? differs : error > tolerance) return {Outcome::kSilentlyWrong, error};
  return {result.ecc.corrected > 0 ? Outcome::kCorrected : Outcome::kMasked, error};
}

}  // namespace

// 53 bits, which every JSON reader keeps.
std::uint64_t Campaign::seed_of(std::uint64_t trial) const {
  return (std::mt19937_64(seed)() + trial) % bit(53);
}

std::vector<Trial> Campaign::run(const ChipConfig& chip,
                                 const std::function<void()>& on_trial) const {
  std::string clean;  // its cycles, and then its outputs
  run_forked(
      1, 1,
      [&](std::size_t) {
        const RunResult result = simulate(chip, program, inputs, {});
        if (result.fault) throw InputError("it fails without any fault: {}", result.fault->message);
        std::string answer = as_text(result.cycles);
        for (const Tensor& output : result.outputs)
          answer.append(reinterpret_cast<const char*>(output.bytes.data()), output.bytes.size());
        return answer;
      },
      [&](std::size_t, std::string answer) { clean = std::move(answer); });

  std::vector<Trial> results(trials);
  run_forked(
      trials, jobs,
      [&](std::size_t i) {
        const RunOptions options = {.max_cycles = kPatience * load_unaligned<Cycles>(clean.data()),
                                    .faults = faults,
                                    .fault_seed = seed_of(i)};
        return as_text(judge(simulate(chip, program, inputs, options),
                             clean.data() + sizeof(Cycles), tolerance));
      },
      [&](std::size_t i, const std::string& answer) {
        results[i] = load_unaligned<Trial>(answer.data());
        on_trial();
      });
  return results;
}

std::pair<double, double> confidence_interval(std::uint64_t count, std::uint64_t trials) {
  constexpr double kZ = 1.959964;
  const auto hits = static_cast<double>(count);
  const auto all = static_cast<double>(trials);
  const double middle = (hits + kZ * kZ / 2) / (all + kZ * kZ);
  const double reach = kZ / (all + kZ * kZ) * std::sqrt(hits * (all - hits) / all + kZ * kZ / 4);
  return {count == 0 ? 0 : middle - reach, count == trials ? 1 : middle + reach};
}

}  // namespace tvp
