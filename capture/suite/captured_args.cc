#include "capture/suite/captured_args.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "backends/opencl/api.h"
#include "backends/opencl/runner/image_codes.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "capture/analysis/padding.h"
#include "capture/analysis/type_names.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/image.h"

namespace lwstune::internal::inline capture {
namespace {

struct PlainType {
  DataType element = DataType::kU8;
  int64_t width = 0;  // 0 for a struct, or a name that is not known
};

PlainType plain_type(const std::string& name) {
  static const RE2 kForm(R"((?:(unsigned |u)|signed )?([a-z]+)(2|3|4|8|16)?)");
  static const std::map<std::string, std::string> kElements{
      {"char", "s8"},  {"short", "s16"}, {"int", "s32"},   {"long", "s64"},
      {"half", "f16"}, {"float", "f32"}, {"double", "f64"}};
  std::string is_unsigned;
  std::string base;
  std::string width;
  if (!RE2::FullMatch(name, kForm, &is_unsigned, &base, &width) || !kElements.contains(base))
    return {};
  std::string element = kElements.at(base);
  if (!is_unsigned.empty() && element[0] == 'f') return {};
  if (!is_unsigned.empty()) element[0] = 'u';
  return {parse_dtype(element), width.empty() ? 1 : parse_integer(width)};
}

// Null for one that JSON cannot hold.
Json number_at(const char* bytes, const TypeTraits& type) {
  const long double value = load_element(reinterpret_cast<const std::byte*>(bytes), type);
  if (type.encoding == Encoding::kUnsigned) return static_cast<uint64_t>(value);
  if (type.encoding != Encoding::kFloat) return static_cast<int64_t>(value);
  if (!std::isfinite(value)) return {};
  if (type.size != sizeof(float)) return static_cast<double>(value);
  // 0.1, and not the 17 digits of the float that is nearest to it.
  const double shortest =
      std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr);
  const bool is_exact = static_cast<float>(shortest) == value && fits(shortest, type.dtype);
  return is_exact ? shortest : static_cast<double>(value);
}

Json by_value(const std::string& bytes, const PlainType& plain) {
  const TypeTraits& type = traits(plain.element);
  Json values = Json::array();
  if (std::ssize(bytes) == (plain.width == 3 ? 4 : plain.width) * type.size) {
    for (int64_t i = 0; i < plain.width; ++i)
      values.push_back(number_at(&bytes[i * type.size], type));
  }
  if (!values.empty() && std::ranges::none_of(values, &Json::is_null))
    return {{"type", type.name}, {"value", values.size() == 1 ? values[0] : values}};
  const Json array{{"type", "u8"},
                   {"count", bytes.size()},
                   {"value", std::vector<uint8_t>(bytes.begin(), bytes.end())}};
  return {{"fields", Json::array({array})}};
}

// The word for which `parse` gives `code`, so that the suite's own tables are the only ones.
template <class Parse>
std::string word_for(uint64_t code, std::string_view words, const char* what, const Parse& parse) {
  for (const std::string_view word : split(words, " ")) {
    if (parse(std::string(word)) == code) return std::string(word);
  }
  reject("a suite cannot describe its {}, 0x{:x}", what, code);
}

Json image_fields(const CapturedArg::Image& image) {
  Json fields{{"image", "2d"}, {"type", "u8"}, {"channels", "r"}};
  const auto with = [&](const char* field, const std::string& word) {
    fields[field] = word;
    return parse_image_format(fields);
  };
  word_for(image.type, "1d 1d_buffer 1d_array 2d 2d_array 3d", "kind of image",
           [&](const std::string& word) { return cl_code_of(with("image", word).kind->code); });
  word_for(image.order, "r a rg ra rgba bgra argb intensity luminance", "channel order",
           [&](const std::string& word) {
             return cl_format_of(with("channels", word)).image_channel_order;
           });
  word_for(image.channel_type, "f32 f16 u8 u16 u32 s8 s16 s32 unorm8 unorm16 snorm8 snorm16",
           "channel type", [&](const std::string& word) {
             return cl_format_of(with("type", word)).image_channel_data_type;
           });
  const std::map<std::string, uint64_t> extents{
      {"width", image.width}, {"height", image.height}, {"depth", image.depth}};
  for (const char* field : parse_image_format(fields).kind->fields) {
    if (field != nullptr) fields[field] = extents.at(field);
  }
  return fields;
}

Json sampler_fields(const CapturedArg::Sampler& sampler) {
  const auto mode = [](const std::string& word) {
    return cl_code_of(parse_sampler({{"normalized", true}, {"addressing", word}}).addressing);
  };
  return {
      {"normalized", sampler.normalized != 0},
      {"addressing", word_for(sampler.addressing, "none clamp clamp_to_edge repeat mirrored_repeat",
                              "addressing mode", mode)},
      {"filter", sampler.filter == CL_FILTER_LINEAR ? "linear" : "nearest"}};
}

class ArgWriter {
 public:
  ArgWriter(const CapturedLaunch& launch, std::vector<DeclaredArg> declarations,
            CaptureFolder& folder)
      : launch_(launch), declared_(std::move(declarations)), folder_(folder) {
    if (declared_.empty()) declared_.resize(launch.args.size());
    if (declared_.size() != launch.args.size()) reject("not all of its arguments were seen");
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (declared_[i].name.empty()) declared_[i].name = fmt::format("arg{}", i);
    }
  }

