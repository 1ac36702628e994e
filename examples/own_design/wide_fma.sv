// c + a * b in one wide fixed-point adder, whose bit 0 is 2^-266.
//
// The bug: rounding looks at only StickyBits bits below the halfway bit. A sum just past a tie is
// then taken for a tie, and may round down.
module wide_fma #(
  parameter int StickyBits = 12
) (
  input  logic [15:0] a,
  input  logic [15:0] b,
  input  logic [31:0] c,
  output logic [31:0] y
);

  localparam int Width = 528;
  localparam int SubnormalUnit = 117;

  function automatic int scale(logic [7:0] exponent);
    return exponent == 0 ? 0 : int'(exponent) - 1;
  endfunction

  logic [Width-1:0] product, addend, size, cut;
  logic [39:0] kept;
  logic product_sign, sign, product_special, is_nan;
  int top, unit;

  always_comb begin
    product_sign = a[15] ^ b[15];
    product = Width'(16'({|a[14:7], a[6:0]}) * 16'({|b[14:7], b[6:0]}))
              << scale(a[14:7]) + scale(b[14:7]);
    addend = Width'({|c[30:23], c[22:0]}) << scale(c[30:23]) + SubnormalUnit;
    if (product_sign == c[31]) {sign, size} = {c[31], addend + product};
    else if (product > addend) {sign, size} = {product_sign, product - addend};
    else {sign, size} = {c[31] && addend != product, addend - product};

    top = 0;
    for (int step = 512; step > 0; step /= 2) if (size >> top + step != 0) top += step;
    unit = top - 23 > SubnormalUnit ? top - 23 : SubnormalUnit;
    kept = 40'(size >> unit) + (40'(unsigned'(unit - SubnormalUnit)) << 23);
    cut = size << Width - unit;
    if (cut[Width-1] && (kept[0] || cut[Width-2-:StickyBits] != 0)) kept += 1;

    product_special = &a[14:7] || &b[14:7];
    is_nan = a[14:0] > 15'h7F80 || b[14:0] > 15'h7F80 || c[30:0] > 31'h7F80_0000
             || product_special && (product == 0 || &c[30:23] && product_sign != c[31]);
    if (is_nan) y = 32'h7FC0_0000;
    else if (&c[30:23]) y = c;
    else if (product_special) y = {product_sign, 31'h7F80_0000};
    else y = {sign, kept < 40'h7F80_0000 ? kept[30:0] : 31'h7F80_0000};
  end

endmodule
