// The check bits of a word.
module secded_encoder (
  input  logic [63:0] data_i,
  output logic [7:0]  check_o
);

  for (genvar k = 0; k < 8; k++) begin : gen_check
    assign check_o[k] = ^(data_i & secded_code::Covers[64*k+:64]);
  end

endmodule
