#include <cmath>
#include <filesystem>
#include <ranges>

#include "base/files.h"
#include "base/text.h"
#include "formats/t1/generated_data.h"
#include "formats/t1/python/operations.h"
#include "formats/t1/python/translate.h"
#include "formats/t1/translation.h"
#include "spec/kernel/elements.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline formats::t1 {
namespace {

// KTT's, where a file gives none. Outputs without a reference have it too, as a share of their
// size.
constexpr double kUsualThreshold = 1e-4;
// A half has only three digits.
constexpr double kHalfTolerance = 1e-2;
constexpr int64_t kLargestTypeSize = 1 << 20;

// A float4 is four floats, and a custom type is its bytes.
struct ElementType {
  DataType scalar;
  int64_t lanes = 1;
  bool is_custom = false;
};

ElementType type_of(const Field& argument) {
  static const std::map<std::string, const char*> kScalars{
      {"bool", "u8"},   {"int8", "s8"},    {"uint8", "u8"},  {"int16", "s16"},  {"uint16", "u16"},
      {"int32", "s32"}, {"uint32", "u32"}, {"int64", "s64"}, {"uint64", "u64"}, {"int", "s32"},
      {"uint", "u32"},  {"half", "f16"},   {"float", "f32"}, {"double", "f64"}};
  std::map<std::string, ElementType> types{{"custom", {parse_dtype("u8"), 1, true}}};
  for (const auto& [name, ours] : kScalars) {
    const DataType scalar = parse_dtype(ours);
    types[name] = {scalar};
    if (!is_floating(scalar)) continue;
    for (const int lanes : {2, 4, 8, 16}) types[name + std::to_string(lanes)] = {scalar, lanes};
  }
  const auto names = std::views::keys(types);
  ElementType type = types.at(argument["Type"].one_of({names.begin(), names.end()}));
  const Field size = argument["TypeSize"];
  if (type.is_custom) {
    if (!(size.number() >= 1 && size.number() <= kLargestTypeSize))
      size.refuse("it must be from 1 to {}", kLargestTypeSize);
    type.lanes = static_cast<int64_t>(size.number());
  } else if (const int64_t bytes = type.lanes * traits(type.scalar).size;
             size && size.number() != 0 && size.number() != static_cast<double>(bytes)) {
    size.refuse("the Type {} has {} bytes", argument["Type"].text(), bytes);
  }
  return type;
}

std::string fill_type_of(const Field& argument) {
  const Field field = argument["FillType"];
  if (!field) return "Constant";
  std::string fill =
      field.one_of({"Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"});
  if (fill == "Script" || fill == "BinaryHDF")
    field.refuse("{} is not supported; save the data as raw bytes, and use BinaryRaw", fill);
  return fill;
}

// A whole number stays exact.
Json number_for(const Field& field, DataType type, const python::Names& names) {
  Json value = field.value().is_number() ? field.value() : field.evaluated(names);
  if (!value.is_number()) field.refuse("it must be a number");
  const long double exact =
      value.is_number_unsigned()  ? static_cast<long double>(value.get<uint64_t>())
      : value.is_number_integer() ? static_cast<long double>(value.get<int64_t>())
                                  : value.get<double>();
  field.within([&] { check_fits(exact, type); });
  return value;
}

class ArgumentTranslator {
 public:
  ArgumentTranslator(const Field& kernel, Translation& translation)
      : kernel_(kernel),
        fields_(kernel["Arguments"].required().items()),
        translation_(translation) {}

  void run() {
    for (const Field& field : fields_) args_.push_back(argument(field));
    for (const Field& reference : kernel_["ReferenceArguments"].items()) add_reference(reference);
    if (std::ranges::none_of(args_, is_output))
      kernel_["Arguments"].refuse(
          "no Vector is WriteOnly or ReadWrite, so there is no output to check");
    translation_.item["args"] = args_;
  }

