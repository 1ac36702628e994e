// C = A B, from HBM to HBM, on every core and MXU. While one tile is multiplied, the next is loaded
// and the one before is stored.
//
//   tensorvp run matmul.elf --input a:bfloat16=a.npy --input b:bfloat16=b.npy --dump
//   c:float32:2048x2048=c.npy

#include <tvp/firmware.h>

TVP_ON_EVERY_CORE;

#ifndef SIZE
#define SIZE 2048
#endif
enum { M = SIZE, N = SIZE, K = SIZE, TILE_M = 256, TILE_N = SIZE / 2 };
_Static_assert(SIZE % 256 == 0, "the tiles must divide the matrices");

TVP_IN_HBM uint16_t a[M][K], b[K][N];
TVP_IN_HBM float c[M][N];

// A core keeps one panel of B, and streams tiles of A past it.
TVP_IN_VMEM uint16_t b_panel[K][TILE_N], a_tiles[2][TILE_M][K];
TVP_IN_VMEM float c_tiles[2][TILE_M][TILE_N];

// Flags, each of which counts completed commands. Every MXU has one, from MULTIPLIED on.
enum { PANEL_LOADED, TILE_LOADED, STORED, MULTIPLIED };
enum { LOAD_QUEUE = TVP_QUEUE_DMA, STORE_QUEUE = TVP_QUEUE_DMA + 1 };

static unsigned mxus;

static uint64_t a_tile(unsigned step) {
  return TVP_ADDRESS(a_tiles) + step % 2 * sizeof a_tiles[0];
}
static uint64_t c_tile(unsigned step) {
  return TVP_ADDRESS(c_tiles) + step % 2 * sizeof c_tiles[0];
}

__attribute__((noinline)) static void load_panel(unsigned step, unsigned column) {
  tvp_dma load;
  tvp_copy_rows(&load, TVP_ADDRESS(b_panel), 2 * TILE_N, TVP_ADDRESS(b) + 2 * column, 2 * N, K,
                2 * TILE_N);
  tvp_after_all(&load.header, MULTIPLIED, mxus, step);  // the old panel is no longer needed
  tvp_then(&load.header, PANEL_LOADED);
  tvp_push(LOAD_QUEUE, &load);
}

__attribute__((noinline)) static void load_tile(unsigned step, unsigned row) {
  tvp_dma load;
  tvp_copy(&load, a_tile(step), TVP_ADDRESS(a) + 2ULL * row * K, sizeof a_tiles[0]);
  if (step >= 2) tvp_after_all(&load.header, MULTIPLIED, mxus, step - 1);  // the buffer is free
  tvp_then(&load.header, TILE_LOADED);
  tvp_push(LOAD_QUEUE, &load);
}

__attribute__((noinline)) static void multiply(unsigned step, unsigned panels) {
  for (unsigned mxu = 0; mxu < mxus; ++mxu) {
    const unsigned first = TILE_N * mxu / mxus, end = TILE_N * (mxu + 1) / mxus;
    tvp_matrix product;
    tvp_multiply(&product, tvp_tile_at(c_tile(step) + 4 * first, TVP_TYPE_FLOAT32, TILE_N),
                 tvp_tile_at(a_tile(step), TVP_TYPE_BFLOAT16, K),
                 tvp_tile_at(TVP_ADDRESS(b_panel) + 2 * first, TVP_TYPE_BFLOAT16, TILE_N), TILE_M,
                 end - first, K);
    tvp_after(&product.header, PANEL_LOADED, panels);
    tvp_after(&product.header, TILE_LOADED, step + 1);
    if (step >= 2) tvp_after(&product.header, STORED, step - 1);  // the buffer is free
    tvp_then(&product.header, MULTIPLIED + mxu);
    tvp_push(TVP_QUEUE_MXU + mxu, &product);
  }
}

__attribute__((noinline)) static void store_tile(unsigned step, unsigned row, unsigned column) {
  tvp_dma store;
  tvp_copy_rows(&store, TVP_ADDRESS(c) + 4 * ((uint64_t)row * N + column), 4 * N, c_tile(step),
                4 * TILE_N, TILE_M, 4 * TILE_N);
  tvp_after_all(&store.header, MULTIPLIED, mxus, step + 1);
  tvp_then(&store.header, STORED);
  tvp_push(STORE_QUEUE, &store);
}

int main(void) {
  mxus = TVP_MXU_COUNT;
  unsigned step = 0, panels = 0;
  for (unsigned column = tvp_core() * TILE_N; column < N; column += TVP_CORE_COUNT * TILE_N) {
    load_panel(step, column);
    ++panels;
    for (unsigned row = 0; row < M; row += TILE_M, ++step) {
      load_tile(step, row);
      multiply(step, panels);
      store_tile(step, row, column);
    }
  }
  tvp_await(STORED, step);
  return 0;
}
