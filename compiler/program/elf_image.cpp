#include "compiler/program/elf_image.h"

#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp {

void require_intact(bool condition) { require(condition, "the ELF file is truncated or damaged"); }

ElfImage::ElfImage(const SharedBytes& file) : file_(file) {
  elf_version(EV_CURRENT);
  // libelf only reads the image, though it asks for a mutable one.
  elf_.reset(
      elf_memory(const_cast<char*>(reinterpret_cast<const char*>(file.data())), file.size()));
  require_intact(elf_ != nullptr && gelf_getehdr(elf_.get(), &header_) != nullptr);
  require_intact(
      fits(header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize, file.size()));
}

SharedBytes ElfImage::part(std::uint64_t offset, std::uint64_t size) const {
  if (size == 0) return {};
  require_intact(fits(offset, size, file_.size()));
  return file_.slice(offset, size);
}

std::vector<GElf_Phdr> ElfImage::segments() const {
  std::vector<GElf_Phdr> all(header_.e_phnum);
  for (int i = 0; i < header_.e_phnum; ++i)
    require_intact(gelf_getphdr(elf_.get(), i, &all[i]) != nullptr);
  return all;
}

std::vector<GElf_Shdr> ElfImage::sections() const {
  std::vector<GElf_Shdr> all;
  for (Elf_Scn* section = elf_nextscn(elf_.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf_.get(), section))
    require_intact(gelf_getshdr(section, &all.emplace_back()) != nullptr);
  return all;
}

std::optional<SharedBytes> ElfImage::section_named(std::string_view name) const {
  for (const GElf_Shdr& section : sections()) {
    const char* called = elf_strptr(elf_.get(), header_.e_shstrndx, section.sh_name);
    if (called != nullptr && called == name) return part(section.sh_offset, section.sh_size);
  }
  return std::nullopt;
}

SymbolTable ElfImage::symbols() const {
  std::vector<Symbol> found;
  for (const GElf_Shdr& section : sections()) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const SharedBytes table = part(section.sh_offset, section.sh_size);
    for (std::size_t at = 0; fits(at, sizeof(Elf64_Sym), table.size()); at += sizeof(Elf64_Sym)) {
      const auto symbol = load_unaligned<Elf64_Sym>(table.data() + at);
      const char* name = elf_strptr(elf_.get(), section.sh_link, symbol.st_name);
      const bool has_place =
          ELF64_ST_TYPE(symbol.st_info) <= STT_FUNC && symbol.st_shndx != SHN_UNDEF;
      // Names with $ or .L are the assembler's own marks.
      if (!has_place || name == nullptr || *name == 0 || *name == '$' ||
          std::string_view(name).starts_with(".L"))
        continue;
      found.push_back(
          {name, symbol.st_value, symbol.st_size, ELF64_ST_BIND(symbol.st_info) != STB_LOCAL});
    }
    break;
  }
  return SymbolTable(std::move(found));
}

}  // namespace tvp
