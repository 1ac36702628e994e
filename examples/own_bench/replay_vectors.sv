// Replays the files of --dump-vectors through the array. Run it in their folder.
module replay_vectors;

  `include "sizes.svh"

  logic [31:0] folds    [2*Folds];
  logic [15:0] weights  [Folds*Rows*Cols];
  logic [15:0] operands [InputRows*Rows];
  logic [31:0] sums     [InputRows*Cols];
  logic [31:0] expected [InputRows*Cols];

  logic clk = 0, rst_n = 0, load = 0, load_last = 0, swap = 0, int8 = 0, valid = 0;
  logic [Cols*16-1:0] weight;
  logic [Rows*16-1:0] operand;
  logic [Cols*32-1:0] sum;
  wire  [Cols*32-1:0] result;
  wire  [Cols-1:0]    result_valid;

  systolic_array #(.Rows(Rows), .Cols(Cols)) dut (
    .clk_i(clk), .rst_ni(rst_n), .stall_i(1'b0),
    .load_i({Cols{load}}), .load_last_i(load_last), .weight_i(weight),
    .swap_i(swap), .int8_i(int8), .operand_valid_i({Rows{valid}}), .operand_i(operand),
    .sum_valid_i({Cols{valid}}), .sum_i(sum), .sum_valid_o(result_valid), .sum_o(result)
  );

  int pushed = 0, compared = 0;

  task tick;
    #5 clk = 1;
    #5 clk = 0;
    if (result_valid !== '0) begin
      for (int col = 0; col < Cols; col++) begin
        if (result[col*32+:32] !== expected[compared*Cols+col])
          $fatal(1, "row %0d, column %0d: %h, not %h", compared, col, result[col*32+:32],
                 expected[compared*Cols+col]);
      end
      compared++;
    end
  endtask

  initial begin
    if (Format != 1) $fatal(1, "the vectors have format %0d", Format);
    $readmemh("folds.hex", folds, 0, 2 * Folds - 1);
    $readmemh("weights.hex", weights, 0, Folds * Rows * Cols - 1);
    $readmemh("rows.hex", operands, 0, InputRows * Rows - 1);
    $readmemh("sums.hex", sums, 0, InputRows * Cols - 1);
    $readmemh("expected.hex", expected, 0, InputRows * Cols - 1);
    tick;
    rst_n = 1;
    for (int fold = 0; fold < Folds; fold++) begin
      for (int row = Rows - 1; row >= 0; row--) begin
        for (int col = 0; col < Cols; col++) weight[col*16+:16] = weights[(fold*Rows+row)*Cols+col];
        {load, load_last, valid, swap} = {1'b1, row == 0, 2'b0};
        tick;
      end
      for (int row = 0; row < folds[2*fold]; row++) begin
        for (int i = 0; i < Rows; i++) operand[i*16+:16] = operands[pushed*Rows+i];
        for (int i = 0; i < Cols; i++) sum[i*32+:32] = sums[pushed*Cols+i];
        {load, valid, swap, int8} = {2'b01, row == 0, folds[2*fold+1] != 0};
        pushed++;
        tick;
      end
    end
    {valid, swap} = '0;
    repeat (Rows + Cols) tick;
    if (compared != InputRows) $fatal(1, "%0d of %0d rows came out", compared, InputRows);
    $display("%0d rows agree", compared);
    $finish;
  end

endmodule
