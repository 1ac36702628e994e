// The exact product of two bf16 values, normalised, with an exponent that cannot overflow.
module bf16_multiplier (
  input  logic        [15:0] a_i,
  input  logic        [15:0] b_i,
  output logic               sign_o,
  output logic signed [9:0]  exponent_o,     // biased by 127; 0 for a product of zero
  output logic        [15:0] significand_o,  // the point is after the top bit
  output logic               infinite_o,
  output logic               nan_o
);

  logic a_normal, a_special, a_zero, b_normal, b_special, b_zero;

  assign a_normal  = |a_i[14:7];
  assign b_normal  = |b_i[14:7];
  assign a_special = &a_i[14:7];
  assign b_special = &b_i[14:7];
  assign a_zero    = a_i[14:0] == '0;
  assign b_zero    = b_i[14:0] == '0;

  // A subnormal has the exponent of the smallest normal value, and no hidden bit.
  logic [7:0]  a_exponent, b_exponent;
  logic [15:0] product;
  logic [3:0]  zeros;

  assign a_exponent = {a_i[14:8], a_i[7] | ~a_normal};
  assign b_exponent = {b_i[14:8], b_i[7] | ~b_normal};
  assign product    = {a_normal, a_i[6:0]} * {b_normal, b_i[6:0]};

  leading_zeros #(.CountWidth(4)) u_zeros (.value_i(product), .count_o(zeros));

  assign sign_o        = a_i[15] ^ b_i[15];
  assign exponent_o    = a_zero | b_zero ? 10'd0
                       : {2'b0, a_exponent} + {2'b0, b_exponent} - 10'd126 - {6'b0, zeros};
  assign significand_o = product << zeros;
  assign infinite_o    = a_special | b_special;
  assign nan_o         = a_special & (b_zero | (|a_i[6:0])) | b_special & (a_zero | (|b_i[6:0]));

endmodule
