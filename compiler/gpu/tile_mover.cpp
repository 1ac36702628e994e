#include "compiler/gpu/tile_mover.h"

#include <bit>
#include <map>

namespace tvp::gpu {
namespace {

// It spreads the rows of a tile over the banks.
constexpr std::int64_t kRowPadding = 16;

}  // namespace

TileMover::TileMover(PtxWriter& out, const GemmPlan& plan, const Operand& operand,
                     const std::string& thread, const std::string& first_k)
    : out_(out),
      plan_(plan),
      operand_(operand),
      pitch_(operand.is_along_k ? plan.k : operand.outer),
      bytes_(plan.load_bytes(pitch_)),
      shared_element_(plan.uses_tensor_cores ? plan.input_bytes() : 4) {
  const bool is_along_k = operand.is_along_k, transposes = operand.is_transposed_in_shared;
  const std::int64_t rows = is_along_k ? operand.tile_outer : plan.tile.k,
                     cols = is_along_k ? plan.tile.k : operand.tile_outer;
  const std::int64_t run = bytes_ / plan.input_bytes(), in_row = cols / run;
  shared_pitch_ = (transposes ? rows : cols) * shared_element_ + kRowPadding;
  const std::string row = out.word("shr.u32", thread, std::countr_zero<std::uint64_t>(in_row));
  const std::string col = out.word("mul.lo.u32", out.word("and.b32", thread, in_row - 1), run);
  const std::string outer = out.word("add.u32", operand.first_outer, is_along_k ? row : col);
  own_k_ = is_along_k ? col : row;
  const std::string k = out.word("add.u32", first_k, own_k_);
  const std::string element = out.pointer("mad.wide.u32", is_along_k ? outer : k, pitch_,
                                          out.pointer("cvt.u64.u32", is_along_k ? k : outer));
  address_ = out.pointer(
      "add.u64", operand.pointer,
      out.pointer("shl.b64", element, std::countr_zero<std::uint64_t>(plan.input_bytes())));
  shared_address_ = out.word(
      "mad.lo.u32", transposes ? col : row, shared_pitch_,
      out.word("mad.lo.u32", transposes ? row : col, shared_element_, operand.shared_offset));
  if (rows * in_row < plan.threads()) takes_part_ = out.predicate("setp.lt.u32", row, rows);

  std::map<std::int64_t, std::string> inside;
  for (std::int64_t first = 0; first < rows * in_row; first += plan.threads()) {
    Chunk chunk = {first / in_row, first % in_row * run, out.zeros(ceil_div(bytes_, 4)),
                   takes_part_};
    const std::int64_t further = is_along_k ? chunk.row : chunk.col;
    if (operand.outer % operand.tile_outer != 0) {
      if (!inside.contains(further))
        inside[further] = out.predicate("setp.lt.s32", outer, operand.outer - further);
      chunk.is_inside = takes_part_.empty()
                            ? inside[further]
                            : out.predicate("and.pred", inside[further], takes_part_);
    }
    chunks_.push_back(chunk);
  }
}

std::int64_t TileMover::shared_end() const {
  const bool has_k_rows = operand_.is_along_k == operand_.is_transposed_in_shared;
  return operand_.shared_offset + (has_k_rows ? plan_.tile.k : operand_.tile_outer) * shared_pitch_;
}

void TileMover::load(const std::string& k_left) {
  const bool is_ragged = plan_.k % plan_.tile.k != 0;
  const std::string left = is_ragged ? out_.word("sub.s32", k_left, own_k_) : k_left;
  std::map<std::pair<std::int64_t, std::string>, std::string> guards;
  for (const Chunk& chunk : chunks_) {
    const std::int64_t further = !is_ragged ? 0 : operand_.is_along_k ? chunk.col : chunk.row;
    std::string& exists = guards[{further, chunk.is_inside}];
    if (exists.empty())
      exists = chunk.is_inside.empty()
                   ? out_.predicate("setp.gt.s32", left, further)
                   : out_.predicate("setp.gt.and.s32", left, further, chunk.is_inside);
    for (const std::string& word : is_ragged ? chunk.words : Names())
      out_.line("mov.b32 {}, 0", word);
    out_.line("@{} ld.global.nc.{} {}, [{}+{}]", exists, access_type(bytes_),
              vector_of(chunk.words), address_,
              (chunk.row * pitch_ + chunk.col) * plan_.input_bytes());
  }
  out_.line("add.u64 {0}, {0}, {1}", address_,
            plan_.tile.k * (operand_.is_along_k ? 1 : pitch_) * plan_.input_bytes());
}

void TileMover::store(const std::string& buffer) {
  const std::string address = out_.word("add.u32", shared_address_, buffer);
  for (const Chunk& chunk : chunks_) {
    Names words = chunk.words;
    for (std::string& word : words)
      word = plan_.input == Type::kTf32 ? out_.word("cvt.rna.tf32.f32", word) : word;
    if (!operand_.is_transposed_in_shared) {
      out_.line("{}st.shared.{} [{}+{}], {}", guard(takes_part_),
                access_type(std::max(bytes_, shared_element_)), address,
                chunk.row * shared_pitch_ + chunk.col * shared_element_, vector_of(words));
      continue;
    }
    for (std::int64_t i = 0; i < std::ssize(words); ++i)
      out_.line("{}st.shared.b32 [{}+{}], {}", guard(takes_part_), address,
                (chunk.col + i) * shared_pitch_ + chunk.row * shared_element_, words[i]);
  }
}

}  // namespace tvp::gpu
