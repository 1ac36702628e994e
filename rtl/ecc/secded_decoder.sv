// Corrects one flipped bit and detects two. It never alters an uncorrectable word.
module secded_decoder (
  input  logic [63:0] data_i,
  input  logic [7:0]  check_i,
  output logic [63:0] data_o,
  output logic [7:0]  syndrome_o,
  output logic        corrected_o,
  output logic        uncorrectable_o
);

  logic [7:0]  expected;
  logic [63:0] is_wrong_data;
  logic [7:0]  is_wrong_check;

  secded_encoder u_encoder (
    .data_i,
    .check_o(expected)
  );

  for (genvar i = 0; i < 64; i++) begin : gen_data
    logic [7:0] column;
    for (genvar k = 0; k < 8; k++) begin : gen_column
      assign column[k] = secded_code::Covers[64*k+i];
    end
    assign is_wrong_data[i] = syndrome_o == column;
  end

  for (genvar k = 0; k < 8; k++) begin : gen_check
    assign is_wrong_check[k] = syndrome_o == 8'd1 << k;
  end

  assign syndrome_o      = check_i ^ expected;
  assign data_o          = data_i ^ is_wrong_data;
  assign corrected_o     = |{is_wrong_data, is_wrong_check};
  assign uncorrectable_o = |syndrome_o & ~corrected_o;

endmodule
