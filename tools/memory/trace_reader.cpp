#include <algorithm>
#include <cmath>
#include <deque>
#include <span>

#include "models/memory/dram/address_map.h"
#include "support/csv.h"
#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"
#include "tools/memory/request_source.h"
#include "tools/memory/trace_columns.h"

namespace tvp {
namespace {

using Words = std::span<const std::string_view>;

// DRAMSys gives a write's data in hexadecimal.
constexpr std::size_t kLongestLine = 2 * kLargestRequest + 256;
constexpr int kMostTitleLines = 3;
// How far we look for a letter that shows addresses without 0x to be hexadecimal.
constexpr std::size_t kMostRequestsAhead = 4096;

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

// The first clock that is not before a time.
Cycles clock_at(std::string_view word, double clocks_per_unit) {
  const double clocks = parse_number<double>(word).value_or(-1) * clocks_per_unit;
  require(clocks >= 0 && clocks <= static_cast<double>(kLatestClock),
          "'{}' is not a time from 0 to 10^15 clocks", shown(word));
  // The product's rounding must not push a time on a clock's edge to the next clock.
  return static_cast<Cycles>(std::ceil(clocks * (1 - 0x1p-50)));
}

std::uint64_t length_of(std::string_view word) {
  const std::uint64_t bytes = number(word, "a length");
  require(bytes >= 1 && bytes <= kLargestRequest, "a request has 1 to {} bytes", kLargestRequest);
  return bytes;
}

bool looks_like_request(Words words) {
  return words[0].starts_with("0x") ||
         (words.size() >= 2 &&
          (is_write(words[0]) ? parse_address(words[1]).has_value()
                              : is_write(words[1]) && parse_address(words[0], 16)));
}

// A field such as a spreadsheet's #REF! is no comment.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  const bool is_field = mark != std::string_view::npos && mark > 0 &&
                        (line[mark - 1] == ',' || line[mark - 1] == ';');
  return is_field ? line : line.substr(0, mark);
}

// A row's fields, at the positions of the header's titles.
CsvRow titled_fields(std::string_view line, Words words, const TraceColumns& columns) {
  const std::vector<std::size_t>& titled = columns.titled;
  const auto require_count = [&](bool fits, std::size_t count) {
    require(fits, "it has {} fields, and the header has {}", count, titled.size());
  };
  CsvRow row;
  std::vector<std::string> filled(words.begin(), words.end());
  if (columns.separator != ' ' && line.find(columns.separator) != std::string_view::npos) {
    row = csv_row(line, columns.separator);
    filled = row.fields;
    std::erase(filled, "");
    // Several tabs in a row may only line the columns up.
    if (columns.separator != '\t' || filled.size() != titled.size() || columns.may_have_index) {
      for (std::size_t position = 1; position < row.fields.size(); ++position) {
        require_count(row.at(position).empty() || std::ranges::count(titled, position) > 0 ||
                          (position > titled.back() && columns.ends_with_remark),
                      filled.size());
      }
      return row;
    }
  } else if (columns.may_have_index && words.size() > titled.size() && parse_integer(words[0]) &&
             !is_write(words[std::ranges::find(titled, columns.operation) - titled.begin()])) {
    filled.erase(filled.begin());
  }
  require_count(filled.size() <= titled.size() || columns.ends_with_remark, filled.size());
  row.fields.assign(titled.back() + 1, "");
  for (std::size_t i = 0; i < std::min(filled.size(), titled.size()); ++i)
    row.fields[titled[i]] = filled[i];
  return row;
}

class Trace : public RequestSource {
 public:
  Trace(const std::string& path, const HbmConfig& config, std::uint64_t request_bytes)
      : lines_(path, kLongestLine),
        config_(config),
        map_(config),
        request_bytes_(request_bytes),
        is_relative_(lower_case(path).ends_with(".rstl")),
        has_clock_rule_(lower_case(path).ends_with("stl") ||
                        std::filesystem::is_regular_file(path)),
        file_bytes_(std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path)
                                                           : kNever) {}

  std::optional<MemoryRequest> next() override {
    while (ahead_.empty() || !doubt_.empty()) {
      const std::optional<MemoryRequest> request = read_request();
      require(doubt_.empty() || (request && ahead_.size() < kMostRequestsAhead), "{}", doubt_);
      if (!request) break;
      ahead_.push_back(*request);
    }
    if (ahead_.empty()) return std::nullopt;
    const MemoryRequest request = ahead_.front();
    ahead_.pop_front();
    return request;
  }
  double share_done() const override {
    return static_cast<double>(lines_.bytes_read()) / static_cast<double>(file_bytes_);
  }

 private:
  // What precedes a header is a title. Without one, it is an error.
  std::optional<MemoryRequest> read_request() {
    std::string problem;
    int problems = 0;
    while (const std::optional<std::string_view> line = lines_.next()) {
      const std::string text = replaced(lower_case(without_comment(*line)), "\xC2\xA0", " ");
      const std::vector<std::string_view> words = words_of(text, " \t,;\"");
      if (words.empty()) {
        if (!has_started_)
          in_context(lines_.place(), [&] { take_commented_header(lower_case(*line)); });
        continue;
      }
      try {
        const MemoryRequest request = parse(text, words);
        if (!problem.empty()) break;
        has_started_ = true;
        return request;
      } catch (const InputError& error) {
        const std::string own = fmt::format("{}: {}", lines_.place(), error.what());
        if (has_started_ || looks_like_request(words)) {
          if (problem.empty()) problem = own;
          break;
        }
        try {
          if (const std::optional<TraceColumns> columns = read_trace_header(text)) {
            columns_ = columns;
            has_started_ = true;
            problem.clear();
            continue;
          }
        } catch (const InputError& of_header) {
          problem = fmt::format("{}: {}", lines_.place(), of_header.what());
        }
        if (problem.empty()) problem = own;
        if (++problems > kMostTitleLines) break;
      }
    }
    require(problem.empty(), "{}", problem);
    return std::nullopt;
  }

