// Counts leading zeros by halving. A value of zero gives the highest count.
module leading_zeros #(
  parameter int CountWidth = 4,
  parameter int Width      = 2 ** CountWidth
) (
  input  logic [Width-1:0]      value_i,
  output logic [CountWidth-1:0] count_o
);

  logic [Width-1:0] rest;

  always_comb begin
    rest = value_i;
    for (int step = CountWidth - 1; step >= 0; step--) begin
      if (rest >> (Width - 2 ** step) == '0) begin
        count_o[step] = 1'b1;
        rest          = rest << 2 ** step;
      end else begin
        count_o[step] = 1'b0;
      end
    end
  end

endmodule
