// Sparse storage, walks and borrowed tiles, against a flat array and plain nested loops.

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "models/common/sparse_storage.h"
#include "models/common/tile_data.h"
#include "support/arithmetic.h"

namespace tvp {
namespace {

using Bytes = std::vector<std::byte>;

class Storage : public testing::Test {
 protected:
  static constexpr std::int64_t kSize = 1 << 16;

  struct Walk {
    std::uint64_t address;
    Strided strided;
    std::vector<std::int64_t> byte_addresses;
  };

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  Bytes bytes(std::size_t count) {
    Bytes result(count);
    for (std::byte& value : result) value = static_cast<std::byte>(random_());
    return result;
  }

  Walk walk() {
    const std::int64_t element = 1 << below(4);
    Walk result = {static_cast<std::uint64_t>(kSize / 2 + below(1000)), Strided(element), {}};
    std::vector<std::int64_t> starts = {static_cast<std::int64_t>(result.address)};
    for (std::int64_t loops = below(5); loops > 0; --loops) {
      const std::int64_t count = 1 + below(starts.size() < 200 ? 40 : 3);
      const std::int64_t stride = below(3) == 0 ? element : below(300) - 150;
      result.strided.add_loop(count, stride);
      for (const std::int64_t start : std::exchange(starts, {})) {
        for (std::int64_t i = 0; i < count; ++i) starts.push_back(start + i * stride);
      }
    }
    for (const std::int64_t start : starts) {
      for (std::int64_t i = 0; i < element; ++i) result.byte_addresses.push_back(start + i);
    }
    return result;
  }

  void change_at_random(SparseStorage& storage) {
    if (below(2) == 0) {
      const Bytes data = bytes(below(9000));
      const std::int64_t address = below(kSize - std::ssize(data));
      std::ranges::copy(data, flat.begin() + address);
      return below(2) == 0 ? storage.write(address, data)
                           : storage.back(address, SharedBytes::adopt(data));
    }
    const Walk to = walk();
    const Bytes data = bytes(to.byte_addresses.size());
    for (std::size_t i = 0; i < data.size(); ++i) flat[to.byte_addresses[i]] = data[i];
    storage.scatter(to.address, to.strided, 0, to.strided.elements(), data.data());
  }

  Bytes flat = Bytes(kSize);

 private:
  std::mt19937 random_{1};
};

TEST_F(Storage, ReadsWhatAFlatArrayWould) {
  for (int round = 0; round < 40; ++round) {
    SparseStorage storage(8 + round % 8);
    flat = Bytes(kSize);
    for (int step = 0; step < 30; ++step) {
      change_at_random(storage);
      const Walk from = walk();
      Bytes expected;
      for (const std::int64_t address : from.byte_addresses) expected.push_back(flat[address]);

      Bytes scratch(expected.size());
      from.strided.gather(flat.data() + from.address, scratch.data());
      ASSERT_EQ(scratch, expected);

      TileData tile(storage, from.address, {from.strided});
      const std::int64_t first = below(from.strided.elements()) * from.strided.element_bytes();
      const std::byte* tail = tile.read(first, expected.size() - first, scratch.data());
      ASSERT_TRUE(std::equal(expected.begin() + first, expected.end(), tail));

      tile.own();
      change_at_random(storage);
      ASSERT_TRUE(std::equal(expected.begin(), expected.end(), tile.own()));
    }
  }
}

TEST_F(Storage, OnlyAWriteAllocates) {
  SparseStorage storage(12);
  Bytes data = bytes(10);
  storage.back(kGiB, SharedBytes::adopt(bytes(kMiB)));
  storage.read(31 * kGiB, data);
  EXPECT_EQ(data, Bytes(10));
  EXPECT_EQ(storage.allocated_bytes(), 0);
  storage.write(31 * kGiB, data);
  EXPECT_EQ(storage.allocated_bytes(), 4096);
}

}  // namespace
}  // namespace tvp