 private:
  static bool is_output(const Json& arg) {
    return member(arg, "role") == "out" || member(arg, "role") == "inout";
  }
  static bool is_marked_as_output(const Field& field) {
    return field["Output"] && field["Output"].number() != 0;
  }

  // Of those that have this Name.
  std::vector<size_t> places_of(const Json& name) const {
    std::vector<size_t> places;
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i]["Name"].value() == name) places.push_back(i);
    }
    return places;
  }

  Json argument(const Field& field) const {
    const ElementType type = type_of(field);
    Json arg{{"type", traits(type.scalar).name}};
    // In a suite, two arguments of one name are one buffer.
    if (field["Name"] && is_identifier(field["Name"].text()) &&
        places_of(field["Name"].value()).size() == 1)
      arg["name"] = field["Name"].text();
    const std::string memory = field["MemoryType"].one_of({"Scalar", "Vector", "Local", "Symbol"});
    if (memory == "Symbol") field["MemoryType"].refuse("OpenCL has no Symbol; pass a Vector");
    if (memory == "Scalar") {
      arg["value"] = scalar_value(field, type);
    } else if (memory == "Local") {
      const std::string size = field["Size"].as_suite_size(translation_.names);
      arg["count"] = type.lanes == 1 ? size : fmt::format("{} * {}", size, type.lanes);
      arg["role"] = "local";
    } else {
      const int64_t count = count_of(field, type);
      arg.update(
          {{"count", count}, {"role", role_of(field)}, {"init", contents_of(field, type, count)}});
      if (is_output(arg) && is_floating(type.scalar))
        arg["tolerance"] = traits(type.scalar).size == 2 ? kHalfTolerance : kUsualThreshold;
    }
    return arg;
  }

  Json scalar_value(const Field& field, const ElementType& type) const {
    if (type.is_custom)
      field["Type"].refuse("a custom Scalar is not supported, since T1 cannot give its fields");
    if (const std::string fill = fill_type_of(field); fill != "Constant" && fill != "Random")
      field["FillType"].refuse("a Scalar takes its FillValue, not {}", fill);
    const Field given = field["FillValue"];
    const python::Names& names = translation_.names;
    Json value;
    if (given.value().is_string()) {
      value = given.with_expression([&](const python::Node& node) {
        return is_floating(type.scalar) ? python::translate(node, names)
                                        : python::translate_size(node, names);
      });
    } else {
      value = number_for(given, type.scalar, names);
    }
    return type.lanes == 1 ? value : Json(Json::array_t(type.lanes, value));
  }

  std::string data_path(const Field& field) const {
    std::string path = std::filesystem::path(translation_.folder) / field["DataSource"].text();
    if (file_size(path) < 0) field["DataSource"].within([&] { fail_io(path, "read"); });
    return path;
  }

  // In scalars.
  int64_t count_of(const Field& field, const ElementType& type) const {
    const Field size = field["Size"];
    if (!size && fill_type_of(field) == "BinaryRaw")
      return file_size(data_path(field)) / traits(type.scalar).size;
    const python::Value elements = size.evaluated(translation_.names);
    if (!elements.is_number() || elements < 1) size.refuse("it must be at least 1");
    return size.within([&] {
      const python::Value whole = python::call("int", Json::array({elements}));
      return python::as_integer(python::apply_binary("*", whole, type.lanes));
    });
  }

  const char* role_of(const Field& field) const {
    // Kernel Tuner's files may mark their outputs instead.
    if (!field["AccessType"])
      return is_marked_as_output(field) || std::ranges::none_of(fields_, is_marked_as_output)
                 ? "inout"
                 : "in";
    const std::string access = field["AccessType"].one_of({"ReadOnly", "WriteOnly", "ReadWrite"});
    if (access == "WriteOnly") return "out";
    return access == "ReadOnly" && !is_marked_as_output(field) ? "in" : "inout";
  }

  Json contents_of(const Field& field, const ElementType& type, int64_t count) const {
    const std::string fill = fill_type_of(field);
    const Field value = field["FillValue"];
    if (fill == "BinaryRaw") {
      data_path(field);
      return {{"file", field["DataSource"].text()}};
    }
    if (fill == "Generator")
      return {{"file", generated_file(field["DataSource"], type.scalar, count)}};
    if (fill == "Constant")
      return value ? number_for(value, type.scalar, translation_.names) : Json(0);
    // KTT draws from 0 up to FillValue. Kernel Tuner draws floats of either sign.
    const bool ignores_value =
        type.is_custom || (translation_.is_for_kernel_tuner && is_floating(type.scalar));
    if (!value || value.number() == 0 || ignores_value) return "random";
    return {{"range", {std::min(value.number(), 0.0), std::max(value.number(), 0.0)}}};
  }

  void add_reference(const Field& reference) {
    const Field target = reference["TargetName"];
    const std::vector<size_t> places = places_of(target.required().value());
    if (places.size() != 1)
      target.refuse("{} arguments are called '{}'", places.size(), target.text());
    Json& arg = args_[places[0]];
    if (!is_output(arg))
      target.refuse("'{}' is not a Vector that the kernel may write", target.text());
    if (arg.contains("expected")) target.refuse("'{}' has a reference already", target.text());

    const DataType type = type_of(fields_[places[0]]).scalar;
    const std::string fill = fill_type_of(reference);
    if (fill == "Random") reference["FillType"].refuse("no kernel can match a Random reference");
    const std::string path =
        fill == "BinaryRaw"
            ? data_path(reference)
            : generated_file(reference[fill == "Constant" ? "FillValue" : "DataSource"], type,
                             arg["count"]);
    arg["expected"] = fill == "BinaryRaw" ? reference["DataSource"].text() : path;
    // KTT compares integers exactly.
    if (is_floating(type)) arg["tolerance"] = tolerance_for(reference, arg, type, path);
  }

  // A suite's tolerance is a share of an element's size, or of its change. So an absolute threshold
  // becomes the share that keeps even the largest within it.
  double tolerance_for(const Field& reference, const Json& arg, DataType type,
                       const std::string& path) const {
    const Field given = reference["ValidationThreshold"];
    const double threshold = given ? given.number() : kUsualThreshold;
    if (threshold < 0) given.refuse("it must not be negative");
    const Field method_field = reference["ValidationMethod"];
    const std::string method =
        method_field ? method_field.one_of({"AbsoluteDifference", "SideBySideComparison",
                                            "SideBySideRelativeComparison"})
                     : "";
    if (method == "SideBySideRelativeComparison") return threshold;
    const Magnitudes expected = magnitudes_in(path, type, arg["count"]);
    const double before = arg["role"] == "inout" ? largest_at_first(arg, type) : 0;
    // That method's threshold is for the sum of the differences.
    const double scale = method == "AbsoluteDifference"
                             ? expected.sum + before * arg["count"].get<double>()
                             : expected.largest + before;
    return scale > 0 ? threshold / scale : threshold;
  }

  double largest_at_first(const Json& arg, DataType type) const {
    const Json& init = arg["init"];
    if (init.is_number()) return std::abs(init.get<double>());
    if (init.contains("range"))
      return init["range"][1].get<double>() - init["range"][0].get<double>();
    if (!init.contains("file")) return 1;
    return magnitudes_in(
               std::filesystem::path(translation_.folder) / init["file"].get<std::string>(), type,
               arg["count"])
        .largest;
  }

  const Field& kernel_;
  std::vector<Field> fields_;
  Translation& translation_;
  std::vector<Json> args_;
};

}  // namespace

void translate_arguments(const Field& kernel, Translation& translation) {
  ArgumentTranslator(kernel, translation).run();
}

}  // namespace lwstune::internal::inline formats::t1
