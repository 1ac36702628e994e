// sum_i + a_i * b_i in two's complement, modulo 2^32.
module int8_mac (
  input  logic signed [7:0]  a_i,
  input  logic signed [7:0]  b_i,
  input  logic        [31:0] sum_i,
  output logic        [31:0] sum_o
);

  logic signed [15:0] product;

  assign product = a_i * b_i;
  assign sum_o   = sum_i + {{16{product[15]}}, product};

endmodule