  // NumPy writes a header as a comment. One that lists DRAMsim3's fields is only a comment.
  void take_commented_header(std::string_view line) {
    const std::string_view titles = trimmed(line.substr(line.find('#') + 1));
    std::optional<TraceColumns> columns;
    try {
      columns = read_trace_header(titles);
    } catch (const InputError&) {
      if (has_operation_title(titles)) throw;
    }
    require(columns || !has_operation_title(titles),
            "this comment looks like a header, but no column is called address");
    const bool is_usual = columns && columns->address == 0 && columns->operation == 1 &&
                          !columns->bytes && columns->seconds_per_unit == 0 &&
                          columns->address_base == 0;
    if (columns && !is_usual) columns_ = columns;
  }

  // `base` is 0 where only DRAMsim3's and DRAMSys's custom makes it 16. A spreadsheet's addresses
  // are decimal, so there we wait for a letter before we believe it.
  std::uint64_t address_in(std::string_view word, int base = 0) {
    const std::uint64_t address = number(word, "an address", base == 0 ? 16 : base);
    if (base != 0 || word.starts_with("0x")) return address;
    has_shown_hex_ = has_shown_hex_ || word.find_first_of("abcdef") != std::string_view::npos;
    if (has_shown_hex_) {
      doubt_.clear();
    } else if (doubt_.empty() && address > 9) {
      doubt_ = fmt::format(
          "{}: the address '{}' may be decimal or hexadecimal; write it with 0x, or give its "
          "column the title address_dec or address_hex",
          lines_.place(), shown(word));
    }
    return address;
  }

  MemoryRequest parse(std::string_view text, Words words) {
    require(words.size() >= 2, "a request is written as in '0x1F40 READ 120'");
    MemoryRequest request = words[0].ends_with(':') ? dramsys(words)
                            : columns_ ? titled(titled_fields(text, words, *columns_), *columns_)
                            : is_write(words[0]) ? ramulator(words)
                                                 : dramsim3(words);
    if (request.bytes == 0) request.bytes = request_bytes_;
    const std::uint64_t given = request.address;
    if (request.bytes == 0) {
      request.bytes = config_.burst;
      request.address -= given % config_.burst;
    }
    if (!fits(request.address, request.bytes, config_.size()))
      throw InputError("{} bytes at address {:#x} lie past the capacity of {}{}", request.bytes,
                       given, format_bytes(config_.size()),
                       doubt_.empty() ? "" : "; an address without 0x is read as hexadecimal");
    return request;
  }

  MemoryRequest titled(const CsvRow& row, const TraceColumns& columns) {
    const auto at = [&](std::size_t column) {
      require(!row.at(column).empty(), "field {} is missing", column + 1);
      return row.at(column);
    };
    MemoryRequest request = {0, 0, operation(at(*columns.operation))};
    request.address = address_in(at(*columns.address), columns.address_base);
    if (columns.bytes) request.bytes = length_of(at(*columns.bytes));
    if (!columns.clock) return request;
    at(*columns.clock);
    const std::string time = row.plain(*columns.clock);
    request.clock = columns.seconds_per_unit == 0
                        ? clock_of(time)
                        : clock_at(time, columns.seconds_per_unit * config_.clock_hertz());
    return request;
  }

  // "0x1F40 READ 120", where the address is hexadecimal. Ramulator 1 leaves the clock out.
  MemoryRequest dramsim3(Words words) {
    const bool starts_with_word = !parse_address(words[0], 16) && parse_address(words[1]);
    const bool write = operation(words[starts_with_word ? 0 : 1]);
    require(words.size() <= 3, "there is more than an address, an operation and a clock");
    return {address_in(words[0]), 0, write, words.size() == 3 ? clock_of(words[2]) : 0};
  }

  // "124: (64) write 0x2000 0xAB12", where length and data are optional.
  MemoryRequest dramsys(Words words) {
    require(has_clock_rule_,
            "a DRAMSys trace's name says whether its clocks are absolute (.stl) or relative "
            "(.rstl), and a pipe's does not; give it a link with such a name");
    MemoryRequest request = {0, 0, false, clock_of(words[0].substr(0, words[0].size() - 1)),
                             is_relative_};
    words = words.subspan(1);
    if (words[0].starts_with('(') && words[0].ends_with(')')) {
      request.bytes = length_of(words[0].substr(1, words[0].size() - 2));
      words = words.subspan(1);
    }
    require(words.size() == 2 || words.size() == 3,
            "a DRAMSys request is written as in '120: read 0x1F40'");
    request.write = operation(words[0]);
    request.address = address_in(words[1]);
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
  bool is_relative_, has_clock_rule_;
  std::uint64_t file_bytes_;
  std::optional<TraceColumns> columns_;
  bool has_started_ = false, has_shown_hex_ = false;
  std::string doubt_;  // about the base of the addresses in `ahead_`
  std::deque<MemoryRequest> ahead_;
};

}  // namespace

std::unique_ptr<RequestSource> open_trace(const std::string& path, const HbmConfig& config,
                                          std::uint64_t request_bytes) {
  return std::make_unique<Trace>(path, config, request_bytes);
}

}  // namespace tvp
