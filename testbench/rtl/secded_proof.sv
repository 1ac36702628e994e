// What SECDED promises. Yosys proves that holds_o is 1 for every input.
module secded_proof (
  input  logic [63:0] data_i,
  input  logic [6:0]  first_i,   // a bit to flip; none from 72 up
  input  logic [6:0]  second_i,
  output logic        holds_o
);

  logic [71:0] flips;
  logic [63:0] data;
  logic [7:0]  unused_check, unused_syndrome;
  logic        corrected, uncorrectable, is_single;

  assign flips     = 72'd1 << first_i ^ 72'd1 << second_i;
  assign is_single = first_i < 72 != second_i < 72;

  secded_loop u_loop (
    .data_i,
    .flips_i        (flips),
    .check_o        (unused_check),
    .data_o         (data),
    .syndrome_o     (unused_syndrome),
    .corrected_o    (corrected),
    .uncorrectable_o(uncorrectable)
  );

  assign holds_o = flips == '0 ? data == data_i && !corrected && !uncorrectable
                 : is_single   ? data == data_i && corrected && !uncorrectable
                 : data == (data_i ^ flips[63:0]) && !corrected && uncorrectable;

endmodule
