#include "compiler/program/manifest.h"

#include <nlohmann/json.hpp>

#include "support/input_error.h"

namespace tvp {

void to_json(nlohmann::json& json, const ElementType& type) { json = name_of(type); }

void from_json(const nlohmann::json& json, ElementType& type) {
  const std::optional<ElementType> named = element_type_named(json.get<std::string>());
  require(named.has_value(), "its manifest names an unknown type");
  type = named.value();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramTensor, name, shape, declared, stored, address, is_live,
                                   index_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackedConstant, name, elements, stored, address, shape, strides,
                                   offset)

void to_json(nlohmann::json& json, const Layer& layer) {
  json = {{"name", layer.name},
          {"ops", layer.ops},
          {"product", layer.product},
          {"is_int8", layer.mode == ProductMode::kInt8},
          {"is_fp8", layer.mode == ProductMode::kFp8}};
}

void from_json(const nlohmann::json& json, Layer& layer) {
  json.at("name").get_to(layer.name);
  json.at("ops").get_to(layer.ops);
  json.at("product").get_to(layer.product);
  if (json.at("is_int8").get<bool>()) layer.mode = ProductMode::kInt8;
  if (json.value("is_fp8", false)) layer.mode = ProductMode::kFp8;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, hbm_bytes, inputs, outputs, fixed_inputs, layers, macs,
                                   precision, platform, platform_keys)

namespace {

constexpr int kFormat = 1;
constexpr int kDeepest = 8;

}  // namespace

std::string write_manifest(const Program& program) {
  nlohmann::json json = program;
  json["format"] = kFormat;
  json["constants"] = program.constants;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Program read_manifest(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text, [](int depth, auto, auto&) {
      require(depth <= kDeepest, "its manifest nests too deeply");
      return true;
    });
    require(json.at("format") == kFormat, "it has program format {}, and this version reads {}",
            json.at("format").dump(), kFormat);
    auto program = json.get<Program>();
    program.constants = json.value("constants", program.constants);
    return program;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("its manifest is damaged: {}", error.what());
  }
}

}  // namespace tvp
