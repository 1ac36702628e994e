#include <gelf.h>

#include <memory>

#include <algorithm>
#include "models/isa/address_map.h"
#include "software/program/elf_file.h"
#include "software/program/manifest.h"
#include "support/arithmetic.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/strided.h"

namespace tvp {
namespace {

void intact(bool condition) { require(condition, "the ELF file is truncated or damaged"); }

SharedBytes part_of(const SharedBytes& file, std::uint64_t offset, std::uint64_t size) {
  intact(fits(offset, size, file.size()));
  return file.slice(offset, size);
}

SharedBytes manifest_of(Elf* elf, const GElf_Ehdr& header, const SharedBytes& file) {
  intact(fits(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize, file.size()));
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr entry;
    intact(gelf_getshdr(section, &entry) != nullptr);
    const char* name = elf_strptr(elf, header.e_shstrndx, entry.sh_name);
    if (name != nullptr && name == kManifestSection)
      return part_of(file, entry.sh_offset, entry.sh_size);
  }
  throw InputError("it has no {} section: only programs from 'tensorvp compile' can run",
                   kManifestSection);
}

template <class Stored>
void check_tensors(const std::vector<Stored>& tensors, std::uint64_t hbm_bytes) {
  for (const Stored& tensor : tensors) {
    require(tensor.stored_bytes() == 0 ||
                fits(tensor.address - isa::kHbm, tensor.stored_bytes(), hbm_bytes),
            "tensor '{}' lies outside the program's HBM", tensor.name);
  }
}

void check_layout(const PackedConstant& constant) {
  const std::int64_t elements = element_count({constant.elements});
  intact(constant.shape.size() == constant.strides.size() &&
         constant.shape.size() <= Strided::kMaxLoops && constant.offset >= 0 &&
         constant.offset < elements);
  for (std::size_t d = 0; d < constant.shape.size(); ++d) {
    const std::int64_t longest = elements / std::max<std::int64_t>(1, constant.shape[d] - 1);
    intact(constant.strides[d] >= -longest && constant.strides[d] <= longest);
  }
}

Program parse(const SharedBytes& file) {
  elf_version(EV_CURRENT);
  // libelf only reads the image, though it asks for a mutable one.
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(const_cast<char*>(reinterpret_cast<const char*>(file.data())), file.size()),
      elf_end);
  GElf_Ehdr header{};
  intact(elf != nullptr && gelf_getehdr(elf.get(), &header) != nullptr);
  require(header.e_machine == EM_RISCV && header.e_ident[EI_CLASS] == ELFCLASS64,
          "it is not a 64-bit RISC-V program");

  const SharedBytes manifest = manifest_of(elf.get(), header, file);
  Program program =
      read_manifest({reinterpret_cast<const char*>(manifest.data()), manifest.size()});
  check_tensors(program.inputs, program.hbm_bytes);
  check_tensors(program.outputs, program.hbm_bytes);
  check_tensors(program.constants, program.hbm_bytes);
  std::ranges::for_each(program.constants, check_layout);
  program.entry = header.e_entry;
  for (int i = 0; i < header.e_phnum; ++i) {
    GElf_Phdr segment;
    intact(gelf_getphdr(elf.get(), i, &segment) != nullptr);
    if (segment.p_type != PT_LOAD) continue;
    SharedBytes bytes = part_of(file, segment.p_offset, segment.p_filesz);
    if (segment.p_paddr == isa::kProgramRam) {
      program.ram = std::move(bytes);
    } else {
      program.hbm.push_back({segment.p_paddr, std::move(bytes)});
    }
  }
  return program;
}

}  // namespace

bool is_elf(const SharedBytes& file) {
  return file.size() >= SELFMAG && std::memcmp(file.data(), ELFMAG, SELFMAG) == 0;
}

Program read_elf(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return in_context(path.string(), [&] { return parse(file); });
}

}  // namespace tvp
