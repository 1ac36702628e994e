#include "models/gpu/tensor/matrix_layouts.h"

#include <utility>

#include "models/gpu/lanes/rows.h"

namespace tvp::gpu {
namespace {

struct Place {
  int row, col, batch = 0;
};

Place size_of(const MatrixForm& form, Role role) {
  return {role == Role::kB ? form.k : form.m, role == Role::kA ? form.k : form.n};
}

// Volta's own instruction: each quarter of the warp makes a product of its own.
bool is_by_quarters(const MatrixForm& form, Type input) {
  return !form.is_wmma && form.m == 8 && form.k == 4 && input != Type::kF64;
}

Place volta_place(const MatrixForm& form, Role role, Type type, int lane, int i) {
  const int t = lane % 4, quarter = lane / 4 % 4, half = 4 * (lane / 16);
  const bool is_along_k =
      form.is_wmma || (role == Role::kA ? form.is_a_by_rows : !form.is_b_by_rows);
  Place place = is_along_k ? Place{t + half, i} : Place{i + half, t};
  if (role == Role::kB) std::swap(place.row, place.col);
  if (role == Role::kC)
    place = type == Type::kF16 ? Place{t + half, i}
                               : Place{(lane & 1) + (i & 2) + half, (i & 4) + (lane & 2) + (i & 1)};
  if (!form.is_wmma) return {place.row, place.col, quarter};
  return {place.row + (role == Role::kB ? 0 : 8 * (quarter % 2)),
          place.col + (role == Role::kA ? 0 : 8 * (quarter / 2))};
}

// From Turing on, a register holds a block of eight rows, four lanes to a row.
Place place_of(const MatrixForm& form, Role role, Type type, int lane, int i) {
  if (is_by_quarters(form, type) || (form.is_wmma && form.is_on_volta && form.m == form.n))
    return volta_place(form, role, type, lane, i);
  const Place size = size_of(form, role);
  const int run = role == Role::kC ? 2 : std::max(1, 32 / bits_of(type));
  const int block = i / run % (size.row * size.col / kWarpSize / run);
  const int along = run * (lane % 4) + i % run, across = lane / 4;
  if (role == Role::kB) {
    const int deep = form.k / (4 * run);
    return {along + 4 * run * (block % deep), across + 8 * (block / deep)};
  }
  return {across + 8 * (block % (form.m / 8)), along + 4 * run * (block / (form.m / 8))};
}

Fragment fragment_of(const MatrixForm& form, Role role, Type type, bool is_transposed,
                     int batches) {
  Place size = size_of(form, role);
  const int bits = bits_of(type), in_row = std::max(1, 32 / bits);
  const int rows = form.is_on_volta || batches > 1 ? form.rows_of(role, type)
                                                   : size.row * size.col * bits / 32 / kWarpSize;
  const int elements = rows * 32 / bits;
  if (is_transposed) std::swap(size.row, size.col);
  const bool is_left = role == (is_transposed ? Role::kB : Role::kA);
  const int pitch = is_left ? size.col : round_up<int>(size.col, kTensorColumns);
  Fragment fragment = {type, rows, {}};
  fragment.holders.assign(batches * size.row * pitch, elements * kWarpSize);
  for (int i = elements - 1; i >= 0; --i) {
    for (int lane = kWarpSize - 1; lane >= 0; --lane) {
      Place place = place_of(form, role, type, lane, i);
      if (is_transposed) std::swap(place.row, place.col);
      fragment.holders.at((place.batch * size.row + place.row) * pitch + place.col) =
          (i / in_row * kWarpSize + lane) * in_row + i % in_row;
    }
  }
  return fragment;
}

std::uint16_t source_of(const MatrixTransfer& transfer, int line, int byte) {
  const int chunk = byte / transfer.chunk_bytes * transfer.lines + line;
  const int word =
      chunk / kWarpSize * MatrixTransfer::kChunkWords + byte % transfer.chunk_bytes / 4;
  return ((word * kWarpSize + chunk % kWarpSize) * 4 + byte % 4) / transfer.element_bytes;
}

}  // namespace

int MatrixForm::rows_of(Role role, Type type) const {
  if (is_wmma && role != Role::kC && type == Type::kF16) return 8;
  const Place size = size_of(*this, role);
  return (is_by_quarters(*this, type) ? 4 : 1) * size.row * size.col * bits_of(type) / 32 /
         kWarpSize;
}

MatrixProduct product_of(const MatrixForm& form, Type d, Type a, Type b, Type c) {
  const bool is_transposed = form.n < form.m && std::cmp_less(form.n, kTensorColumns);
  const int batches = is_by_quarters(form, a) ? 4 : 1;
  const auto fragment = [&](Role role, Type type) {
    return fragment_of(form, role, type, is_transposed, batches);
  };
  MatrixProduct product = {static_cast<std::size_t>(form.m),
                           static_cast<std::size_t>(form.n),
                           static_cast<std::size_t>(form.k),
                           static_cast<std::size_t>(batches),
                           is_transposed,
                           fragment(Role::kA, a),
                           fragment(Role::kB, b),
                           fragment(Role::kC, c),
                           fragment(Role::kC, d)};
  if (is_transposed) {
    std::swap(product.m, product.n);
    std::swap(product.left, product.right);
  }
  return product;
}

TensorRule tensor_rule(const TensorConfig& config, FloatFormat input, FloatFormat output) {
  return {input, output, input == formats::kTf32 ? ceil_div(config.block, 2) : config.block,
          static_cast<int>(config.aligned_bits)};
}

MatrixTransfer wmma_transfer(const MatrixForm& form, Role role, Type type, bool is_by_rows) {
  const Place size = size_of(form, role);
  const int bits = bits_of(type), line_bytes = (is_by_rows ? size.col : size.row) * bits / 8;
  MatrixTransfer transfer = {is_by_rows ? size.row : size.col, line_bytes,
                             std::min(line_bytes, 16),         false,
                             std::clamp(bits / 8, 1, 4),       {}};
  for (int row = 0; row < form.rows_of(role, type); ++row) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      for (int bit = 32 * row; bit < 32 * (row + 1); bit += 8 * transfer.element_bytes) {
        Place place = place_of(form, role, type, lane, bit / bits);
        if (!is_by_rows) std::swap(place.row, place.col);
        transfer.sources.push_back(
            source_of(transfer, place.row, (place.col * bits + bit % bits) / 8));
      }
    }
  }
  return transfer;
}

MatrixTransfer ldmatrix_transfer(int matrices, bool transposes) {
  MatrixTransfer transfer = {8 * matrices, 16, 16, true, 2, {}};
  for (int matrix = 0; matrix < matrices; ++matrix) {
    for (int element = 0; element < 2 * kWarpSize; ++element) {
      Place place = {element / 8, element % 8};
      if (transposes) std::swap(place.row, place.col);
      transfer.sources.push_back(source_of(transfer, 8 * matrix + place.row, 2 * place.col));
    }
  }
  return transfer;
}

}  // namespace tvp::gpu
