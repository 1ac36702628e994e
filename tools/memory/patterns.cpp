#include <functional>
#include <map>

#include "models/memory/dram/address_map.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/memory/request_source.h"

namespace tvp {
namespace {

__extension__ using Wide = unsigned __int128;

enum class Writes : std::uint8_t { kNever, kAlways, kEveryThird };

// The address of request i, before it wraps around the memory.
using Addresses = std::function<Wide(std::uint64_t i)>;

class Pattern : public RequestSource {
 public:
  Pattern(Addresses addresses, Writes writes, std::uint64_t bytes, std::uint64_t capacity,
          std::uint64_t count)
      : addresses_(std::move(addresses)),
        writes_(writes),
        bytes_(bytes),
        capacity_(capacity),
        count_(count) {}

  std::optional<MemoryRequest> next() override {
    if (done_ == count_) return std::nullopt;
    const std::uint64_t i = done_++;
    const auto address = static_cast<std::uint64_t>(addresses_(i) % capacity_);
    return MemoryRequest{
        std::min(address, capacity_ - bytes_), bytes_,
        writes_ == Writes::kAlways || (writes_ == Writes::kEveryThird && i % 3 == 2)};
  }
  double share_done() const override {
    return static_cast<double>(done_) / static_cast<double>(count_);
  }

 private:
  Addresses addresses_;
  Writes writes_;
  std::uint64_t bytes_, capacity_, count_;
  std::uint64_t done_ = 0;
};

}  // namespace

std::unique_ptr<RequestSource> make_pattern(const std::string& name, const HbmConfig& config,
                                            std::uint64_t request_bytes, std::uint64_t requests,
                                            std::uint64_t seed) {
  const std::uint64_t bytes = request_bytes == 0 ? config.burst : request_bytes;
  require(bytes <= config.size(), "a request is larger than the memory");
  const auto strided = [](std::uint64_t stride) {
    return [stride](std::uint64_t i) { return Wide{stride} * i; };
  };
  // Knuth's MMIX generator, whose high bits choose the request.
  const Addresses random = [bytes, slots = config.size() / bytes,
                            state = seed](std::uint64_t) mutable {
    state = 6364136223846793005 * state + 1442695040888963407;
    return (Wide{state} * slots >> 64) * bytes;
  };
  const Addresses triad = [bytes](std::uint64_t i) {
    return i % 3 * (kGiB + 64 * kKiB) + Wide{bytes} * (i / 3);
  };
  // Between two rows of the first bank.
  const Addresses pingpong = [map = DramAddressMap(config),
                              columns =
                                  config.data_in(config.page) / config.burst](std::uint64_t i) {
    return map.address_of({.column = static_cast<std::uint32_t>(i / 2 % columns), .row = i % 2});
  };
  std::map<std::string, std::pair<Addresses, Writes>> patterns = {
      {"idle_read", {strided(bytes), Writes::kNever}},
      {"seq_read", {strided(bytes), Writes::kNever}},
      {"seq_write", {strided(bytes), Writes::kAlways}},
      {"seq_mix", {strided(bytes), Writes::kEveryThird}},
      {"triad", {triad, Writes::kEveryThird}},
      {"random_read", {random, Writes::kNever}},
      {"random_write", {random, Writes::kAlways}},
      {"random_mix", {random, Writes::kEveryThird}},
      {"pingpong", {pingpong, Writes::kNever}}};
  const std::string word = replaced(lower_case(name), "-", "_");
  constexpr std::string_view kStride = "stride_";
  if (word.starts_with(kStride)) {
    if (const auto stride = parse_address(word.substr(kStride.size())))
      patterns[word] = {strided(*stride), Writes::kNever};
  }
  std::string names;
  for (const auto& entry : patterns) names += entry.first + ", ";
  require(patterns.contains(word), "there is no pattern '{}'; these exist: {}stride_BYTES", name,
          names);
  constexpr std::uint64_t kRequestsAChannel = 12288;
  if (requests == 0)
    requests = word == "idle_read" ? 1 : kRequestsAChannel * config.all_pseudo_channels();
  return std::make_unique<Pattern>(patterns[word].first, patterns[word].second, bytes,
                                   config.size(), requests);
}

}  // namespace tvp
