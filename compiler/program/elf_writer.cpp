#include <elf.h>

#include <ostream>

#include "compiler/program/elf_file.h"
#include "compiler/program/manifest.h"
#include "models/isa/address_map.h"
#include "support/arithmetic.h"
#include "support/files.h"

namespace tvp {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSectionNames = "\0.rodata\0.text\0.hbm\0.tensorvp\0.shstrtab\0"sv;
constexpr std::uint64_t kAlignment = 8;

Elf64_Shdr section(std::string_view name, Elf64_Word type, Elf64_Xword flags, std::uint64_t address,
                   std::uint64_t offset, std::uint64_t size) {
  return {static_cast<Elf64_Word>(kSectionNames.find(name)),
          type,
          flags,
          address,
          offset,
          size,
          0,
          0,
          1,
          0};
}

}  // namespace

void write_elf(const Program& program, std::ostream& out) {
  const std::string manifest = write_manifest(program);
  const std::uint64_t templates = program.entry - isa::kProgramRam;
  const std::uint64_t ram_size = program.ram.size();
  const std::uint64_t hbm_size =
      program.hbm.empty()
          ? 0
          : program.hbm.back().address + program.hbm.back().bytes.size() - isa::kHbm;

  std::array<Elf64_Phdr, 2> segments{};
  const std::uint64_t ram_at = sizeof(Elf64_Ehdr) + sizeof segments;
  const std::uint64_t hbm_at = round_up(ram_at + ram_size, kAlignment);
  const std::uint64_t manifest_at = hbm_at + hbm_size;
  const std::uint64_t names_at = manifest_at + manifest.size();
  const std::uint64_t sections_at = round_up(names_at + kSectionNames.size(), kAlignment);
  segments = {{{PT_LOAD, PF_R | PF_X, ram_at, isa::kProgramRam, isa::kProgramRam, ram_size,
                ram_size, kAlignment},
               {PT_LOAD, PF_R, hbm_at, isa::kHbm, isa::kHbm, hbm_size, hbm_size, kAlignment}}};
  const std::array sections = {
      Elf64_Shdr{},
      section(".rodata", SHT_PROGBITS, SHF_ALLOC, isa::kProgramRam, ram_at, templates),
      section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, program.entry, ram_at + templates,
              ram_size - templates),
      section(".hbm", SHT_PROGBITS, SHF_ALLOC, isa::kHbm, hbm_at, hbm_size),
      section(kManifestSection, SHT_PROGBITS, 0, 0, manifest_at, manifest.size()),
      section(".shstrtab", SHT_STRTAB, 0, 0, names_at, kSectionNames.size())};
  const Elf64_Ehdr header = {
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_EXEC,
      .e_machine = EM_RISCV,
      .e_version = EV_CURRENT,
      .e_entry = program.entry,
      .e_phoff = sizeof(Elf64_Ehdr),
      .e_shoff = sections_at,
      .e_flags = 0,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = segments.size(),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = sections.size(),
      .e_shstrndx = sections.size() - 1};

  std::uint64_t position = 0;
  const auto put = [&](std::uint64_t at, auto items) {
    for (; position < at; ++position) out.put(0);
    write_bytes(out, std::as_bytes(items));
    position += items.size_bytes();
  };
  put(0, std::span(&header, 1));
  put(sizeof header, std::span(segments));
  put(ram_at, program.ram.span());
  for (const Segment& segment : program.hbm)
    put(hbm_at + segment.address - isa::kHbm, segment.bytes.span());
  put(manifest_at, std::span(manifest));
  put(names_at, std::span(kSectionNames));
  put(sections_at, std::span(sections));
}

}  // namespace tvp
