
#include <algorithm>
#include <memory>

#include "compiler/program/elf_file.h"
#include "compiler/program/firmware_reader.h"
#include "compiler/program/manifest.h"
#include "models/isa/address_map.h"
#include "support/arithmetic.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/strided.h"

namespace tvp {
namespace {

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
  require_intact(constant.shape.size() == constant.strides.size() &&
                 constant.shape.size() <= Strided::kMaxLoops && constant.offset >= 0 &&
                 constant.offset < elements);
  for (std::size_t d = 0; d < constant.shape.size(); ++d) {
    const std::int64_t longest = elements / std::max<std::int64_t>(1, constant.shape[d] - 1);
    require_intact(constant.strides[d] >= -longest && constant.strides[d] <= longest);
  }
}

Program parse(const SharedBytes& file) {
  const ElfImage elf(file);
  check_machine(elf.header());
  const std::optional<SharedBytes> manifest = elf.section_named(kManifestSection);
  if (!manifest) return read_firmware(elf);
  Program program =
      read_manifest({reinterpret_cast<const char*>(manifest->data()), manifest->size()});
  check_tensors(program.inputs, program.hbm_bytes);
  check_tensors(program.outputs, program.hbm_bytes);
  check_tensors(program.constants, program.hbm_bytes);
  std::ranges::for_each(program.constants, check_layout);
  program.entry = elf.header().e_entry;
  for (const GElf_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD) continue;
    SharedBytes bytes = elf.part(segment.p_offset, segment.p_filesz);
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
  require(is_elf(file), "{}: it is not an ELF file", path.string());
  return in_context(path.string(), [&] { return parse(file); });
}

}  // namespace tvp