  void describe(Json& item) {
    Json& args = item["args"] = Json::array();
    Json passed = Json::array();
    for (size_t i = 0; i < declared_.size(); ++i) {
      const size_t first = is_memory(i) ? first_with_memory_of(i) : i;
      passed.push_back(declared_[first].name);
      if (first != i) continue;
      args.push_back(in_context("argument " + declared_[i].name, [&] { return fields_of(i); }));
      args.back()["name"] = declared_[i].name;
    }
    if (args.size() == passed.size()) return;
    Json stage{{"args", passed}};
    for (const char* field : {"kernel", "global", "local"}) {
      if (item.contains(field)) stage[field] = item[field];
      item.erase(field);
    }
    item["stages"] = Json::array({stage});
  }

 private:
  // A number may equal a handle by chance.
  bool is_memory(size_t i) const {
    return launch_.args[i].is_memory() && (declared_[i].space != CL_KERNEL_ARG_ADDRESS_PRIVATE ||
                                           declared_[i].access != CL_KERNEL_ARG_ACCESS_NONE);
  }

  size_t first_with_memory_of(size_t i) const {
    size_t first = 0;
    while (!is_memory(first) || launch_.args[first].same_as != launch_.args[i].same_as) ++first;
    return first;
  }

  Json fields_of(size_t i) {
    using Kind = CapturedArg::Kind;
    const CapturedArg& arg = launch_.args[i];
    const DeclaredArg& declared = declared_[i];
    const PlainType plain = plain_type(declared.type);
    if (is_memory(i)) return memory_fields(i);
    if (arg.kind == Kind::kSampler && plain.width == 0)
      return {{"sampler", sampler_fields(arg.sampler)}};
    if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL ||
        (declared.space == 0 && arg.kind == Kind::kNoValue)) {
      const TypeTraits& type = traits(plain.element);
      return {{"type", type.name},
              {"count", ceil_div(static_cast<int64_t>(arg.size), type.size)},
              {"role", "local"}};
    }
    if (declared.space == 0 || declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
      return by_value(arg.value, plain);
    if (arg.value.find_first_not_of('\0') == std::string::npos) return {{"role", "null"}};
    reject("its memory was released already, or was made by an extension");
  }

  std::string role_of(size_t i, const CapturedArg& data) const {
    bool may_be_written = false;
    bool may_be_read = false;
    for (size_t j = i; j < declared_.size(); ++j) {
      if (!is_memory(j) || first_with_memory_of(j) != i) continue;
      const DeclaredArg& declared = declared_[j];
      may_be_written =
          may_be_written || (!declared.is_constant && (data.flags & CL_MEM_READ_ONLY) == 0);
      may_be_read = may_be_read || declared.access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    }
    // A suite must call an image an output if the kernel may write to it, and needs some output.
    const bool needs_output = launch_.evidence == Evidence::kNothingChanged ||
                              (data.kind == CapturedArg::Kind::kImage && declared_[i].space != 0);
    if (data.before == data.after && !(may_be_written && needs_output)) return "in";
    return may_be_read ? "inout" : "out";
  }

