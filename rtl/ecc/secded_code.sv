// A Hsiao (72,64) code. Its 72 columns differ, and each has an odd number of ones.
package secded_code;

  // Bit [64 * k + i] says whether check bit k covers data bit i.
  localparam logic [511:0] Covers = {
    64'hF8FF_FFF8_0000_0000,
    64'h7CFC_0007_FFF0_0000,
    64'h3E83_E007_C00F_FC00,
    64'h1F42_1E04_3C0F_03F0,
    64'h8F21_11C2_2388_E38E,
    64'hC710_8931_1264_9A6D,
    64'hE308_44A8_8952_555B,
    64'hF104_2258_44B1_2CB7
  };

endpackage
