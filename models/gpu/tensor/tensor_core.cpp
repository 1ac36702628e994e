#include "models/gpu/tensor/tensor_core.h"

#include <algorithm>
#include <cmath>

#include "models/numerics/float_formats.h"
#include "models/numerics/kernels.h"
#include "support/bytes.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kLargestMatrix = 1024;
constexpr std::size_t kLargestFragment = 16;

template <class T>
using Matrix = std::array<T, kLargestMatrix>;

// A fragment's rows side by side, and one of zeros for the padding.
class Staged {
 public:
  Staged() = default;
  Staged(const Fragment& fragment, const Row* rows, const Registers& registers) {
    for (int i = 0; i < fragment.rows; ++i) rows_[i] = registers[rows[i]];
    rows_[fragment.rows] = rows_[fragment.rows + 1] = {};
  }

  template <class T>
  T get(std::size_t element) const {
    if constexpr (sizeof(T) == 8) {
      const Lanes* pair = &rows_[element / kWarpSize * 2];
      return std::bit_cast<T>(
          std::array{pair[0][element % kWarpSize], pair[1][element % kWarpSize]});
    } else {
      return load_unaligned<T>(reinterpret_cast<const std::byte*>(&rows_) + element * sizeof(T));
    }
  }

  template <class T>
  void set(std::size_t element, T value) {
    if constexpr (sizeof(T) == 8) {
      for (const int half : {0, 1})
        rows_[element / kWarpSize * 2 + half][element % kWarpSize] =
            static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> 32 * half);
    } else {
      store_unaligned(reinterpret_cast<std::byte*>(&rows_) + element * sizeof(T), value);
    }
  }

  void write(const std::vector<Row>& rows, const Registers& registers) const {
    for (std::size_t i = 0; i < rows.size(); ++i) registers[rows[i]] = rows_[i];
  }

 private:
  std::array<Lanes, kLargestFragment + 2> rows_;
};

// Every type but the 32-bit integers and fp64 is exact in a float.
void unpack(const Fragment& fragment, const Staged& staged, Matrix<float>& matrix) {
  const auto each = [&](auto value_of) {
    std::ranges::transform(fragment.holders, matrix.begin(), value_of);
  };
  const Type type = fragment.type;
  if (type == Type::kF16)
    return each([&](std::size_t i) { return from_f16(staged.get<std::uint16_t>(i)); });
  if (type == Type::kBf16)
    return each([&](std::size_t i) { return from_bf16(staged.get<std::uint16_t>(i)); });
  if (bits_of(type) == 32) {
    const std::uint32_t kept = type == Type::kTf32 ? 0xFFFFE000 : 0xFFFFFFFF;
    return each(
        [&](std::size_t i) { return std::bit_cast<float>(staged.get<std::uint32_t>(i) & kept); });
  }
  if (is_real(type))
    return each([&](std::size_t i) {
      return static_cast<float>(about(type).format.decode(staged.get<std::uint8_t>(i)));
    });
  each([&, bits = bits_of(type), has_sign = is_signed(type)](std::size_t i) {
    const std::uint64_t byte = staged.get<std::uint8_t>(i * bits / 8);
    return static_cast<float>(
        static_cast<std::int32_t>(extended(byte >> i * bits % 8, bits, has_sign)));
  });
}

// A chain of fused multiply-adds.
void multiply_doubles(const MatrixProduct& product, const Staged& left, const Staged& right,
                      const Staged& addend, Staged& result) {
  const std::size_t pitch = round_up(product.n, kTensorColumns);
  for (std::size_t i = 0; i < product.m * pitch; ++i) {
    auto sum = addend.get<double>(product.addend.holders[i]);
    for (std::size_t k = 0; k < product.k; ++k)
      sum = std::fma(left.get<double>(product.left.holders[i / pitch * product.k + k]),
                     right.get<double>(product.right.holders[k * pitch + i % pitch]), sum);
    result.set(product.result.holders[i], sum);
  }
}

void multiply_narrow(const MatrixProduct& product, const Staged& left, const Staged& right,
                     const Staged& addend, Staged& result) {
  const std::size_t m = product.m, k = product.k, pitch = round_up(product.n, kTensorColumns);
  const std::vector<std::uint16_t>& holders = product.result.holders;
  alignas(64) Matrix<float> a, b, c;
  unpack(product.left, left, a);
  unpack(product.right, right, b);
  if (product.result.type == Type::kS32) {
    kernels().multiply_add(
        {a.data(), b.data(), false, c.data(), m, pitch, k, k, pitch, pitch, true});
    for (std::size_t i = 0; i < holders.size(); ++i) {
      const std::int64_t sum =
          addend.get<std::int32_t>(holders[i]) + static_cast<std::int64_t>(c[i]);
      result.set(holders[i],
                 static_cast<std::int32_t>(product.saturates
                                               ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX)
                                               : sum));
    }
    return;
  }
  unpack(product.addend, addend, c);
  for (std::size_t batch = 0; batch < product.batches; ++batch)
    tensor_product(product.rule, {m, product.n, k, &a[batch * m * k], &b[batch * k * pitch],
                                  &c[batch * m * pitch]});
  if (product.result.type == Type::kF32) {
    for (std::size_t i = 0; i < holders.size(); ++i) result.set(holders[i], c[i]);
    return;
  }
  for (std::size_t i = 0; i < holders.size(); ++i)
    result.set(holders[i], static_cast<std::uint16_t>(formats::kFp16.encode(c[i])));
}

template <bool kGathers>
void permute(const MatrixTransfer& transfer, const Lanes* from, Lanes* to) {
  const auto move = [&]<class T>(T) {
    const auto* source = reinterpret_cast<const std::byte*>(from);
    auto* target = reinterpret_cast<std::byte*>(to);
    std::size_t i = 0;
    for (const std::size_t other : transfer.sources) {
      std::memcpy(target + (kGathers ? i : other) * sizeof(T),
                  source + (kGathers ? other : i) * sizeof(T), sizeof(T));
      ++i;
    }
  };
  if (transfer.element_bytes == 4) return move(std::uint32_t());
  if (transfer.element_bytes == 2) return move(std::uint16_t());
  move(std::uint8_t());
}

}  // namespace

void multiply(const MatrixProduct& product, const LaneWork& work, const Registers& registers) {
  const Row* rows = work.reads.data();
  const Staged left(product.left, rows, registers);
  const Staged right(product.right, rows + product.left.rows, registers);
  const Staged addend(product.addend, rows + product.left.rows + product.right.rows, registers);
  Staged result;
  (product.result.type == Type::kF64 ? multiply_doubles : multiply_narrow)(product, left, right,
                                                                           addend, result);
  result.write(work.writes, registers);
}

void chunks_to_fragment(const MatrixTransfer& transfer, const Lanes* chunks, Lanes* fragment) {
  permute<true>(transfer, chunks, fragment);
}

void fragment_to_chunks(const MatrixTransfer& transfer, const Lanes* fragment, Lanes* chunks) {
  permute<false>(transfer, fragment, chunks);
}

}  // namespace tvp::gpu
