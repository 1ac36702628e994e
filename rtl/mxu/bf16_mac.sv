// sum_i + a_i * b_i as IEEE 754's fused multiply-add: one rounding, to nearest with ties to even.
// Subnormals are kept, and every NaN comes out as 0x7FC00000.
module bf16_mac (
  input  logic [15:0] a_i,
  input  logic [15:0] b_i,
  input  logic [31:0] sum_i,
  output logic [31:0] sum_o
);

  logic               product_sign, product_infinite, product_nan;
  logic signed [9:0]  product_exponent;
  logic        [15:0] product_significand;

  bf16_multiplier u_multiplier (
    .a_i,
    .b_i,
    .sign_o       (product_sign),
    .exponent_o   (product_exponent),
    .significand_o(product_significand),
    .infinite_o   (product_infinite),
    .nan_o        (product_nan)
  );

  logic              sum_normal, sum_special, subtracts;
  logic signed [9:0] sum_exponent;

  assign sum_normal   = |sum_i[30:23];
  assign sum_special  = &sum_i[30:23];
  assign sum_exponent = {2'b0, sum_i[30:24], sum_i[23] | ~sum_normal};
  assign subtracts    = product_sign ^ sum_i[31];

  // Align to the higher exponent. The sum's is at least 1, so a product below fp32's range is
  // shifted into its subnormal place here. The three extra bits are guard, round and sticky.
  logic        product_leads;
  logic [8:0]  exponent, distance;
  logic [23:0] leading, trailing;
  logic [49:0] shifted;
  logic [26:0] aligned;

  assign product_leads = product_exponent > sum_exponent;
  assign exponent      = product_leads ? product_exponent[8:0] : sum_exponent[8:0];
  assign distance      = exponent - (product_leads ? sum_exponent[8:0] : product_exponent[8:0]);
  assign leading       = product_leads ? {product_significand, 8'b0} : {sum_normal, sum_i[22:0]};
  assign trailing      = product_leads ? {sum_normal, sum_i[22:0]} : {product_significand, 8'b0};
  assign shifted       = {trailing, 26'b0} >> (distance > 9'd26 ? 5'd26 : distance[4:0]);
  assign aligned       = {shifted[49:24], |shifted[23:0]};

  // Add the magnitudes.
  logic        trailing_wins, sign;
  logic [27:0] magnitude;

  assign trailing_wins = aligned > {leading, 3'b0};
  assign magnitude     = !subtracts    ? {1'b0, leading, 3'b0} + {1'b0, aligned}
                       : trailing_wins ? {1'b0, aligned} - {1'b0, leading, 3'b0}
                                       : {1'b0, leading, 3'b0} - {1'b0, aligned};
  assign sign          = magnitude == '0               ? product_sign & sum_i[31]
                       : product_leads ^ trailing_wins ? product_sign : sum_i[31];

  // Normalise, but not below the subnormals' exponent.
  logic [4:0]  zeros, shift;
  logic [27:0] normalised;
  logic [8:0]  result_exponent;

  leading_zeros #(.CountWidth(5), .Width(28)) u_zeros (.value_i(magnitude), .count_o(zeros));

  assign shift           = {4'b0, zeros} > exponent ? exponent[4:0] : zeros;
  assign normalised      = magnitude << shift;
  assign result_exponent = normalised[27] ? exponent + 9'd1 - {4'b0, shift} : 9'd0;

  // Round. A carry out of the fraction raises the exponent, up to infinity.
  logic        rounds_up;
  logic [30:0] rounded;

  assign rounds_up = normalised[3] & (normalised[4] | (|normalised[2:0]));
  assign rounded   = {result_exponent[7:0], normalised[26:4]} + {30'b0, rounds_up};

  logic is_nan;

  assign is_nan = product_nan | sum_special & ((|sum_i[22:0]) | product_infinite & subtracts);
  assign sum_o  = is_nan                   ? 32'h7FC0_0000
                : sum_special              ? sum_i
                : product_infinite         ? {product_sign, 31'h7F80_0000}
                : result_exponent > 9'd254 ? {sign, 31'h7F80_0000}
                                           : {sign, rounded};

endmodule
