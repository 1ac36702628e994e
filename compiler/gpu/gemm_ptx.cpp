#include <bit>
#include <optional>
#include <utility>

#include "compiler/gpu/tile_mover.h"

namespace tvp::gpu {
namespace {

constexpr std::int64_t kSide = 16;  // of a tensor core's tile
constexpr std::int64_t kRun = 4;    // of a thread's rows and columns, that lie together

// The next tiles are on their way into registers while those in one half of shared memory are
// multiplied, so each step needs one barrier.
class GemmWriter {
 public:
  explicit GemmWriter(const GemmPlan& plan)
      : plan_(plan),
        tile_(plan.tile),
        thread_(out_.word("mov.u32", "%tid.x")),
        first_m_(out_.word("mul.lo.u32", out_.word("mov.u32", "%ctaid.y"), tile_.m)),
        first_n_(out_.word("mul.lo.u32", out_.word("mov.u32", "%ctaid.x"), tile_.n)),
        first_k_(out_.word("mul.lo.u32", out_.word("mov.u32", "%ctaid.z"), plan.split_k)),
        a_(out_, plan,
           {parameter("a"), plan.m, tile_.m, first_m_, true, !plan.uses_tensor_cores, 0}, thread_,
           first_k_),
        b_(out_, plan,
           {parameter("b"), plan.n, tile_.n, first_n_, plan.is_b_transposed(), false,
            a_.shared_end()},
           thread_, first_k_) {}

  std::string write() {
    const std::int64_t half = round_up(b_.shared_end(), 32);
    const std::string shared = out_.word("mov.u32", "tiles");
    const std::string k_left =
        out_.word("min.s32", out_.word("sub.s32", plan_.k, first_k_), plan_.split_k);
    const std::string buffer = out_.word("mov.u32", shared),
                      both = out_.word("mad.lo.u32", shared, 2, half);
    for (TileMover* mover : {&a_, &b_}) mover->load(k_left);
    find_own_part();
    sums_ = out_.zeros(tile_.own_m * tile_.own_n / (plan_.uses_tensor_cores ? 32 : 1));
    for (TileMover* mover : {&a_, &b_}) mover->store(buffer);
    out_.line("bar.sync 0");

    out_.label("step");
    out_.line("sub.s32 {0}, {0}, {1}", k_left, tile_.k);
    for (TileMover* mover : {&a_, &b_}) mover->load(k_left);
    const std::string a = out_.word("add.u32", own_a_, buffer),
                      b = out_.word("add.u32", own_b_, buffer);
    plan_.uses_tensor_cores ? multiply_on_tensor_cores(a, b) : multiply_on_lanes(a, b);
    out_.line("sub.u32 {0}, {1}, {0}", buffer, both);
    for (TileMover* mover : {&a_, &b_}) mover->store(buffer);
    const std::string goes_on = out_.predicate("setp.gt.s32", k_left, 0);
    out_.line("bar.sync 0");
    out_.line("@{} bra step", goes_on);

    plan_.uses_tensor_cores ? store_fragments(shared) : store_own_sums();
    return fmt::format(".shared .align 32 .b8 tiles[{}];\n\n{}", 2 * half,
                       out_.entry("gemm(.param .u64 a, .param .u64 b, .param .u64 c)"));
  }

 private:
  std::string parameter(std::string_view name) {
    return out_.pointer("cvta.to.global.u64",
                        out_.pointer("ld.param.u64", fmt::format("[{}]", name)));
  }

  bool is_integer() const { return plan_.input == Type::kS8; }
  std::string_view sum_type() const { return is_integer() ? "s32" : "f32"; }
  std::string_view shape() const { return plan_.input == Type::kTf32 ? "m16n16k8" : "m16n16k16"; }
  Names part(const Names& names, std::int64_t first, std::int64_t count) const {
    return {names.begin() + first, names.begin() + first + count};
  }

  // Where a thread's or a warp's operands start.
  void find_own_part() {
    const bool is_tensor = plan_.uses_tensor_cores;
    const std::int64_t across = tile_.n / tile_.own_n, bytes = plan_.input_bytes();
    const std::string owner = is_tensor ? out_.word("shr.u32", thread_, 5) : thread_;
    own_m_ = out_.word("mul.lo.u32",
                       out_.word("shr.u32", owner, std::countr_zero<std::uint64_t>(across)),
                       is_tensor ? tile_.own_m : kRun);
    own_n_ = out_.word("mul.lo.u32", out_.word("and.b32", owner, across - 1),
                       is_tensor ? tile_.own_n : kRun);
    own_a_ = out_.word("mul.lo.u32", own_m_, is_tensor ? a_.shared_pitch() : 4);
    own_b_ = out_.word("mad.lo.u32", own_n_,
                       !is_tensor                ? 4
                       : plan_.is_b_transposed() ? b_.shared_pitch()
                                                 : bytes,
                       a_.shared_end());
    if (!plan_.is_b_transposed()) return;
    const std::string place = lane_place(a_.shared_pitch(), 4, 4);
    for (const std::string* own : {&own_a_, &own_b_})
      out_.line("add.u32 {0}, {0}, {1}", *own, place);
  }

