// A word is encoded, has some of its 72 bits flipped, and is decoded.
module secded_loop (
  input  logic [63:0] data_i,
  input  logic [71:0] flips_i,  // the check bits are the highest
  output logic [7:0]  check_o,
  output logic [63:0] data_o,
  output logic [7:0]  syndrome_o,
  output logic        corrected_o,
  output logic        uncorrectable_o
);

  secded_encoder u_encoder (
    .data_i,
    .check_o
  );
  secded_decoder u_decoder (
    .data_i (data_i ^ flips_i[63:0]),
    .check_i(check_o ^ flips_i[71:64]),
    .data_o,
    .syndrome_o,
    .corrected_o,
    .uncorrectable_o
  );

endmodule