  Json memory_fields(size_t i) {
    const CapturedArg& data = launch_.args.at(launch_.args[i].same_as);
    auto bytes = static_cast<int64_t>(data.bytes);
    Json fields;
    if (data.kind == CapturedArg::Kind::kImage) {
      fields = image_fields(data.image);
    } else {
      const TypeTraits& type = traits(plain_type(declared_[i].type).element);
      bytes = round_up(bytes, type.size);
      fields = {{"type", type.name}, {"count", bytes / type.size}};
    }
    fields["role"] = role_of(i, data);
    fields["init"] =
        data.before.empty() ? Json(0) : Json{{"file", folder_.data_path(data.before, bytes)}};
    if (fields["role"] != "in") {
      fields["expected"] =
          folder_.data_path(data.after.empty() ? folder_.add_data("") : data.after, bytes);
    }
    return fields;
  }

  const CapturedLaunch& launch_;
  std::vector<DeclaredArg> declared_;
  CaptureFolder& folder_;
};

}  // namespace

std::vector<DeclaredArg> declarations_of(cl_kernel kernel, const std::vector<LiveCode>& readings) {
  std::vector<DeclaredArg> all(
      cl_query<cl_uint>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  const Status status = to_status([&] {
    for (cl_uint i = 0; i < all.size(); ++i) {
      const auto ask = [&]<class Value>(cl_kernel_arg_info what, Value& into) {
        into = cl_query<Value>("clGetKernelArgInfo", cl().GetKernelArgInfo, kernel, i, what);
      };
      DeclaredArg& arg = all[i];
      cl_kernel_arg_type_qualifier qualifiers = 0;
      ask(CL_KERNEL_ARG_NAME, arg.name);
      ask(CL_KERNEL_ARG_TYPE_NAME, arg.type);
      ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER, arg.space);
      ask(CL_KERNEL_ARG_ACCESS_QUALIFIER, arg.access);
      ask(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers);
      arg.type =
          underlying_type(readings, std::string(trimmed(arg.type.substr(0, arg.type.find('*')))));
      arg.is_constant = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
                        arg.space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                        arg.access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    }
  });
  return status.ok() ? all : std::vector<DeclaredArg>();
}

void clear_padding(const std::vector<DeclaredArg>& declarations,
                   const std::vector<LiveCode>& readings, const std::string& kernel,
                   CapturedLaunch& launch) {
  for (size_t i = 0; i < launch.args.size(); ++i) {
    CapturedArg& arg = launch.args[i];
    const DeclaredArg declared = i < declarations.size() ? declarations[i] : DeclaredArg{};
    const int64_t width = plain_type(declared.type).width;
    if (arg.kind != CapturedArg::Kind::kValue || (width != 0 && width != 3) ||
        (declared.space != 0 && declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE) ||
        arg.value.find_first_not_of('\0') == std::string::npos) {
      continue;
    }
    if (width == 3) {
      std::fill(arg.value.begin() + arg.value.size() / 4 * 3, arg.value.end(), '\0');
      continue;
    }
    in_context(fmt::format("the padding of argument {} cannot be told from its data", i), [&] {
      std::set<std::string> values;
      for (const LiveCode& code : readings)
        values.insert(without_padding(arg.value, code, kernel, i));
      if (values.size() != 1) reject("its type is not known");
      arg.value = *values.begin();
    });
  }
}

void describe_args(const CapturedLaunch& launch, std::vector<DeclaredArg> declarations,
                   CaptureFolder& folder, Json& item) {
  ArgWriter(launch, std::move(declarations), folder).describe(item);
}

}  // namespace lwstune::internal::inline capture
