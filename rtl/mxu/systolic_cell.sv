// One cell of a weight-stationary array: a weight, its successor, and a multiply-add a lane.
// Operands go from west to east, and sums and weights from north to south, a cell a cycle.
module systolic_cell #(
  parameter int Lanes = 1
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                stall_i,          // every register holds

  // The next weight. A whole column shifts with load_i, and is complete with load_last_i.
  input  logic                load_i,
  input  logic                load_last_i,
  input  logic [15:0]         weight_i,
  output logic [15:0]         weight_o,

  input  logic                swap_i,           // the next weight takes over, from these operands on
  input  logic                int8_i,           // the low bytes are int8, and the sums int32
  input  logic [Lanes-1:0]    operand_valid_i,  // without an operand, a sum passes unchanged
  input  logic [Lanes*16-1:0] operand_i,
  output logic                swap_o,
  output logic                int8_o,
  output logic [Lanes-1:0]    operand_valid_o,
  output logic [Lanes*16-1:0] operand_o,

  input  logic [Lanes-1:0]    sum_valid_i,      // without a sum, an operand goes no further
  input  logic [Lanes*32-1:0] sum_i,
  output logic [Lanes-1:0]    sum_valid_o,
  output logic [Lanes*32-1:0] sum_o
);

  // A complete next weight stays put until its swap has come. So a load may start as soon as the
  // previous swap enters the array: it follows that wavefront down the column.
  logic             complete_q, shifts;
  logic [15:0]      weight_d, weight_q;
  logic [Lanes-1:0] fires;

  assign shifts   = load_i & (swap_i | ~complete_q);
  assign weight_d = swap_i ? weight_o : weight_q;
  assign fires    = operand_valid_i & sum_valid_i;

  // What goes east needs no reset: a stale operand meets no sum, and a stale swap has passed before
  // any new weight is complete.
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      complete_q  <= 1'b0;
      sum_valid_o <= '0;
    end else if (!stall_i) begin
      complete_q  <= load_i & load_last_i | complete_q & ~swap_i;
      sum_valid_o <= sum_valid_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!stall_i) begin
      if (shifts) weight_o <= weight_i;
      weight_q        <= weight_d;
      swap_o          <= swap_i;
      int8_o          <= int8_i;
      operand_valid_o <= fires;
      operand_o       <= operand_i;
    end
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    logic [31:0] float_sum, integer_sum, sum_q;

    bf16_mac u_float (
      .a_i  (operand_i[lane*16+:16]),
      .b_i  (weight_d),
      .sum_i(sum_i[lane*32+:32]),
      .sum_o(float_sum)
    );
    int8_mac u_integer (
      .a_i  (operand_i[lane*16+:8]),
      .b_i  (weight_d[7:0]),
      .sum_i(sum_i[lane*32+:32]),
      .sum_o(integer_sum)
    );

    always_ff @(posedge clk_i) begin
      if (!stall_i) sum_q <= !fires[lane] ? sum_i[lane*32+:32] : int8_i ? integer_sum : float_sum;
    end

    assign sum_o[lane*32+:32] = sum_q;
  end

endmodule
