#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "models/gpu/lanes/lane_functions.h"
#include "models/numerics/tensor_dot.h"

namespace tvp::gpu {
namespace {

std::uint32_t awkward_word(std::mt19937& random) {
  constexpr auto kEdges = std::to_array<std::uint32_t>(
      {0, 1, 31, 32, 64, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x7F800000, 0xFF800000, 0x7FF00000,
       0x3F800000, 0x00800000, 0x477FF000, 0x33000000, 0x7C00FC00, 0x7BFF0001});
  return random() % 3 == 0 ? kEdges.at(random() % kEdges.size()) : random();
}

std::vector<Operation> operations_of(Type type) {
  std::vector<Operation> operations;
  for (int code = 0; code < static_cast<int>(Opcode::kExch); ++code) {
    if (code != static_cast<int>(Opcode::kSelp) || element_of(type) != Type::kF16)
      operations.push_back({static_cast<Opcode>(code), type, type});
  }
  for (int compare = 0; compare <= static_cast<int>(Compare::kGe); ++compare)
    operations.push_back({.opcode = Opcode::kSetp,
                          .type = type,
                          .source = type,
                          .compare = static_cast<Compare>(compare)});
  for (const Type source : {Type::kS32, Type::kF16, Type::kF32, Type::kF64})
    operations.push_back({Opcode::kCvt, type, source});
  if (is_whole(type) && bits_of(type) == 32)
    operations.push_back({.opcode = Opcode::kMul, .type = type, .part = Part::kWide});
  return operations;
}

void expect_same_bits(LaneFunction loop, const LaneWork& work, std::mt19937& random) {
  for (int round = 0; round < 50; ++round) {
    std::array<Lanes, 8> fast;
    for (Lanes& row : fast) std::ranges::generate(row, [&] { return awkward_word(random); });
    if (work.operation.opcode == Opcode::kSelp)
      std::ranges::generate(fast[work.reads.back()], [&] { return random() % 2; });
    std::array<Lanes, 8> plain = fast;
    const Mask lanes = round % 2 == 0 ? kAllLanes : random();
    loop(work, work.reads.size(), {{fast.data()}}, lanes);
    evaluate_lanes(work, work.reads.size(), {{plain.data()}}, lanes);
    ASSERT_EQ(fast, plain) << static_cast<int>(work.operation.opcode) << " of "
                           << about(work.operation.type).name;
  }
}

TEST(Lanes, EverySimdLoopGivesTheDefinitionsBits) {
  using enum Type;
  std::mt19937 random(1);
  int loops = 0;
  for (const Type type : {kB32, kU32, kS32, kB64, kU64, kS64, kF16, kF16x2, kF32, kF64}) {
    for (Operation operation : operations_of(type)) {
      const bool shifts = operation.opcode == Opcode::kShl || operation.opcode == Opcode::kShr;
      if (bits_of(operation.opcode == Opcode::kCvt ? operation.source : type) == 64)
        operation.wide_sources = shifts ? 1 : 7;
      for (std::size_t shape = 0; shape < 12; ++shape) {
        LaneWork work = {{0, 1}, {2, 3, 4, 5, 6, 7}, operation};
        work.writes.resize(1 + shape % 2);
        work.reads.resize(1 + shape / 2);
        const LaneFunction loop =
            simd_lanes().choose(operation, work.writes.size(), work.reads.size());
        if (loop == evaluate_lanes) continue;
        expect_same_bits(loop, work, random);
        ++loops;
      }
    }
  }
  EXPECT_GT(loops, 150);
}

TEST(TensorDot, SimdGivesTheDefinitionsBits) {
  std::mt19937 random(2);
  constexpr std::size_t kRows = 4, kDepth = 32;
  for (const TensorRule& rule : {TensorRule{formats::kFp16, formats::kFp32, 4, 23},
                                 {formats::kBf16, formats::kFp32, 8, 24},
                                 {formats::kTf32, formats::kFp32, 4, 24},
                                 {formats::kFp16, formats::kFp32, 16, 25}}) {
    for (const int spread : {1, 8, 30, 140}) {
      const auto values = [&](std::size_t count, FloatFormat format) {
        std::vector<float> made(count);
        for (float& value : made) {
          const double real =
              std::ldexp(std::normal_distribution()(random),
                         std::uniform_int_distribution(-spread, spread / 3)(random));
          value = random() % 8 == 0 ? 0 : static_cast<float>(format.rounded(real));
        }
        return made;
      };
      const std::vector<float> a = values(kRows * kDepth, rule.input),
                               b = values(kDepth * kTensorColumns, rule.input);
      const std::vector<float> c = values(kRows * kTensorColumns, rule.output);
      std::vector<float> d = c;
      tensor_product(rule, {kRows, kTensorColumns, kDepth, a.data(), b.data(), d.data()});
      for (std::size_t i = 0; i < d.size(); ++i) {
        std::array<float, kDepth> column;
        for (std::size_t k = 0; k < kDepth; ++k)
          column[k] = b[k * kTensorColumns + i % kTensorColumns];
        float sum = c[i];
        for (std::size_t k = 0; k < kDepth; k += rule.block)
          sum =
              tensor_block(rule, std::span(a).subspan(i / kTensorColumns * kDepth + k, rule.block),
                           std::span(column).subspan(k, rule.block), sum);
        ASSERT_EQ(std::bit_cast<std::uint32_t>(d[i]), std::bit_cast<std::uint32_t>(sum)) << spread;
      }
    }
  }
}

TEST(SmallFloats, Fp16IsTheCompilers) {
  std::mt19937 random(3);
  for (int i = 0; i < 100'000; ++i) {
    const float value = std::ldexp(static_cast<float>(static_cast<int>(random() % 16384) - 8192),
                                   static_cast<int>(random() % 48) - 40);
    const auto half = static_cast<_Float16>(value);
    ASSERT_EQ(formats::kFp16.encode(value), std::bit_cast<std::uint16_t>(half)) << value;
    ASSERT_EQ(formats::kFp16.decode(std::bit_cast<std::uint16_t>(half)), static_cast<double>(half));
  }
}

}  // namespace
}  // namespace tvp::gpu
