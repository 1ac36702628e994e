// A 4x2 bf16 array unlike the built-in one: it has no skew, takes two cycles an array row, has one
// set of weights, which are written by address, and talks by valid and ready.
module handshake_array #(
  parameter int StickyBits = 12
) (
  input  logic        clock,
  input  logic        reset,
  input  logic        write,
  input  logic [2:0]  address,  // row * 2 + column
  input  logic [15:0] weight,
  output logic        busy,
  input  logic        in_valid,
  input  logic [15:0] in_operands [4],
  input  logic [31:0] in_sums     [2],
  output logic        out_valid,
  input  logic        out_ready,  // a row enters only while this is high
  output logic [31:0] out_sums    [2]
);

  localparam int Stages = 9;

  logic [15:0] weights [8];
  logic [Stages-1:0] valid;
  logic [15:0] operands [Stages][4];
  logic [31:0] sums [Stages][2];
  logic [31:0] added [4][2];

  for (genvar row = 0; row < 4; row++) begin : gen_row
    for (genvar col = 0; col < 2; col++) begin : gen_col
      wide_fma #(.StickyBits(StickyBits)) fma (
        .a(operands[2*row][row]), .b(weights[2*row+col]), .c(sums[2*row][col]), .y(added[row][col])
      );
    end
  end

  always_ff @(posedge clock) begin
    if (write) weights[address] <= weight;
    if (out_ready) begin
      valid <= {valid[Stages-2:0], in_valid};
      operands[0] <= in_operands;
      sums[0] <= in_sums;
      for (int stage = 1; stage < Stages; stage++) begin
        operands[stage] <= operands[stage-1];
        sums[stage] <= stage % 2 == 1 ? added[stage/2] : sums[stage-1];
      end
    end
    if (reset) valid <= '0;
  end

  assign busy      = valid != '0;
  assign out_valid = valid[Stages-1];
  assign out_sums  = sums[Stages-1];

endmodule