  // For lanes that lie `in_row` to a row, `step` apart.
  std::string lane_place(std::int64_t pitch, std::int64_t in_row, std::int64_t step) {
    const std::string row = out_.word("shr.u32", out_.word("and.b32", thread_, 31),
                                      std::countr_zero<std::uint64_t>(in_row));
    return out_.word("mad.lo.u32", row, pitch,
                     out_.word("mul.lo.u32", out_.word("and.b32", thread_, in_row - 1), step));
  }

  // A thread's runs of rows, and of columns, are spread over the tile so that a warp reads few
  // banks twice.
  std::int64_t spread(std::int64_t own, std::int64_t own_size, std::int64_t size) const {
    return own / kRun * (size * kRun / own_size) + own % kRun;
  }

  void multiply_on_lanes(const std::string& a, const std::string& b) {
    for (std::int64_t k = 0; k < tile_.k; ++k) {
      const auto read = [&](const std::string& address, const TileMover& mover,
                            std::int64_t own_size, std::int64_t size) {
        const Names values = out_.new_words(own_size);
        for (std::int64_t i = 0; i < own_size; i += kRun)
          out_.line("ld.shared.v4.b32 {}, [{}+{}]", vector_of(part(values, i, kRun)), address,
                    k * mover.shared_pitch() + 4 * spread(i, own_size, size));
        return values;
      };
      const Names left = read(a, a_, tile_.own_m, tile_.m),
                  right = read(b, b_, tile_.own_n, tile_.n);
      for (std::int64_t i = 0; i < std::ssize(sums_); ++i)
        out_.line("{0} {1}, {2}, {3}, {1}", is_integer() ? "mad.lo.s32" : "fma.rn.f32", sums_[i],
                  left[i / tile_.own_n], right[i % tile_.own_n]);
    }
  }

  Names read_fragment(char matrix, const std::string& address, std::int64_t offset,
                      std::int64_t pitch) {
    const Names words = out_.new_words(plan_.input == Type::kF16 ? 8 : is_integer() ? 2 : 4);
    if (!plan_.is_b_transposed()) {
      out_.line("wmma.load.{}.sync.aligned.row.{}.shared.{} {}, [{}+{}], {}", matrix, shape(),
                about(plan_.input).name, vector_of(words), address, offset,
                pitch / plan_.input_bytes());
      return words;
    }
    for (std::int64_t i = 0; i < 4; ++i) {
      const std::int64_t down = matrix == 'a' ? i % 2 : i / 2,
                         along = matrix == 'a' ? i / 2 : i % 2;
      out_.line("ld.shared.b32 {}, [{}+{}]", words[i], address,
                offset + 8 * down * pitch + 16 * along);
    }
    return words;
  }

  void multiply_fragments(const Names& sums, const Names& left, const Names& right) {
    const std::string_view input = about(plan_.input).name;
    if (!plan_.is_b_transposed()) {
      const std::string types =
          plan_.input == Type::kF16 ? "f32.f32" : fmt::format("{0}.{1}.{1}.{0}", sum_type(), input);
      return out_.line("wmma.mma.sync.aligned.row.row.{0}.{1} {2}, {3}, {4}, {2}", shape(), types,
                       vector_of(sums), vector_of(left), vector_of(right));
    }
    for (const std::int64_t half : {0, 1})
      out_.line("mma.sync.aligned.m16n8k32.row.col.f32.{0}.{0}.f32 {1}, {2}, {3}, {1}", input,
                vector_of(part(sums, 4 * half, 4)), vector_of(left),
                vector_of(part(right, 2 * half, 2)));
  }

  void multiply_on_tensor_cores(const std::string& a, const std::string& b) {
    const std::int64_t bytes = plan_.input_bytes(), step = is_integer() ? 16 : 32 / bytes;
    for (std::int64_t k = 0; k < tile_.k; k += step) {
      std::vector<Names> rights;
      for (std::int64_t n = 0; n < tile_.own_n; n += kSide)
        rights.push_back(read_fragment(
            'b', b,
            plan_.is_b_transposed() ? n * b_.shared_pitch() + k : k * b_.shared_pitch() + n * bytes,
            b_.shared_pitch()));
      for (std::int64_t m = 0, first = 0; m < tile_.own_m; m += kSide) {
        const Names left =
            read_fragment('a', a, m * a_.shared_pitch() + k * bytes, a_.shared_pitch());
        for (const Names& right : rights)
          multiply_fragments(part(sums_, std::exchange(first, first + 8), 8), left, right);
      }
    }
  }

  std::int64_t output_run() const { return plan_.n % kRun == 0 && plan_.splits == 1 ? kRun : 1; }

