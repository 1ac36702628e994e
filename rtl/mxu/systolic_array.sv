// A weight-stationary array with its skew and de-skew registers. A row of operands and its sums
// enter together, and the new sums leave together Rows + Cols - 1 cycles later.
//
// Weights take Rows cycles, the bottom row first. They may start in the cycle of the previous
// swap_i, and their own swap_i may come from the cycle after load_last_i.
//
// Element [i * Lanes + lane] of a port belongs to array row or column i. The rows and columns in
// use start at 0: the valid bits of the others stay low.
module systolic_array #(
  parameter int Rows  = 8,
  parameter int Cols  = 8,
  parameter int Lanes = 1   // rows of operands that enter together
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,
  input  logic                     stall_i,

  input  logic [Cols-1:0]          load_i,
  input  logic                     load_last_i,
  input  logic [Cols*16-1:0]       weight_i,

  input  logic                     swap_i,
  input  logic                     int8_i,
  input  logic [Rows*Lanes-1:0]    operand_valid_i,
  input  logic [Rows*Lanes*16-1:0] operand_i,
  input  logic [Cols*Lanes-1:0]    sum_valid_i,
  input  logic [Cols*Lanes*32-1:0] sum_i,

  output logic [Cols*Lanes-1:0]    sum_valid_o,
  output logic [Cols*Lanes*32-1:0] sum_o
);

  wire [Rows-1:0]          swap, int8, unused_swap, unused_int8;
  wire [Rows*Lanes-1:0]    operand_valid, unused_operand_valid;
  wire [Rows*Lanes*16-1:0] operand, unused_operand;
  wire [Cols-1:0]          load, load_last;
  wire [Cols*16-1:0]       weight, unused_weight;
  wire [Cols*Lanes-1:0]    top_valid, bottom_valid;
  wire [Cols*Lanes*32-1:0] top_sum, bottom_sum;

  for (genvar row = 0; row < Rows; row++) begin : gen_row
    delay_line #(.Depth(row), .Width(2 + Lanes * 17)) u_skew (
      .clk_i,
      .rst_ni,
      .stall_i,
      .value_i({swap_i, int8_i, operand_valid_i[row*Lanes+:Lanes], operand_i[row*Lanes*16+:Lanes*16]}),
      .value_o({swap[row], int8[row], operand_valid[row*Lanes+:Lanes],
                operand[row*Lanes*16+:Lanes*16]})
    );
  end

  for (genvar col = 0; col < Cols; col++) begin : gen_col
    delay_line #(.Depth(col), .Width(1 + Lanes), .Resets(1'b1)) u_skew_control (
      .clk_i,
      .rst_ni,
      .stall_i,
      .value_i({load_i[col], sum_valid_i[col*Lanes+:Lanes]}),
      .value_o({load[col], top_valid[col*Lanes+:Lanes]})
    );
    delay_line #(.Depth(col), .Width(17 + Lanes * 32)) u_skew (
      .clk_i,
      .rst_ni,
      .stall_i,
      .value_i({load_last_i, weight_i[col*16+:16], sum_i[col*Lanes*32+:Lanes*32]}),
      .value_o({load_last[col], weight[col*16+:16], top_sum[col*Lanes*32+:Lanes*32]})
    );
    delay_line #(.Depth(Cols - 1 - col), .Width(Lanes), .Resets(1'b1)) u_deskew_control (
      .clk_i,
      .rst_ni,
      .stall_i,
      .value_i(bottom_valid[col*Lanes+:Lanes]),
      .value_o(sum_valid_o[col*Lanes+:Lanes])
    );
    delay_line #(.Depth(Cols - 1 - col), .Width(Lanes * 32)) u_deskew (
      .clk_i,
      .rst_ni,
      .stall_i,
      .value_i(bottom_sum[col*Lanes*32+:Lanes*32]),
      .value_o(sum_o[col*Lanes*32+:Lanes*32])
    );
  end

  systolic_tile #(.Rows(Rows), .Cols(Cols), .Lanes(Lanes)) u_tile (
    .clk_i,
    .rst_ni,
    .stall_i,
    .load_i         (load),
    .load_last_i    (load_last),
    .weight_i       (weight),
    .weight_o       (unused_weight),
    .swap_i         (swap),
    .int8_i         (int8),
    .operand_valid_i(operand_valid),
    .operand_i      (operand),
    .swap_o         (unused_swap),
    .int8_o         (unused_int8),
    .operand_valid_o(unused_operand_valid),
    .operand_o      (unused_operand),
    .sum_valid_i    (top_valid),
    .sum_i          (top_sum),
    .sum_valid_o    (bottom_valid),
    .sum_o          (bottom_sum)
  );

endmodule
