/* tensorvp's golden model of a systolic tile, for your own test bench. It needs no SystemC.
 *
 * Values are bit patterns: bf16 and fp32, or int8 in the low byte and int32. Every argument has a
 * DPI-C type. Results do not depend on the host's floating-point state. */
#ifndef TVP_GOLDEN_H
#define TVP_GOLDEN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(performance-enum-size): C has no narrow enums. */
enum {
  TVP_NEAREST_EVEN,
  TVP_NEAREST_AWAY,
  TVP_TOWARD_ZERO,
  TVP_TOWARD_NEGATIVE,
  TVP_TOWARD_POSITIVE,
  TVP_TO_ODD
};

enum { TVP_KEEP, TVP_FLUSH, TVP_FLUSH_BEFORE_ROUNDING };
/* NOLINTEND(performance-enum-size) */

/* Each side is 1 to 1024; otherwise it returns NULL. The weights start as zeros. */
void* tvp_tile_create(int rows, int cols);
void tvp_tile_destroy(void* tile);

/* As the mxu.numerics keys; the default is (TVP_NEAREST_EVEN, TVP_KEEP, 1, 0). Returns 0, or -1 for
 * an unknown choice or a number of products that does not divide the rows. */
int tvp_tile_set_numerics(void* tile, int rounding, int subnormals, int products_per_rounding,
                          int saturate);

/* Cycles from a row entering to its results leaving. */
int tvp_tile_latency(void* tile);

/* weights[row * cols + col] become the next weights, which take over at the swap. */
void tvp_tile_load_weights(void* tile, const uint16_t* weights);
void tvp_tile_swap_weights(void* tile);

/* results[col] = sums[col] + operands[0] * weights[0][col] + operands[1] * weights[1][col] + ... */
void tvp_tile_push_row(void* tile, int is_int8, const uint16_t* operands, const uint32_t* sums,
                       uint32_t* results);

#ifdef __cplusplus
}
#endif

#endif
