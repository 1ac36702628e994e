#include "runtime/files/kernel_names.h"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <memory>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// Namespaces and template arguments may be left out.
bool goes_by(const std::string& symbol, const std::string& name) {
  const std::string own = "::" + replaced(cpp_name(symbol), " ", ""),
                    wanted = "::" + replaced(name, " ", "");
  return own.ends_with(wanted) || own.substr(0, own.find('<')).ends_with(wanted);
}

}  // namespace

std::string cpp_name(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  if (!demangled) return symbol;
  const std::string whole = replaced(demangled.get(), "(anonymous namespace)::", "");
  const std::size_t first = whole.starts_with("void ") ? 5 : 0;
  return whole.substr(first, whole.find('(') - first);
}

const gpu::Function& entry_named(const gpu::Module& module, const std::string& name) {
  std::vector<std::string> all;
  std::vector<const gpu::Function*> matches;
  for (const gpu::Function& function : module.functions) {
    if (!function.is_entry || !function.has_body) continue;
    if (function.name == name) return function;
    all.push_back(function.name.starts_with("_Z")
                      ? fmt::format("{} ({})", cpp_name(function.name), function.name)
                      : function.name);
    if (name.empty() || goes_by(function.name, name)) matches.push_back(&function);
  }
  require(!all.empty(), "{} has no kernel", module.file);
  require(!matches.empty(), "kernel '{}' is not one of those in {}: {}", name, module.file,
          fmt::join(all, ", "));
  require(matches.size() == 1, "'kernel' must name one of those in {}: {}", module.file,
          fmt::join(all, ", "));
  return *matches[0];
}

}  // namespace tvp
