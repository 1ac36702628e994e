#include "debug/gdb/core_state.h"

#include "debug/inspect/descriptions.h"
#include "support/bytes.h"

namespace tvp::debug {
namespace {

constexpr std::uint64_t kFirstCsrNumber = 65;

}  // namespace

std::string target_description() {
  const auto entry = [](std::string_view name, std::uint64_t number) {
    const std::string_view type = name == "pc" || name == "ra" ? "code_ptr"
                                  : name == "sp" || name == "gp" || name == "tp" || name == "s0"
                                      ? "data_ptr"
                                      : "int";
    return fmt::format(R"(<reg name="{}" bitsize="64" regnum="{}" type="{}"/>)", name, number,
                       type);
  };
  std::string text =
      R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv64</architecture>)"
      R"(<osabi>none</osabi><feature name="org.gnu.gdb.riscv.cpu">)";
  for (int number = 0; number < 32; ++number) text += entry(register_name(number), number);
  text += entry("pc", kPcNumber) + R"(</feature><feature name="org.gnu.gdb.riscv.csr">)";
  for (const auto& [name, number] : kNamedCsrs) text += entry(name, kFirstCsrNumber + number);
  return text + "</feature></target>";
}

std::optional<std::string> read_register(const Hart& hart, std::uint64_t number) {
  std::optional<std::uint64_t> value;
  if (number <= kPcNumber) value = number == kPcNumber ? hart.pc : hart.x[number];
  if (number - kFirstCsrNumber < 4096) value = hart.read_csr(number - kFirstCsrNumber);
  if (!value) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(&*value), sizeof *value);
}

bool write_register(Hart& hart, std::uint64_t number, std::string_view bytes) {
  if (bytes.size() != 8 || !read_register(hart, number)) return false;
  const auto value = load_unaligned<std::uint64_t>(bytes.data());
  if (number > 0 && number < kPcNumber) hart.x[number] = value;
  if (number == kPcNumber) hart.pc = value & ~bit(0);
  if (number > kPcNumber) hart.csrs.write(number - kFirstCsrNumber, value, hart.progress);
  return true;
}

}  // namespace tvp::debug
