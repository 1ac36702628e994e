#include "models/gpu/ptx/lowering.h"

namespace tvp::gpu {
namespace {

// For inputs of this type; those with the same width and use stand under one name.
struct KnownForm {
  Type input;
  bool is_wmma;
  int m, n, k;
  std::uint64_t capability;
};

// clang-format off
constexpr auto kKnownForms = std::to_array<KnownForm>({
    {Type::kF16, true, 16, 16, 16, 70},  {Type::kF16, true, 32, 8, 16, 70},   {Type::kF16, true, 8, 32, 16, 70},
    {Type::kBf16, true, 16, 16, 16, 80}, {Type::kBf16, true, 32, 8, 16, 80},  {Type::kBf16, true, 8, 32, 16, 80},
    {Type::kS8, true, 16, 16, 16, 72},   {Type::kS8, true, 32, 8, 16, 72},    {Type::kS8, true, 8, 32, 16, 72},
    {Type::kTf32, true, 16, 16, 8, 80},  {Type::kF64, true, 8, 8, 4, 80},     {Type::kS4, true, 8, 8, 32, 75},
    {Type::kF16, false, 8, 8, 4, 70},    {Type::kF16, false, 16, 8, 8, 75},   {Type::kF16, false, 16, 8, 16, 80},
    {Type::kBf16, false, 16, 8, 8, 80},  {Type::kBf16, false, 16, 8, 16, 80}, {Type::kTf32, false, 16, 8, 4, 80},
    {Type::kTf32, false, 16, 8, 8, 80},  {Type::kF64, false, 8, 8, 4, 80},    {Type::kF64, false, 16, 8, 4, 90},
    {Type::kF64, false, 16, 8, 8, 90},   {Type::kF64, false, 16, 8, 16, 90},  {Type::kS8, false, 8, 8, 16, 75},
    {Type::kS8, false, 16, 8, 16, 80},   {Type::kS8, false, 16, 8, 32, 80},   {Type::kS4, false, 8, 8, 32, 75},
    {Type::kS4, false, 16, 8, 32, 80},   {Type::kS4, false, 16, 8, 64, 80},   {Type::kE4m3, false, 16, 8, 16, 89},
    {Type::kE4m3, false, 16, 8, 32, 89}});
// clang-format on

Type family_of(Type type) {
  return type == Type::kU8     ? Type::kS8
         : type == Type::kU4   ? Type::kS4
         : type == Type::kE5m2 ? Type::kE4m3
                               : type;
}

bool can_sum(Type input, Type sums) {
  if (is_whole(input) || input == Type::kF64) return sums == (is_whole(input) ? Type::kS32 : input);
  return sums == Type::kF32 || (sums == Type::kF16 && input != Type::kBf16 && input != Type::kTf32);
}

}  // namespace

MatrixForm Lowering::take_form() {
  suffixes_.take("sync");
  suffixes_.take("aligned");
  const std::string_view shape = suffixes_.take_if([](std::string_view suffix) {
    return suffix.starts_with('m') && words_of(suffix, "mnk").size() == 3;
  });
  require(!shape.empty(), "it needs a shape, as in .m16n16k16");
  std::vector<int> sizes;
  for (const std::string_view size : words_of(shape, "mnk"))
    sizes.push_back(
        static_cast<int>(std::min<std::int64_t>(parse_integer(size).value_or(0), 1024)));
  return {sizes[0], sizes[1], sizes[2], suffixes_.name() == "wmma", config_.capability < 75};
}

// The type may be that of the sums, for a load or a store.
void Lowering::check_form(const MatrixForm& form, Type input) const {
  const auto known = std::ranges::find_if(kKnownForms, [&](const KnownForm& one) {
    return (one.input == family_of(input) ||
            ((input == Type::kF32 || input == Type::kS32) && can_sum(one.input, input))) &&
           one.is_wmma == form.is_wmma && one.m == form.m && one.n == form.n && one.k == form.k;
  });
  require(known != kKnownForms.end(), "there is no such shape for .{}", about(input).name);
  needs(known->capability);
  require(config_.tensor.macs > 0, "this GPU has no tensor cores");
}

Rows Lowering::fragment_rows(const Operand& operand, int count, Type type, bool is_target) {
  const Type word = type == Type::kF64 ? type : Type::kB32;
  Rows rows;
  for (const Operand& part :
       operand.kind == Operand::Kind::kVector ? operand.parts : std::vector{operand})
    std::ranges::copy(is_target ? target(part, word) : source(part, word),
                      std::back_inserter(rows));
  require(std::ssize(rows) == count, "a fragment of .{} has {} registers here", about(type).name,
          count * 32 / bits_of(word));
  return rows;
}

void Lowering::lower_wmma() {
  const int step = suffixes_.need_one({"load", "store", "mma"});
  if (step == 2) return lower_product();
  const bool loads = step == 0;
  const Role role = loads ? suffixes_.need_one<Role>({"a", "b", "c"}) : Role::kC;
  if (!loads) suffixes_.need_one({"d"});
  const MatrixForm form = take_form();
  const Type type = suffixes_.need_type();
  const bool is_by_rows = suffixes_.need_one({"row", "col"}) == 0;
  const bool is_sum = type == Type::kF32 || type == Type::kS32;
  require(role == Role::kC ? is_sum || type == Type::kF16 || type == Type::kF64 : !is_sum,
          "this matrix does not take .{}", about(type).name);
  require(bits_of(type) != 4 || is_by_rows == (role == Role::kA), "4-bit matrices lie along k");
  check_form(form, type);
  const auto transfer =
      std::make_shared<const MatrixTransfer>(wmma_transfer(form, role, type, is_by_rows));

  const std::vector<Operand>& given = operands(2, 3);
  const Rows fragment = fragment_rows(given[loads ? 0 : 1], form.rows_of(role, type), type, loads);
  Rows more = given.size() == 3 ? source(given[2], Type::kU32)
                                : Rows{literal(transfer->line_bytes * 8 / bits_of(type))};
  if (!loads) more.insert(more.end(), fragment.begin(), fragment.end());
  Instruction& access =
      emit_access(loads ? Kind::kMatrixLoad : Kind::kMatrixStore,
                  address_in(given[loads ? 1 : 0], take_space()), loads ? fragment : Rows(), more);
  access.transfer = transfer;
  access.bytes = static_cast<std::uint8_t>(transfer->chunk_bytes);
  access.operation.type = type;
}

void Lowering::lower_product() {
  require(!suffixes_.take_one({"sp", "sp::ordered_metadata"}), "sparse products are not supported");
  MatrixForm form = take_form();
  form.is_a_by_rows = suffixes_.need_one({"row", "col"}) == 0;
  form.is_b_by_rows = suffixes_.need_one({"row", "col"}) == 0;
  std::vector<Type> types = {suffixes_.need_type(), suffixes_.need_type()};
  while (const std::optional<Type> more = suffixes_.take_type()) types.push_back(*more);
  if (form.is_wmma && types.size() == 2) types = {types[0], Type::kF16, Type::kF16, types[1]};
  require(types.size() == 4 && family_of(types[1]) == family_of(types[2]) &&
              types[1] != Type::kF32 && types[1] != Type::kS32 && can_sum(types[1], types[0]) &&
              can_sum(types[1], types[3]),
          "these types do not go together");
  const Type input = types[1];
  check_form(form, input);
  require(form.is_wmma || (input == Type::kF16 && form.k == 4) ||
              (form.is_a_by_rows && !form.is_b_by_rows),
          "this shape takes only .row.col");
  MatrixProduct product = product_of(form, types[0], input, types[2], types[3]);
  product.saturates = is_whole(input) && suffixes_.take("satfinite");
  if (input == Type::kF64) suffixes_.take("rn");
  product.rule = tensor_rule(config_.tensor, about(input).format, about(types[0]).format);
  if (input == Type::kTf32 && form.is_wmma)
    product.rule.block = std::min<std::size_t>(product.rule.block, 4);

  const std::vector<Operand>& given = operands(4);
  const auto rows_of = [&](std::size_t i, Role role) {
    return fragment_rows(given[i], form.rows_of(role, types[i]), types[i], i == 0);
  };
  Rows reads = rows_of(1, Role::kA), right = rows_of(2, Role::kB);
  if (product.is_transposed) std::swap(reads, right);
  reads.resize(product.left.rows);
  reads.insert(reads.end(), right.begin(), right.begin() + product.right.rows);
  std::ranges::copy(rows_of(3, Role::kC), std::back_inserter(reads));
  emit(Kind::kProduct, rows_of(0, Role::kC), reads).product =
      std::make_shared<const MatrixProduct>(std::move(product));
}

void Lowering::lower_ldmatrix() {
  const bool loads = suffixes_.name() == "ldmatrix";
  needs(loads ? 75 : 90);
  for (const std::string_view suffix : {"sync", "aligned", "m8n8", "b16"})
    suffixes_.need_one({suffix});
  const int matrices = 1 << suffixes_.need_one({"x1", "x2", "x4"});
  const std::vector<Operand>& given = operands(2);
  const Rows fragment = fragment_rows(given[loads ? 0 : 1], matrices, Type::kB32, loads);
  Rows more = {literal(0)};
  if (!loads) more.insert(more.end(), fragment.begin(), fragment.end());
  Instruction& access =
      emit_access(loads ? Kind::kMatrixLoad : Kind::kMatrixStore,
                  address_in(given[loads ? 1 : 0], take_space()), loads ? fragment : Rows(), more);
  access.transfer =
      std::make_shared<const MatrixTransfer>(ldmatrix_transfer(matrices, suffixes_.take("trans")));
  access.bytes = 16;
}

}  // namespace tvp::gpu
