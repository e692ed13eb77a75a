#include "workloads/user/kernel_arg.h"

#include <filesystem>

#include "base/files.h"
#include "kernels/core/data_type.h"
#include "kernels/core/view.h"
#include "workloads/user/elements.h"
#include "workloads/user/fields.h"

namespace lwstune::internal {
namespace {

using Kind = KernelArg::Kind;

class ArgParser {
 public:
  ArgParser(const Params& sizes, const std::vector<std::string>& names, const std::string& folder)
      : sizes_(sizes), names_(names), folder_(folder) {
    for (const auto& [name, value] : sizes) size_names_.push_back(name);
  }

  KernelArg parse(const Json& item) {
    check_fields(item, {"type", "value", "count", "role", "init", "expected", "tolerance", "name"});
    with_required_field(item, "type",
                        [&](const Json& value) { arg_.type = parse_dtype(as_text(value)); });
    if (item.contains("value")) {
      check_fields(item, {"type", "value", "name"});
      with_field(item, "value", [&](const Json& value) { read_values(as_list(value)); });
      return arg_;
    }
    if (!item.contains("count"))
      reject("it needs a 'value', for a scalar, or a 'count' and a 'role'");
    with_required_field(item, "role",
                        [&](const Json& value) { arg_.kind = parse_role(as_text(value)); });
    if (arg_.kind == Kind::kLocal) {
      check_fields(item, {"type", "count", "role", "name"});
      with_field(item, "count",
                 [&](const Json& value) { arg_.local_count = as_expression(value, names_); });
    } else {
      read_buffer(item);
    }
    return arg_;
  }

 private:
  static Kind parse_role(const std::string& text) {
    static const std::map<std::string, Kind> kRoles{
        {"in", Kind::kIn}, {"out", Kind::kOut}, {"inout", Kind::kInOut}, {"local", Kind::kLocal}};
    const auto role = kRoles.find(lowercase(text));
    if (role == kRoles.end()) reject("'{}' is not in, out, inout or local", text);
    return role->second;
  }

  Arithmetic arithmetic() const {
    return is_floating(arg_.type) ? Arithmetic::kFloating : Arithmetic::kInteger;
  }

  static long double exact_number(const Json& value) {
    if (value.is_number_unsigned()) return value.get<uint64_t>();
    return value.is_number_integer() ? static_cast<long double>(value.get<int64_t>())
                                     : value.get<double>();
  }

  void read_values(const Json& values) {
    if (std::ranges::count(std::array{1, 2, 3, 4, 8, 16}, values.size()) == 0) {
      reject("a vector has 2, 3, 4, 8 or 16 values");
    }
    for (const Json& value : values) {
      KernelArg::Value& parsed = arg_.values.emplace_back();
      if (value.is_number()) {
        parsed.number = exact_number(value);
        check_fits(parsed.number, arg_.type);
      } else {
        parsed.expression = as_expression(value, names_, arithmetic());
      }
    }
  }

  void read_buffer(const Json& item) {
    with_field(item, "count", [&](const Json& value) {
      const int64_t count = as_expression(value, size_names_)(sizes_);
      check_shape({count}, arg_.type);
      arg_.bytes = count * element_size(arg_.type);
    });
    if (arg_.kind == Kind::kOut) arg_.init.kind = Contents::Kind::kPoison;
    with_field(item, "init", [&](const Json& value) { arg_.init = parse_contents(value); });
    with_field(item, "expected", [&](const Json& value) {
      if (!arg_.is_written()) reject("only an out or inout buffer has one");
      arg_.expected = data_file(as_text(value));
    });
    with_field(item, "tolerance", [&](const Json& value) {
      if (!arg_.is_written()) reject("only an out or inout buffer has one");
      arg_.tolerance = as_tolerance(value);
    });
  }

  double bound(const Json& value) const {
    return value.is_number() ? value.get<double>()
                             : as_expression(value, size_names_, arithmetic()).value(sizes_);
  }

  Contents parse_range(const Json& range) const {
    if (!range.is_array() || range.size() != 2) reject("a range is [least, end], without the end");
    Contents contents{Contents::Kind::kRange, bound(range[0]), bound(range[1])};
    if (contents.end <= contents.least) reject("the range is empty; it leaves its end out");
    check_fits(contents.least, arg_.type);
    check_fits(contents.end - (is_floating(arg_.type) ? 0 : 1), arg_.type);
    return contents;
  }

  Contents parse_contents(const Json& value) const {
    if (value.is_number()) {
      check_fits(value.get<double>(), arg_.type);
      return {Contents::Kind::kConstant, value};
    }
    if (value.is_string() && lowercase(as_text(value)) == "random") return {};
    if (value.size() == 1 && value.contains("range")) return parse_range(value["range"]);
    if (value.size() == 1 && value.contains("file")) {
      return {.kind = Contents::Kind::kFile, .file = data_file(as_text(value["file"]))};
    }
    reject(R"(it must be "random", a number, {{"range": [least, end]}} or {{"file": "name"}})");
  }

  // "{N}" in the name stands for the size N.
  std::string data_file(std::string name) const {
    for (const auto& [size, value] : sizes_) {
      const std::string mark = "{" + size + "}";
      for (size_t at = name.find(mark); at != std::string::npos; at = name.find(mark)) {
        name.replace(at, mark.size(), std::to_string(value));
      }
    }
    std::string path = std::filesystem::path(folder_) / name;
    const int64_t bytes = file_size(path);
    if (bytes < 0) fail_io(path, "read");
    if (bytes != arg_.bytes)
      reject("{} has {} bytes, but the buffer has {}", path, bytes, arg_.bytes);
    return path;
  }

  const Params& sizes_;
  const std::vector<std::string>& names_;
  const std::string& folder_;
  std::vector<std::string> size_names_;
  KernelArg arg_;
};

}  // namespace

KernelArg parse_kernel_arg(const Json& item, const Params& sizes,
                           const std::vector<std::string>& names, const std::string& folder) {
  return ArgParser(sizes, names, folder).parse(item);
}

}  // namespace lwstune::internal
