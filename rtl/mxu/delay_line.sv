// Delays control bits, which are reset, and data, which is not, by Depth cycles.
module delay_line #(
  parameter int Depth        = 1,
  parameter int ControlWidth = 1,
  parameter int DataWidth    = 1
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    stall_i,
  input  logic [ControlWidth-1:0] control_i,
  input  logic [DataWidth-1:0]    data_i,
  output logic [ControlWidth-1:0] control_o,
  output logic [DataWidth-1:0]    data_o
);

  wire [ControlWidth-1:0] control [Depth+1];
  wire [DataWidth-1:0]    data    [Depth+1];

  assign control[0] = control_i;
  assign data[0]    = data_i;
  assign control_o  = control[Depth];
  assign data_o     = data[Depth];

  for (genvar stage = 0; stage < Depth; stage++) begin : gen_stage
    logic [ControlWidth-1:0] control_q;
    logic [DataWidth-1:0]    data_q;

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) control_q <= '0;
      else if (!stall_i) control_q <= control[stage];
    end

    always_ff @(posedge clk_i) begin
      if (!stall_i) data_q <= data[stage];
    end

    assign control[stage+1] = control_q;
    assign data[stage+1]    = data_q;
  end

  if (Depth == 0) begin : gen_wire
    logic unused_ports;
    assign unused_ports = clk_i & rst_ni & stall_i;
  end

endmodule
