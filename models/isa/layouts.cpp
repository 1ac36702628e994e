#include "models/isa/layouts.h"

#include "api/include/tensorvp/plugin/operator_command.h"

namespace tvp::isa {
namespace {

template <class Infos>
std::vector<std::string_view> names_in(const Infos& infos) {
  std::vector<std::string_view> names;
  for (const auto& entry : infos) names.push_back(entry.name);
  return names;
}

template <class T>
const Enumeration kValuesOf = {};
template <>
const Enumeration kValuesOf<CommandKind> = {
    "kind", {"", "sync", "dma", "matrix", "vector", "sparse", "unit"}};
template <>
const Enumeration kValuesOf<ElementType> = {"type", names_in(kElementTypes)};
template <>
const Enumeration kValuesOf<ProductMode> = {"mode", {"bf16", "fp32", "int8", "fp8"}};
template <>
const Enumeration kValuesOf<Role> = {"role", {"batch", "m", "n", "k"}};
template <>
const Enumeration kValuesOf<VectorStep> = {
    "step", {"load", "store", "constant", "map", "reduce", "scan", "broadcast", "sort", "dot"}};
template <>
const Enumeration kValuesOf<VectorOp> = {"op", names_in(kVectorOps)};
template <>
const Enumeration kValuesOf<SparseOp> = {"sparse", {"lookup", "update"}};
template <>
const Enumeration kValuesOf<Combiner> = {"combiner", {"sum", "mean", "sqrtn"}};
template <>
const Enumeration kValuesOf<Optimizer> = {"optimizer", {"sgd", "adagrad", "adam"}};

template <class T>
const Layout& described();

template <class T>
Field field_of(std::string_view name, std::size_t offset, std::string_view meaning) {
  Field field = {name, offset, sizeof(T), 0, std::is_signed_v<T>, nullptr, nullptr, meaning};
  if constexpr (requires { typename T::value_type; }) {
    field = field_of<typename T::value_type>(name, offset, meaning);
    field.count = std::tuple_size_v<T>;
  } else if constexpr (std::is_enum_v<T>) {
    field.enumeration = &kValuesOf<T>;
  } else if constexpr (std::is_class_v<T>) {
    field.layout = &described<T>();
  }
  return field;
}

#define TVP_FIELD(name, meaning) \
  field_of<decltype(Self::name)>(#name, offsetof(Self, name), meaning)

template <>
const Layout& described<Wait>() {
  using Self = Wait;
  static const Layout layout = {
      "wait",
      sizeof(Self),
      "A command starts once flags `flag` to `flag + span - 1` of its core have all reached "
      "`threshold`.",
      {TVP_FIELD(flag, "the first flag"), TVP_FIELD(span, "how many; 0 for no wait"),
       TVP_FIELD(reserved, ""), TVP_FIELD(threshold, "the value to reach")}};
  return layout;
}

template <>
const Layout& described<Signal>() {
  using Self = Signal;
  static const Layout layout = {
      "signal",
      sizeof(Self),
      "It is added to a flag once the command's writes have appeared.",
      {TVP_FIELD(flag, "the flag"), TVP_FIELD(core, "a core's number, `OWN_CORE` or `EVERY_CORE`"),
       TVP_FIELD(reserved, ""), TVP_FIELD(amount, "0 for no signal")}};
  return layout;
}

template <>
const Layout& described<Header>() {
  using Self = Header;
  static const Layout layout = {
      "header",
      sizeof(Self),
      "Every descriptor starts with it. On its own it is a sync command.",
      {TVP_FIELD(kind, "must suit the queue"),
       TVP_FIELD(flags, "1: a timing-only run of a compiled program computes it too"),
       TVP_FIELD(bytes, "of the whole descriptor"),
       TVP_FIELD(layer, "the row of the report that it counts in, below 2^20"),
       TVP_FIELD(pc, "of the push; the issue port fills it in"),
       TVP_FIELD(waits, "all must be met"), TVP_FIELD(signal, "given on completion")}};
  return layout;
}

template <>
const Layout& described<DmaDim>() {
  using Self = DmaDim;
  static const Layout layout = {
      "dma_dim",
      sizeof(Self),
      "One loop of a copy.",
      {TVP_FIELD(extent, "positions, padding included"),
       TVP_FIELD(lead, "positions at the start that are filled, not read"),
       TVP_FIELD(trail, "the same, at the end"), TVP_FIELD(reserved, ""),
       TVP_FIELD(source_stride, "bytes"), TVP_FIELD(target_stride, "bytes")}};
  return layout;
}

template <>
const Layout& described<Gather>() {
  using Self = Gather;
  static const Layout layout = {
      "gather",
      sizeof(Self),
      "Position i of one dimension is read from position `indices[i]`. A gather cannot pad.",
      {TVP_FIELD(indices, "their address"),
       TVP_FIELD(limit, "an index must be below it; a negative one counts back from it"),
       TVP_FIELD(index_bytes, "4 or 8; 0 for no gather"), TVP_FIELD(dim, "the dimension"),
       TVP_FIELD(reserved, "")}};
  return layout;
}

template <>
const Layout& described<Arrival>() {
  using Self = Arrival;
  static const Layout layout = {
      "arrival",
      sizeof(Self),
      "It is added to a flag of the other chip, once the data has landed there.",
      {TVP_FIELD(flag, "the flag"), TVP_FIELD(core, "a core's number or `EVERY_CORE`"),
       TVP_FIELD(amount, "0 for none")}};
  return layout;
}

template <>
const Layout& described<DmaCommand>() {
  using Self = DmaCommand;
  static const Layout layout = {
      "dma",
      sizeof(Self),
      "A strided copy between any two memories. Only the target may be on another chip.",
      {TVP_FIELD(header, "of kind `DMA`"),
       TVP_FIELD(source, "of position 0 in every dimension, padding or not"),
       TVP_FIELD(target, "the same"), TVP_FIELD(fill, "the padding's bits"),
       TVP_FIELD(gather, "optional"), TVP_FIELD(element_bytes, "1, 2, 4 or 8"),
       TVP_FIELD(rank, "dimensions in use"), TVP_FIELD(arrival, "for a copy to another chip"),
       TVP_FIELD(reserved, ""), TVP_FIELD(dims, "outermost first")}};
  return layout;
}

template <>
const Layout& described<SummingDmaCommand>() {
  using Self = SummingDmaCommand;
  static const Layout layout = {
      "summing_dma",
      sizeof(Self),
      "A copy to which the core's VPU adds one or two tiles on the way. It cannot pad or gather.",
      {TVP_FIELD(copy, "its header's `bytes` covers all of this"),
       TVP_FIELD(addends, "dense tiles in the source's memory; the second may be 0"),
       TVP_FIELD(type, "`FLOAT32`, `BFLOAT16` or `INT32`"), TVP_FIELD(reserved, "")}};
  return layout;
}

template <>
const Layout& described<ScatteringDmaCommand>() {
  using Self = ScatteringDmaCommand;
  static const Layout layout = {
      "scattering_dma",
      sizeof(Self),
      "A copy within the chip whose `gather` indexes the target: block i goes to position "
      "`indices[i]`, in order. A negative index drops its block.",
      {TVP_FIELD(copy, "its header's `bytes` covers all of this"),
       TVP_FIELD(combines,
                 "1: the core's VPU combines each block with the target's. Blocks with different "
                 "indices must then not overlap"),
       TVP_FIELD(op, "if it combines: one that can reduce"),
       TVP_FIELD(type, "if it combines: of the elements"), TVP_FIELD(reserved, "")}};
  return layout;
}

template <>
const Layout& described<Operand>() {
  using Self = Operand;
  static const Layout layout = {
      "operand",
      sizeof(Self),
      "A strided view of VMEM.",
      {TVP_FIELD(offset, "from the start of VMEM"), TVP_FIELD(type, "of its elements"),
       TVP_FIELD(reserved, ""),
       TVP_FIELD(strides, "bytes, for each dimension; 0 repeats the element")}};
  return layout;
}

template <>
const Layout& described<MatrixCommand>() {
  using Self = MatrixCommand;
  static const Layout layout = {
      "matrix",
      sizeof(Self),
      "C[batch, m, n] is the sum over k of A[batch, m, k] B[batch, k, n]. Each role may be several "
      "dimensions.",
      {TVP_FIELD(header, "of kind `MATRIX`"), TVP_FIELD(mode, "how the operands are multiplied"),
       TVP_FIELD(rank, "dimensions in use"),
       TVP_FIELD(first, "1: the sums start at zero; 0: from the accumulator buffer"),
       TVP_FIELD(last, "1: the sums go to C; 0: they stay in that buffer"), TVP_FIELD(reserved, ""),
       TVP_FIELD(roles, "of each dimension"),
       TVP_FIELD(extents, "a product with an extent of 0 does nothing"),
       TVP_FIELD(a, "`BFLOAT16`, `FLOAT16` or `FLOAT32`; `INT8` in that mode"),
       TVP_FIELD(b, "the same; in the float modes also `INT8` or `FLOAT8`"),
       TVP_FIELD(c, "`FLOAT32`; `INT32` in mode `INT8`")}};
  return layout;
}

template <>
const Layout& described<VectorInstruction>() {
  using Self = VectorInstruction;
  static const Layout layout = {
      "vector_instruction",
      sizeof(Self),
      "One step of a VPU program. `SORT` puts each row of its first input in the order of its "
      "second and, where that is equal, in the rising order of its third. Where both are equal, "
      "the order "
      "is not specified. -0 comes before +0, and NaN last. Its `immediate` is the sum of: how many "
      "positions of each row to work out, leaving zeros in the rest (0 for all); the length, less "
      "one, of the runs that are in order already, shifted by `SORT_RUN_SHIFT`; and "
      "`SORT_DESCENDING`.",
      {TVP_FIELD(step, "what it does"),
       TVP_FIELD(
           op,
           "of a map; `ADD`, `MUL`, `MIN`, `MAX`, `AND`, `OR` or `XOR` for a reduction or a scan"),
       TVP_FIELD(type, "of its value; `BOOL` for a comparison"),
       TVP_FIELD(per_row, "1: the value has one element a row, as after a reduction"),
       TVP_FIELD(inputs, "earlier instructions, by position"), TVP_FIELD(reserved, ""),
       TVP_FIELD(immediate,
                 "the operand that it loads or stores, a constant's bits, or how it sorts")}};
  return layout;
}

template <>
const Layout& described<VectorCommand>() {
  using Self = VectorCommand;
  static const Layout layout = {
      "vector",
      sizeof(Self),
      "A program over a tile. It uses each operand once, and the descriptor ends after its last "
      "instruction.",
      {TVP_FIELD(header, "of kind `VECTOR`"), TVP_FIELD(rank, "dimensions in use"),
       TVP_FIELD(row_begin, "the first dimension of a row"),
       TVP_FIELD(row_end, "one past its last"), TVP_FIELD(operand_count, "in use"),
       TVP_FIELD(instruction_count, "in use"), TVP_FIELD(reserved, ""),
       TVP_FIELD(extents, "outermost first"), TVP_FIELD(operands, "loaded or stored"),
       TVP_FIELD(program, "in order")}};
  return layout;
}

template <>
const Layout& described<SparseArray>() {
  using Self = SparseArray;
  static const Layout layout = {
      "sparse_array",
      sizeof(Self),
      "Numbers or rows in any memory. It is all zero if it is left out.",
      {TVP_FIELD(address, "of the first"), TVP_FIELD(stride, "bytes from one to the next"),
       TVP_FIELD(type, "of its elements"), TVP_FIELD(reserved, "")}};
  return layout;
}

template <>
const Layout& described<SparseCommand>() {
  using Self = SparseCommand;
  static const Layout layout = {
      "sparse",
      sizeof(Self),
      "A lookup writes each bag's weighted sum of rows over its divisor. An update steps the rows "
      "that the bags name.",
      {TVP_FIELD(header, "of kind `SPARSE`"),
       TVP_FIELD(op, "lookup or update"),
       TVP_FIELD(combiner, "the divisor: 1, the weights' sum, or the root of their sum of squares"),
       TVP_FIELD(optimizer, "of an update"),
       TVP_FIELD(wraps, "1: a negative id counts back from `table_rows`; 2: an update skips it"),
       TVP_FIELD(width, "elements of a row"),
       TVP_FIELD(table_rows, "an id must be below it"),
       TVP_FIELD(id_count, "in all bags"),
       TVP_FIELD(bag_count, "0 does nothing"),
       TVP_FIELD(part, "the share of the bags, or of the ids of an update, that this command does"),
       TVP_FIELD(parts, "how many shares there are"),
       TVP_FIELD(table, "`FLOAT32`, or `BFLOAT16` for a lookup"),
       TVP_FIELD(ids, "`INT32` or `INT64`"),
       TVP_FIELD(offsets, "where each bag starts; without them, bags are of one size"),
       TVP_FIELD(weights, "optional, one an id"),
       TVP_FIELD(bag_rows, "a lookup's results, or an update's gradients"),
       TVP_FIELD(divisors, "a `FLOAT32` a bag, which a lookup writes and an update reads"),
       TVP_FIELD(states, "Adagrad's sums of squares, or Adam's two moments"),
       TVP_FIELD(scratch, "the address of 32 bytes an id, for an update"),
       TVP_FIELD(learning_rate, "a float's bits; Adam's includes its correction for the bias"),
       TVP_FIELD(epsilon, "a float's bits"),
       TVP_FIELD(one_minus_beta1, "a float's bits"),
       TVP_FIELD(one_minus_beta2, "a float's bits")}};
  return layout;
}

template <>
const Layout& described<tensorvp::OperatorCommand::Operand>() {
  using Self = tensorvp::OperatorCommand::Operand;
  static const Layout layout = {
      "operator_operand",
      sizeof(Self),
      "Rows that lie one straight after another.",
      {TVP_FIELD(address, "of the first"), TVP_FIELD(row_elements, "in each row"),
       TVP_FIELD(element_bytes, "1, 2, 4 or 8"),
       TVP_FIELD(is_shared, "1: it has just one row, which all rows need")}};
  return layout;
}

template <>
const Layout& described<tensorvp::OperatorCommand>() {
  using Self = tensorvp::OperatorCommand;
  static_assert(sizeof(Self::header) == sizeof(Header));
  static const Layout layout = {
      "operator",
      sizeof(Self),
      "Some rows of an operator that a user's unit claims. The compiler sends these.",
      {field_of<Header>("header", 0, "of kind `UNIT`"),
       TVP_FIELD(rows, "of each operand that is not shared"),
       TVP_FIELD(claim, "its position among the unit's claims"),
       TVP_FIELD(input_count, "the first operands"), TVP_FIELD(output_count, "those after them"),
       TVP_FIELD(operands, "the inputs, and then the outputs"),
       TVP_FIELD(parameter_bytes, "whatever the claim passes on")}};
  return layout;
}

#undef TVP_FIELD

}  // namespace

const std::vector<const Layout*>& layouts() {
  static const std::vector<const Layout*> all = {&described<Wait>(),
                                                 &described<Signal>(),
                                                 &described<Header>(),
                                                 &described<DmaDim>(),
                                                 &described<Gather>(),
                                                 &described<Arrival>(),
                                                 &described<DmaCommand>(),
                                                 &described<SummingDmaCommand>(),
                                                 &described<ScatteringDmaCommand>(),
                                                 &described<Operand>(),
                                                 &described<MatrixCommand>(),
                                                 &described<VectorInstruction>(),
                                                 &described<VectorCommand>(),
                                                 &described<SparseArray>(),
                                                 &described<SparseCommand>(),
                                                 &described<tensorvp::OperatorCommand::Operand>(),
                                                 &described<tensorvp::OperatorCommand>()};
  return all;
}

const std::vector<const Enumeration*>& enumerations() {
  static const std::vector<const Enumeration*> all = {
      &kValuesOf<CommandKind>, &kValuesOf<ElementType>, &kValuesOf<ProductMode>,
      &kValuesOf<Role>,        &kValuesOf<VectorStep>,  &kValuesOf<VectorOp>,
      &kValuesOf<SparseOp>,    &kValuesOf<Combiner>,    &kValuesOf<Optimizer>};
  return all;
}

const Layout& layout_of(const Header& header) {
  switch (header.kind) {
    case CommandKind::kDma:
      if (header.bytes == sizeof(ScatteringDmaCommand)) return described<ScatteringDmaCommand>();
      return header.bytes == sizeof(SummingDmaCommand) ? described<SummingDmaCommand>()
                                                       : described<DmaCommand>();
    case CommandKind::kMatrix: return described<MatrixCommand>();
    case CommandKind::kVector: return described<VectorCommand>();
    case CommandKind::kSparse: return described<SparseCommand>();
    default: return described<Header>();
  }
}

}  // namespace tvp::isa
