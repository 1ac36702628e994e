#include <algorithm>
#include <cmath>
#include <span>

#include "models/memory/dram/address_map.h"
#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"
#include "tools/memory/request_source.h"

namespace tvp {
namespace {

using Words = std::span<const std::string_view>;

// DRAMSys gives a write's data in hexadecimal.
constexpr std::size_t kLongestLine = 2 * kLargestRequest + 256;
constexpr int kMostTitleLines = 3;

std::optional<bool> is_write(std::string_view word) {
  constexpr std::array<std::string_view, 9> kReads = {
      "read", "r", "rd", "ld", "load", "p_mem_rd", "p_lock_rd", "p_fetch", "ifetch"};
  constexpr std::array<std::string_view, 8> kWrites = {"write", "w",        "wr",        "st",
                                                       "store", "p_mem_wr", "p_lock_wr", "boff"};
  if (std::ranges::find(kReads, word) != kReads.end()) return false;
  if (std::ranges::find(kWrites, word) != kWrites.end()) return true;
  return std::nullopt;
}

std::string_view shown(std::string_view word) { return word.substr(0, 40); }

bool operation(std::string_view word) {
  const std::optional<bool> write = is_write(word);
  require(write.has_value(), "'{}' is not an operation; write READ or WRITE", shown(word));
  return *write;
}

std::uint64_t number(std::string_view word, std::string_view what, int base = 10) {
  const std::optional<std::uint64_t> value = parse_address(word, base);
  require(value.has_value(), "'{}' is not {}", shown(word), what);
  return *value;
}

// Also as a float, which NumPy and spreadsheets write.
Cycles clock_of(std::string_view word) {
  const double clock = parse_number<double>(word).value_or(-1);
  require(clock >= 0 && clock <= static_cast<double>(kLatestClock) && clock == std::trunc(clock),
          "'{}' is not a clock from 0 to 10^15", shown(word));
  return static_cast<Cycles>(clock);
}

bool looks_like_request(Words words) {
  return words[0].starts_with("0x") ||
         (words.size() >= 2 &&
          (is_write(words[0]) ? parse_address(words[1]).has_value()
                              : is_write(words[1]) && parse_address(words[0], 16)));
}

bool names_a_clock(std::string_view word) {
  return std::ranges::any_of(
      std::array{"cycle", "clock", "clk", "time", "tick"},
      [&](const char* name) { return word.find(name) != std::string_view::npos; });
}

bool names_an_address(std::string_view word) { return word.find("addr") != std::string_view::npos; }

bool is_header(Words words) {
  const auto is_number = [](std::string_view word) {
    return std::isdigit(static_cast<unsigned char>(word[0])) != 0;
  };
  return words.size() <= 3 && std::ranges::any_of(words, names_an_address) &&
         std::ranges::none_of(words, is_number);
}

// Where a header puts a table's columns.
class Columns {
 public:
  Columns(Words names, bool starts_unnamed)
      : count_(names.size()),
        address_(std::ranges::find_if(names, names_an_address) - names.begin()),
        clock_(std::ranges::find_if(names, names_a_clock) - names.begin()),
        may_have_index_(starts_unnamed) {
    require(count_ < 3 || (clock_ < count_ && clock_ != address_),
            "three columns must be an address, an operation and a clock");
  }

  // Leaves a row as DRAMsim3 writes it.
  void arrange(std::vector<std::string_view>& row) const {
    if (may_have_index_ && row.size() == count_ + 1 && parse_integer(row[0]))
      row.erase(row.begin());
    if (count_ != 3 || row.size() != 3 || (address_ == 0 && clock_ == 2)) return;
    require(row[address_].starts_with("0x"),
            "the address '{}' may be decimal or hexadecimal; write it with 0x",
            shown(row[address_]));
    row = {row[address_], row[3 - address_ - clock_], row[clock_]};
  }

 private:
  std::size_t count_, address_, clock_;
  bool may_have_index_;  // as pandas writes one
};

// A field such as a spreadsheet's #REF! is no comment.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  const bool is_field = mark != std::string_view::npos && mark > 0 &&
                        (line[mark - 1] == ',' || line[mark - 1] == ';');
  return is_field ? line : line.substr(0, mark);
}

class Trace : public RequestSource {
 public:
  Trace(const std::string& path, const HbmConfig& config, std::uint64_t request_bytes)
      : lines_(path, kLongestLine),
        config_(config),
        map_(config),
        request_bytes_(request_bytes),
        is_relative_(lower_case(path).ends_with(".rstl")),
        file_bytes_(std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path)
                                                           : kNever) {}

