#include <elf.h>

#include <ostream>

#include "compiler/program/elf_file.h"
#include "compiler/program/manifest.h"
#include "models/isa/address_map.h"
#include "support/arithmetic.h"
#include "support/files.h"
#include "support/input_error.h"

namespace tvp {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSectionNames =
    "\0.rodata\0.text\0.hbm\0.tensorvp\0.tensorvp.data\0.shstrtab\0"sv;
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

// Constants that lie close together share a segment, with zeros between them.
std::vector<Elf64_Phdr> hbm_segments(const std::vector<Segment>& constants) {
  constexpr std::uint64_t kLongestGap = 64 * kKiB, kMostSegments = 60'000;
  std::vector<Elf64_Phdr> segments;
  for (const auto& [address, bytes] : constants) {
    if (segments.empty() ||
        address - segments.back().p_paddr - segments.back().p_filesz > kLongestGap)
      segments.push_back({PT_LOAD, PF_R, 0, address, address, 0, 0, kAlignment});
    segments.back().p_filesz = segments.back().p_memsz =
        address + bytes.size() - segments.back().p_paddr;
  }
  require(segments.size() <= kMostSegments, "its constants lie in more than {} places of HBM",
          kMostSegments);
  return segments;
}

Elf64_Ehdr header_for(std::uint64_t entry, std::size_t segments, std::size_t sections,
                      std::uint64_t sections_at) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
          .e_type = ET_EXEC,
          .e_machine = EM_RISCV,
          .e_version = EV_CURRENT,
          .e_entry = entry,
          .e_phoff = sizeof(Elf64_Ehdr),
          .e_shoff = sections_at,
          .e_flags = 0,
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_phentsize = sizeof(Elf64_Phdr),
          .e_phnum = static_cast<Elf64_Half>(segments),
          .e_shentsize = sizeof(Elf64_Shdr),
          .e_shnum = static_cast<Elf64_Half>(sections),
          .e_shstrndx = static_cast<Elf64_Half>(sections - 1)};
}

}  // namespace

void write_elf(const ProgramFile& file, std::ostream& out) {
  const Program& program = file.program;
  DataSection data;
  const std::string manifest = write_manifest(file, data);
  // A job of several steps, and a topology, have no code but their parts'.
  const std::uint64_t ram_size = program.ram.size();
  const std::uint64_t entry = ram_size == 0 ? isa::kProgramRam : program.entry;
  const std::uint64_t templates = entry - isa::kProgramRam;

  std::vector<Elf64_Phdr> segments = hbm_segments(program.hbm);
  segments.insert(segments.begin(), {PT_LOAD, PF_R | PF_X, 0, isa::kProgramRam, isa::kProgramRam,
                                     ram_size, ram_size, kAlignment});
  std::uint64_t end = sizeof(Elf64_Ehdr) + segments.size() * sizeof(Elf64_Phdr);
  const auto take = [&end](std::uint64_t size, std::uint64_t alignment) {
    end = round_up(end, alignment) + size;
    return end - size;
  };
  for (Elf64_Phdr& segment : segments) segment.p_offset = take(segment.p_filesz, kAlignment);
  const std::uint64_t ram_at = segments[0].p_offset;
  const std::uint64_t data_at = take(data.size, DataSection::kAlignment);
  const std::uint64_t manifest_at = take(manifest.size(), 1);
  const std::uint64_t names_at = take(kSectionNames.size(), 1);
  const std::uint64_t sections_at = take(0, kAlignment);

  std::vector sections = {
      Elf64_Shdr{},
      section(".rodata", SHT_PROGBITS, SHF_ALLOC, isa::kProgramRam, ram_at, templates),
      section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, entry, ram_at + templates,
              ram_size - templates)};
  for (const Elf64_Phdr& segment : std::span(segments).subspan(1))
    sections.push_back(section(".hbm", SHT_PROGBITS, SHF_ALLOC, segment.p_paddr, segment.p_offset,
                               segment.p_filesz));
  sections.push_back(section(kDataSection, SHT_PROGBITS, 0, 0, data_at, data.size));
  sections.push_back(section(kManifestSection, SHT_PROGBITS, 0, 0, manifest_at, manifest.size()));
  sections.push_back(section(".shstrtab", SHT_STRTAB, 0, 0, names_at, kSectionNames.size()));
  const Elf64_Ehdr header = header_for(entry, segments.size(), sections.size(), sections_at);

  std::uint64_t position = 0;
  const auto put = [&](std::uint64_t at, auto items) {
    for (; position < at; ++position) out.put(0);
    write_bytes(out, std::as_bytes(items));
    position += items.size_bytes();
  };
  put(0, std::span(&header, 1));
  put(sizeof header, std::span(segments));
  put(ram_at, program.ram.span());
  auto holder = segments.begin() + 1;
  for (const auto& [address, bytes] : program.hbm) {
    if (address > holder->p_paddr + holder->p_filesz) ++holder;
    put(holder->p_offset + address - holder->p_paddr, bytes.span());
  }
  for (const auto& [offset, bytes] : data.parts) put(data_at + offset, bytes.span());
  put(manifest_at, std::span(manifest));
  put(names_at, std::span(kSectionNames));
  put(sections_at, std::span(sections));
}

}  // namespace tvp
