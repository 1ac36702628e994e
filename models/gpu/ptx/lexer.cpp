#include "models/gpu/ptx/lexer.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <utility>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kLongestToken = 16384;
constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 36;
constexpr auto kTwoLetterOperators =
    std::to_array<std::string_view>({"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool starts_number(std::string_view text) {
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && is_digit(text[0]);
}

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

template <class T, class... Base>
T whole_token(std::string_view digits, std::string_view token, Base... base) {
  const std::optional<T> value = parse_number<T>(digits, base...);
  require(value.has_value(), "'{}' is not a number", token);
  return value.value();
}

}  // namespace

void Lexer::skip_blanks() {
  while (next_ < text_.size()) {
    const std::string_view rest = text_.substr(next_);
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("/*")) {
      token_line_ = line_;
      require(rest.find("*/", 2) != std::string_view::npos, "this comment never ends");
      length = rest.find("*/", 2) + 2;
    } else if (rest.starts_with("\xEF\xBB\xBF") || rest.starts_with("\xC2\xA0")) {
      length = rest[0] == '\xC2' ? 2 : 3;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      return;
    }
    for (; length > 0; --length, ++next_)
      line_ += at(next_) == '\n' || (at(next_) == '\r' && at(next_ + 1) != '\n') ? 1 : 0;
  }
}

std::size_t Lexer::token_end() const {
  const char first = at(next_);
  std::size_t end = next_ + 1;
  if (first == '"') {
    const auto find_mark = [&](std::size_t from) { return text_.find_first_of("\"\\\r\n", from); };
    for (end = find_mark(end); at(end) == '\\';) end = find_mark(end + 2);
    require(at(end) == '"', "this string never ends");
    return end + 1;
  }
  if (first != '.' && first != '%' && !is_name_letter(first)) {
    require(first > ' ' && first < '\x7F', "byte {:#04x} is not PTX, which is ASCII text",
            static_cast<unsigned char>(first));
    return end + std::ranges::count(kTwoLetterOperators, text_.substr(next_, 2));
  }
  const bool is_decimal =
      starts_number(text_.substr(next_)) && std::isalpha(static_cast<unsigned char>(at(end))) == 0;
  for (;; ++end) {
    const bool is_sign = (at(end) == '-' || at(end) == '+') && (at(end - 1) | ' ') == 'e';
    if (at(end) == ':' && at(end + 1) == ':') {
      ++end;
    } else if (!is_name_letter(at(end)) && (at(end) != '.' || first == '.') &&
               !(is_sign && (is_decimal || (is_digit(first) && end == next_ + 2)))) {
      return end;
    }
  }
}

std::string_view Lexer::take() {
  skip_blanks();
  if (next_ == text_.size()) return std::exchange(token_, {});
  token_line_ = line_;
  const std::size_t length = token_end() - next_;
  require(length <= kLongestToken, "a name may have {} letters", kLongestToken);
  return std::exchange(token_, text_.substr(std::exchange(next_, next_ + length), length));
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) refuse(fmt::format("'{}'", token));
}

bool Lexer::is_at_number() const { return starts_number(token_); }

bool Lexer::is_at_name() const {
  return !token_.empty() && !is_at_number() && token_ != "%" &&
         (token_[0] == '%' || is_name_letter(token_[0]));
}

std::string Lexer::name() {
  if (!is_at_name()) refuse("a name");
  return std::string(take());
}

Operand Lexer::number() {
  if (!is_at_number()) refuse("a number");
  const std::string text = lower_case(token_);
  std::string_view digits = text;
  Operand number;
  if (text.starts_with("0f") || text.starts_with("0d")) {
    number.is_single = text[1] == 'f';
    require(text.size() == (number.is_single ? 10U : 18U), "'{}' needs {} hexadecimal digits",
            token_, number.is_single ? 8 : 16);
    number.kind = Operand::Kind::kReal;
    number.value = whole_token<std::uint64_t>(digits.substr(2), token_, 16);
  } else if (!text.starts_with("0x") && text.find_first_of(".e") != std::string::npos) {
    number.kind = Operand::Kind::kReal;
    number.value = std::bit_cast<std::uint64_t>(whole_token<double>(digits, token_));
  } else {
    if (digits.ends_with('u')) digits.remove_suffix(1);
    const int base = text.starts_with("0x")   ? 16
                     : text.starts_with("0b") ? 2
                     : text[0] == '0'         ? 8
                                              : 10;
    number.value =
        whole_token<std::uint64_t>(digits.substr(base == 16 || base == 2 ? 2 : 0), token_, base);
    number.is_unsigned = text.ends_with('u') || number.value >> 63 != 0;
  }
  take();
  return number;
}

std::uint64_t Lexer::count() {
  const Operand given = number();
  require(given.kind == Operand::Kind::kInteger && given.value <= kLargestCount,
          "a size is a whole number, up to 2^36");
  return given.value;
}

void Lexer::refuse(std::string_view wanted) const {
  if (token_.empty()) throw InputError("the file ends where {} should be", wanted);
  throw InputError("'{}' stands where {} should be", token_.substr(0, 60), wanted);
}

}  // namespace tvp::gpu