  void aim_at(const std::string& m, const std::string& n) {
    row_ = out_.word("add.u32", first_m_, m);
    col_ = out_.word("add.u32", first_n_, n);
    const std::string element =
        out_.pointer("mad.wide.u32", row_, plan_.n, out_.pointer("cvt.u64.u32", col_));
    output_ = out_.pointer("add.u64", parameter("c"), out_.pointer("shl.b64", element, 2));
  }

  void store_run(const Names& values, std::int64_t m, std::int64_t n) {
    std::string is_inside =
        plan_.m % tile_.m == 0 ? "" : out_.predicate("setp.lt.s32", row_, plan_.m - m);
    if (plan_.n % tile_.n != 0)
      is_inside = is_inside.empty()
                      ? out_.predicate("setp.lt.s32", col_, plan_.n - n)
                      : out_.predicate("setp.lt.and.s32", col_, plan_.n - n, is_inside);
    const std::string opcode =
        plan_.splits > 1 ? fmt::format("red.global.add.{}", sum_type())
                         : fmt::format("st.global.{}", access_type(4 * std::ssize(values)));
    out_.line("{}{} [{}+{}], {}", guard(is_inside), opcode, output_, 4 * (m * plan_.n + n),
              vector_of(values));
  }

  void store_own_sums() {
    aim_at(own_m_, own_n_);
    for (std::int64_t i = 0; i < std::ssize(sums_); i += output_run())
      store_run(part(sums_, i, output_run()), spread(i / tile_.own_n, tile_.own_m, tile_.m),
                spread(i % tile_.own_n, tile_.own_n, tile_.n));
  }

  // Each fragment goes through shared memory, where the lanes can tell its rows and columns.
  void store_fragments(const std::string& shared) {
    const std::int64_t run = output_run(), in_row = kSide / run, pitch = 4 * kSide;
    const std::string square =
        out_.word("mad.lo.u32", out_.word("shr.u32", thread_, 5), kSide * pitch, shared);
    const std::string own = out_.word("add.u32", square, lane_place(pitch, in_row, 4 * run));
    const std::string pairs =
        plan_.is_b_transposed() ? out_.word("add.u32", square, lane_place(pitch, 4, 8)) : "";
    aim_at(out_.word("add.u32", own_m_, lane_place(1, in_row, 0)),
           out_.word("add.u32", own_n_, lane_place(0, in_row, run)));
    for (std::int64_t i = 0; 8 * i < std::ssize(sums_); ++i) {
      if (pairs.empty())
        out_.line("wmma.store.d.sync.aligned.row.{}.shared.{} [{}], {}, {}", shape(), sum_type(),
                  square, vector_of(part(sums_, 8 * i, 8)), kSide);
      for (std::int64_t pair = 0; pair < 4 && !pairs.empty(); ++pair)
        out_.line("st.shared.v2.b32 [{}+{}], {}", pairs, pair % 2 * 8 * pitch + pair / 2 * 32,
                  vector_of(part(sums_, 8 * i + 2 * pair, 2)));
      out_.line("bar.warp.sync -1");
      for (std::int64_t row = 0; row < kSide; row += 32 / in_row) {
        const Names values = out_.new_words(run);
        out_.line("ld.shared.{} {}, [{}+{}]", access_type(4 * run), vector_of(values), own,
                  row * pitch);
        store_run(values, i / (tile_.own_n / kSide) * kSide + row,
                  i % (tile_.own_n / kSide) * kSide);
      }
      out_.line("bar.warp.sync -1");
    }
  }

  const GemmPlan& plan_;
  const GemmTile& tile_;
  PtxWriter out_;
  std::string thread_, first_m_, first_n_, first_k_;
  TileMover a_, b_;
  std::string own_m_, own_n_, own_a_, own_b_;
  std::string row_, col_, output_;
  Names sums_;
};

std::string clearing_ptx(std::int64_t elements) {
  PtxWriter out;
  const std::string index = out.word("mad.lo.u32", out.word("mov.u32", "%ctaid.x"),
                                     kClearingThreads, out.word("mov.u32", "%tid.x"));
  const std::string address =
      out.pointer("mad.wide.u32", index, 4 * kRun,
                  out.pointer("cvta.to.global.u64", out.pointer("ld.param.u64", "[c]")));
  const std::string is_inside = out.predicate("setp.lt.u32", index, ceil_div(elements, kRun));
  out.line("@{} st.global.v4.b32 [{}], {}", is_inside, address,
           vector_of(Names(kRun, out.word("mov.b32", 0))));
  return out.entry("clear(.param .u64 c)");
}

}  // namespace

std::string gemm_ptx(const GemmPlan& plan) {
  return fmt::format(".version 8.4\n.target sm_90\n.address_size 64\n\n{}\n{}",
                     GemmWriter(plan).write(), clearing_ptx(plan.m * plan.n));
}

}  // namespace tvp::gpu
