#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "compiler/ir/tensor/view.h"
#include "compiler/tpu/collectives/arrival_flags.h"
#include "compiler/tpu/target_config.h"
#include "compiler/tpu/tasks/command_stream.h"
#include "models/isa/address_map.h"
#include "models/isa/registers.h"
#include "models/numerics/element_type.h"

namespace tvp {

// A strided part of a buffer, cut into tiles. Sizes and strides are in elements, outermost first.
class TiledBox {
 public:
  static constexpr std::int64_t kMostElements = isa::kMaxTileElements / 2;  // of a tile

  // Only its outermost dimension of more than one element can fall short, so its elements are
  // dense under the strides of a full tile.
  struct Tile {
    Expr offset;
    std::vector<Expr> extents;
  };

  TiledBox(Shape sizes, Shape strides, std::int64_t most_elements);

  std::int64_t tiles() const { return tiles_; }
  std::int64_t tile_elements() const { return element_count(tile_); }
  const Shape& strides() const { return strides_; }
  Shape dense_strides() const { return View::dense(tile_).strides; }
  Tile tile(task::Builder& code, Expr number) const;

 private:
  Shape sizes_, strides_, tile_;
  std::int64_t tiles_ = 1;
};

// What collectives are made of: tiles that are copied between chips, and added on a VPU.
//
// The work goes in phases. A phase starts when the chip's cores have ended the one before, and
// what it needs from other chips it knows by counting arrivals in flags.
class ExchangeStream {
 public:
  // Smaller ones would mostly cost commands.
  static constexpr std::int64_t kSmallestMessage = 16 * kKiB;

  struct Place {
    Expr address;
    Shape strides;
  };
  struct Arrival {
    int flag;
    Expr count;
  };
  struct Target {
    Place place;
    Expr chip = -1;  // this one
    int flag = 0;    // counts it there, on every core
  };

  // HBM from `hbm_used` on is free. A stream `is_in_background` beside kernels: its
  // fences then go through its own DMA queue, and not through the sync queue that those use.
  ExchangeStream(CommandStream& stream, std::uint64_t& hbm_used,
                 const CompilerProfile& profile = {}, bool is_in_background = false);

  CommandStream& commands() { return stream_; }
  task::Builder& code() { return stream_.code(); }
  const ChipConfig& chip() const { return chip_; }
  const CompilerProfile& profile() const { return profile_; }
  bool is_in_background() const { return is_in_background_; }
  ElementType type() const { return type_; }
  void set_type(ElementType type) { type_ = type; }

  static std::int64_t room_for(std::int64_t bytes) { return round_up(bytes, kKiB); }
  std::int64_t allocate(std::int64_t bytes);
  // From now on, in place of the end of HBM.
  void allocate_from(std::uint64_t address) { scratch_ = static_cast<std::int64_t>(address); }

  ArrivalFlags& flags() { return flags_; }
  // Right after a drain: all counts start again from 0. So the code of a loop or a branch needs the
  // same thresholds, however often it has run.
  void restart_counts();

  // A collective is one task. It starts after the one before, and once its buffers allow.
  void begin(std::string name, std::uint32_t layer, ElementType type, bool is_live = false,
             const std::vector<task::Access>& accesses = {});
  void end();
  // The first two cores share the work. `body` is told which of so many it is for.
  void on_each_core(const std::function<void(int core, int cores)>& body);
  // `arrivals_of` gives up to three for each of two halves of the work.
  void end_phase(const std::function<std::vector<Arrival>(int half)>& arrivals_of = nullptr);

  // Cuts dense elements into at most so many.
  TiledBox messages_of(std::int64_t elements, std::int64_t most) const;
  // The VPU adds the dense tiles at `addends` on the way.
  void copy(const TiledBox::Tile& tile, const Place& source, const Target& target,
            const std::vector<Arrival>& after, const std::vector<Expr>& addends = {},
            std::optional<Queues> queue = std::nullopt);
  // Dense elements, within the chip. The first core does it, and the phase goes on.
  void copy_locally(const Expr& source, const Expr& target, std::int64_t elements);
  // Adds one to the flag of a chip, and moves nothing.
  void signal(const Expr& chip, int flag);

 private:
  void wait_for_phase(Draft& draft, const std::vector<Arrival>& arrivals) const;
  void fence(int half, const std::function<void(Draft&)>& add_waits,
             const std::vector<task::Access>& accesses = {});

  CommandStream& stream_;
  const ChipConfig& chip_;
  CompilerProfile profile_;
  std::uint64_t& hbm_used_;
  bool is_in_background_;
  Queues queue_;
  std::optional<std::int64_t> scratch_;
  ElementType type_ = ElementType::kF32;
  bool is_live_ = false;
  std::int64_t phases_ = 0;
  ArrivalFlags flags_;
};

}  // namespace tvp
