#include "spec/kernel/contents.h"

#include <cstring>
#include <random>

#include "spec/kernel/elements.h"
#include "spec/kernel/fields.h"

namespace lwstune::internal::inline spec {
namespace {

// What a normalised type stores for 1.
double stored_one(DataType type) {
  const int bits = 8 * element_size(type) - (traits(type).encoding == Encoding::kSigned ? 1 : 0);
  return std::ldexp(1, bits) - 1;
}

Contents parse_range(const Json& range, const DataShape& shape, const ParseContext& context) {
  if (!range.is_array() || range.size() != 2) reject("a range is [least, end], without the end");
  const bool has_fractions = is_floating(shape.type) || shape.is_normalised;
  const auto bound = [&](const Json& value) {
    if (value.is_number()) return value.get<double>();
    const Expression expression = as_expression(
        value, context.scope, has_fractions ? Arithmetic::kFloating : Arithmetic::kInteger);
    if (!context.is_fixed(expression)) reject("'{}' may use only the sizes", expression.text());
    return expression.value(context.sizes);
  };
  Contents contents{Contents::Kind::kRange, bound(range[0]), bound(range[1])};
  if (contents.end <= contents.least) reject("the range is empty; it leaves its end out");
  if (shape.is_normalised && contents.least >= -1 && contents.end <= 1) {
    contents.least = std::floor(contents.least * stored_one(shape.type));
    contents.end = std::ceil(contents.end * stored_one(shape.type));
  }
  check_fits(contents.least, shape.type);
  check_fits(contents.end - (is_floating(shape.type) ? 0 : 1), shape.type);
  return contents;
}

}  // namespace

bool names_a_file(const Json& init) {
  if (init.is_string()) return lowercase(as_text(init)).ends_with(".npy");
  return init.size() == 1 && init.contains("file");
}

Contents parse_contents(const Json& value, const DataShape& shape, const ParseContext& context) {
  if (names_a_file(value)) {
    const std::string name = as_text(value.is_string() ? value : value["file"]);
    return {.kind = Contents::Kind::kFile, .file = find_data_file(name, shape, context)};
  }
  if (value.is_number()) {
    double constant = value;
    if (shape.is_normalised && std::abs(constant) <= 1)
      constant = std::round(constant * stored_one(shape.type));
    check_fits(constant, shape.type);
    return {Contents::Kind::kConstant, constant};
  }
  if (value.is_string() && lowercase(as_text(value)) == "random") return {};
  if (value.size() == 1 && value.contains("range"))
    return parse_range(value["range"], shape, context);
  reject(R"(it must be "random", a number, {{"range": [least, end]}} or {{"file": "name"}})");
}

std::vector<std::byte> make_contents(const Contents& contents, DataType dtype, int64_t bytes,
                                     uint64_t seed) {
  using Kind = Contents::Kind;
  if (contents.kind == Kind::kFile) return read_data(contents.file);
  std::vector<std::byte> data(bytes, kPoison);
  if (contents.kind == Kind::kPoison) return data;
  const TypeTraits& type = traits(dtype);
  const bool floating = type.encoding == Encoding::kFloat;
  const double least = contents.kind == Kind::kRandom ? -1 : contents.least;
  const double width = contents.kind == Kind::kRandom ? 2 : contents.end - least;
  std::mt19937_64 random(seed);
  for (int64_t at = 0; at < bytes; at += type.size) {
    const uint64_t bits = random();
    if (contents.kind == Kind::kConstant) {
      store_element(least, dtype, &data[at]);
    } else if (floating) {
      store_element(least + width * static_cast<double>(bits >> 11) * 0x1p-53, dtype, &data[at]);
    } else if (contents.kind == Kind::kRange) {
      store_element(
          least + static_cast<long double>(bits % static_cast<uint64_t>(std::min(width, 0x1p63))),
          dtype, &data[at]);
    } else {
      std::memcpy(&data[at], &bits, type.size);
    }
  }
  return data;
}

}  // namespace lwstune::internal::inline spec