  // What precedes a header is a title. Without one, it is an error.
  std::optional<MemoryRequest> next() override {
    std::string problem;
    int problems = 0;
    while (const std::optional<std::string_view> line = lines_.next()) {
      const std::string text = replaced(lower_case(without_comment(*line)), "\xC2\xA0", " ");
      std::vector<std::string_view> words = words_of(text, " \t,;\"");
      if (words.empty()) continue;
      try {
        if (columns_) columns_->arrange(words);
        const MemoryRequest request = parse(words);
        if (!problem.empty()) break;
        has_started_ = true;
        return request;
      } catch (const InputError& error) {
        if (!has_started_ && is_header(words)) {
          const bool starts_unnamed = words[0].data() != text.data();
          in_context(lines_.place(), [&] { columns_.emplace(words, starts_unnamed); });
          problem.clear();
          has_started_ = true;
          continue;
        }
        if (problem.empty()) problem = fmt::format("{}: {}", lines_.place(), error.what());
        if (has_started_ || looks_like_request(words) || ++problems > kMostTitleLines) break;
      }
    }
    require(problem.empty(), "{}", problem);
    return std::nullopt;
  }
  double share_done() const override {
    return static_cast<double>(lines_.bytes_read()) / static_cast<double>(file_bytes_);
  }

 private:
  MemoryRequest parse(Words words) const {
    require(words.size() >= 2, "a request is written as in '0x1F40 READ 120'");
    MemoryRequest request = words[0].ends_with(':') ? dramsys(words)
                            : is_write(words[0])    ? ramulator(words)
                                                    : dramsim3(words);
    if (request.bytes == 0) request.bytes = request_bytes_;
    const std::uint64_t given = request.address;
    if (request.bytes == 0) {
      request.bytes = config_.burst;
      request.address -= given % config_.burst;
    }
    if (!fits(request.address, request.bytes, config_.size()))
      throw InputError("{} bytes at address {:#x} lie past the capacity of {}", request.bytes,
                       given, format_bytes(config_.size()));
    return request;
  }

  // "0x1F40 READ 120", where the address is always hexadecimal. Ramulator 1 leaves the clock out.
  static MemoryRequest dramsim3(Words words) {
    const bool starts_with_word = !parse_address(words[0], 16) && parse_address(words[1]);
    const bool write = operation(words[starts_with_word ? 0 : 1]);
    require(words.size() <= 3, "there is more than an address, an operation and a clock");
    return {number(words[0], "an address", 16), 0, write,
            words.size() == 3 ? clock_of(words[2]) : 0};
  }

  // "124: (64) write 0x2000 0xAB12", where length and data are optional.
  MemoryRequest dramsys(Words words) const {
    MemoryRequest request = {0, 0, false, clock_of(words[0].substr(0, words[0].size() - 1)),
                             is_relative_};
    words = words.subspan(1);
    if (words[0].starts_with('(') && words[0].ends_with(')')) {
      request.bytes = number(words[0].substr(1, words[0].size() - 2), "a length");
      require(request.bytes >= 1 && request.bytes <= kLargestRequest, "a request has 1 to {} bytes",
              kLargestRequest);
      words = words.subspan(1);
    }
    require(words.size() == 2 || words.size() == 3,
            "a DRAMSys request is written as in '120: read 0x1F40'");
    request.write = operation(words[0]);
    request.address = number(words[1], "an address", 16);
    require(words.size() == 2 ||
                (words[2].starts_with("0x") &&
                 words[2].find_first_not_of("0123456789abcdef", 2) == std::string_view::npos),
            "'{}' is not data in hexadecimal", shown(words.back()));
    return request;
  }

  // "LD 0x1F40" or "ST 8000"; or "R 0,1,2,3,100,8", with an index for each level.
  MemoryRequest ramulator(Words words) const {
    const bool write = operation(words[0]);
    if (words.size() == 2) return {number(words[1], "an address"), 0, write};
    require(words.size() == 7,
            "'{}' takes an address, or channel, pseudo-channel, bank group, bank, row and column",
            words[0]);
    const auto index = [&](std::size_t position, std::string_view level, std::uint64_t count) {
      const std::uint64_t value = number(words[position], "an index");
      require(value < count, "there is no {} {}; there are {}", level, value, count);
      return value;
    };
    DramLocation place;
    place.channel = index(1, "channel", config_.channels());
    place.pseudo = index(2, "pseudo-channel", config_.pseudo_channels);
    place.bank =
        index(3, "bank group", config_.stack_ids() * config_.bank_groups) * config_.group_banks;
    place.bank += index(4, "bank", config_.group_banks);
    place.row = index(5, "row", config_.rows());
    place.column = index(6, "column", config_.data_in(config_.page) / config_.burst);
    return {map_.address_of(place), 0, write};
  }

  LineReader lines_;
  const HbmConfig& config_;
  DramAddressMap map_;
  std::uint64_t request_bytes_;
  bool is_relative_;
  std::uint64_t file_bytes_;
  std::optional<Columns> columns_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<RequestSource> open_trace(const std::string& path, const HbmConfig& config,
                                          std::uint64_t request_bytes) {
  return std::make_unique<Trace>(path, config, request_bytes);
}

}  // namespace tvp
