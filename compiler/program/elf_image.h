#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <vector>

#include "compiler/program/symbol_table.h"
#include "support/bytes.h"

namespace tvp {

// The parts of an ELF file. All of it throws InputError if the file is truncated or damaged.
class ElfImage {
 public:
  explicit ElfImage(const SharedBytes& file);

  const GElf_Ehdr& header() const { return header_; }
  std::vector<GElf_Phdr> segments() const;
  std::vector<GElf_Shdr> sections() const;
  std::optional<SharedBytes> section_named(std::string_view name) const;
  SymbolTable symbols() const;
  SharedBytes part(std::uint64_t offset, std::uint64_t size) const;

 private:
  SharedBytes file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
};

void require_intact(bool condition);

}  // namespace tvp
