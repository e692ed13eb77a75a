#include "workloads/user/kernel_description.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/files.h"
#include "lwstune/lookup.h"
#include "runtime/database/kernel_identity.h"
#include "workloads/user/elements.h"
#include "workloads/user/fields.h"
#include "workloads/user/kernel_arg.h"

namespace lwstune::internal {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxParams = 200;
constexpr size_t kMaxValues = 1000000;

// Drivers split their options at spaces, and do not agree on quotes. So a folder whose name has
// either is held open, and named by its descriptor.
std::string include_option(const fs::path& folder) {
  const std::string name = fs::absolute(folder / ".").lexically_normal();
  if (name.find_first_of(" \t\n\"'\\") == std::string::npos) return " -I " + name;
  static std::map<std::string, Descriptor> held;
  Descriptor& descriptor = held[name];
  if (descriptor.get() < 0) descriptor = Descriptor(open(name.c_str(), O_PATH | O_CLOEXEC));
  if (descriptor.get() < 0) fail_io(name, "open");
  return fmt::format(" -I /proc/{}/fd/{}", getpid(), descriptor.get());
}

class CaseParser {
 public:
  CaseParser(const Json& item, const std::string& folder) : item_(item), folder_(folder) {}

  KernelDescription parse() {
    check_fields(item_, {"source", "kernel", "name", "sizes", "define", "params", "constraints",
                         "global", "local", "bounds_checked", "options", "include", "args",
                         "reference", "tolerance", "flops", "bytes"});
    with_field(item_, "sizes", [&](const Json& sizes) {
      for (const auto& size : sizes.items())
        case_.sizes[declare(size.key())] = whole_number(size.value());
    });
    with_field(item_, "params", [&](const Json& params) { read_params(params); });
    local_names_ = names_;
    names_.insert(names_.end(), kLocalSizeNames.begin(), kLocalSizeNames.end());

    with_field(item_, "constraints",
               [&](const Json& list) { case_.constraints = expressions(list, names_); });
    with_field(item_, "define", [&](const Json& list) { read_defines(list); });
    with_field(item_, "include", [&](const Json& list) { read_include(list); });
    case_.program = read_program(item_);
    with_field(item_, "reference", [&](const Json& value) { read_reference(value); });
    with_required_field(item_, "args", [&](const Json& list) { read_args(list); });
    read_settings();
    return case_;
  }

 private:
  std::string declare(const std::string& name) {
    if (!is_identifier(name)) reject("'{}' is not a name as C has them", name);
    if (std::ranges::count(names_, name) > 0 || std::ranges::count(kLocalSizeNames, name) > 0) {
      reject("the name '{}' is taken", name);
    }
    return names_.emplace_back(name);
  }

  static int64_t whole_number(const Json& value) {
    if (value.is_boolean()) return value == true ? 1 : 0;
    // A parser for each of thousands of values would take a second.
    if (value.is_number_unsigned() && value <= UINT32_MAX) return value;
    return as_expression(value, {})({});
  }

  static std::vector<Expression> expressions(const Json& list,
                                             const std::vector<std::string>& names) {
    std::vector<Expression> parsed;
    for (const Json& value : as_list(list)) parsed.push_back(as_expression(value, names));
    return parsed;
  }

  void read_params(const Json& params) {
    if (!params.is_object()) reject("it must give each name its values");
    if (params.size() > kMaxParams) reject("more than the limit of {} parameters", kMaxParams);
    for (const auto& param : params.items()) {
      Knob& knob = case_.params.emplace_back(Knob{declare(param.key()), {}});
      const Json& listed = as_list(param.value());
      if (listed.empty()) reject("'{}' has no values", knob.name);
      if (listed.size() > kMaxValues)
        reject("'{}' has more than the limit of {} values", knob.name, kMaxValues);
      std::set<int64_t> seen;
      for (const Json& value : listed) {
        const int64_t number = whole_number(value);
        if (seen.insert(number).second) knob.values.push_back(number);
      }
    }
  }

  void read_defines(const Json& list) {
    for (const Json& value : as_list(list)) {
      const auto size = case_.sizes.find(as_text(value));
      if (size == case_.sizes.end()) reject("'{}' is not one of the sizes", as_text(value));
      defines_ += fmt::format(" -D{}={}", size->first, size->second);
      case_.defined_sizes.push_back(size->first);
    }
  }

  void read_include(const Json& list) {
    for (const Json& value : as_list(list)) {
      const std::string& path = include_.emplace_back(fs::path(folder_) / as_text(value));
      if (std::error_code error; !fs::is_directory(path, error)) reject("{} is not a folder", path);
    }
  }

  KernelProgram read_program(const Json& item) const {
    KernelProgram program;
    std::string options;
    with_field(item, "options", [&](const Json& list) {
      for (const Json& value : as_list(list))
        options += (options.empty() ? "" : " ") + as_text(value);
    });
    with_required_field(item, "source", [&](const Json& value) {
      const fs::path path = fs::path(folder_) / as_text(value);
      const std::string source = read_kernel_source(path);
      program.text = fmt::format("#line 1 {}\n{}\n", compact_json(path.string()), source);
      const KernelFiles traced = trace_kernel_source(path, options, include_);
      program.hash = traced.hash;
      program.files = traced.paths;
      // Drivers cache programs without looking at included files, so the hash must be in the
      // options.
      program.options =
          fmt::format("-cl-kernel-arg-info -DLWSTUNE_SOURCE_{}{}", program.hash, defines_);
      if (traced.paths.size() > 1 || source.find("include") != std::string::npos) {
        program.options += include_option(path.parent_path());
        for (const std::string& folder : include_) program.options += include_option(folder);
      }
      if (traced.may_be_shadowed) {
        program.build_folder = fs::absolute(path).parent_path();
        // The other folders must not move with it.
        for (const std::string& folder : traced.other_folders) {
          if (std::error_code error; fs::is_directory(folder, error))
            program.options += include_option(folder);
        }
      }
      program.options += " " + options;
    });
    with_required_field(item, "kernel", [&](const Json& value) {
      program.kernel = as_text(value);
      if (!is_identifier(program.kernel)) reject("'{}' is not a kernel's name", program.kernel);
    });
    with_required_field(item, "global", [&](const Json& list) {
      program.global = expressions(list, names_);
      if (program.global.empty() || program.global.size() > 3)
        reject("it takes 1 to 3 expressions");
    });
    with_field(item, "local", [&](const Json& list) {
      program.local = expressions(list, local_names_);
      if (program.local.size() != program.global.size())
        reject("it needs as many expressions as 'global'");
    });
    return program;
  }

  // A name alone is a kernel in the same file. What a reference leaves out, it takes from the case.
  void read_reference(const Json& value) {
    Json reference = value.is_string() ? Json{{"kernel", value}} : value;
    check_fields(reference, {"source", "kernel", "global", "local", "options"});
    if (!reference.contains("global") && item_.contains("local"))
      reference.emplace("local", item_["local"]);
    for (const char* name : {"source", "kernel", "global", "options"}) {
      if (item_.contains(name)) reference.emplace(name, item_[name]);
    }
    case_.reference = read_program(reference);
  }

  void read_args(const Json& list) {
    for (const Json& item : as_list(list)) {
      case_.args.push_back(in_context(fmt::format("argument {}", case_.args.size()), [&] {
        return parse_kernel_arg(item, case_.sizes, names_, folder_);
      }));
    }
    if (std::ranges::none_of(case_.args, &KernelArg::is_written)) {
      reject("no buffer is out or inout, so there is no output to check");
    }
  }

  void read_settings() {
    with_field(item_, "bounds_checked", [&](const Json& value) {
      if (!value.is_boolean()) reject("it must be true or false");
      case_.bounds_checked = value;
    });
    with_field(item_, "tolerance",
               [&](const Json& value) { case_.tolerance = as_tolerance(value); });
    const auto amount = [&](const Json& value) {
      return as_expression(value, names_, Arithmetic::kFloating).value(case_.sizes);
    };
    with_field(item_, "flops", [&](const Json& value) { case_.flops = amount(value); });
    with_field(item_, "bytes", [&](const Json& value) { case_.bytes = amount(value); });
    std::string name = case_.program.kernel;
    with_field(item_, "name", [&](const Json& value) {
      name = as_text(value);
      std::string letters = name;
      std::erase_if(letters, [](char c) { return c == '-' || c == '.'; });
      if (name.empty() || name[0] == '-' || name[0] == '.' || !is_identifier("_" + letters)) {
        reject("'{}' must be letters, digits and _, and after the first also - and .", name);
      }
    });
    case_.config_id = kernel_config_id(name, case_.sizes);
  }

  const Json& item_;
  const std::string& folder_;
  KernelDescription case_;
  std::vector<std::string> names_;
  std::vector<std::string> local_names_;
  std::vector<std::string> include_;
  std::string defines_;
};

}  // namespace

double tolerance_of(const KernelDescription& description, const KernelArg& output) {
  if (output.tolerance) return *output.tolerance;
  const bool has_floats = std::ranges::any_of(description.args, [](const KernelArg& arg) {
    return arg.is_written() && is_floating(arg.type);
  });
  return has_floats && !is_floating(output.type) ? 0 : description.tolerance;
}

std::vector<const Expression*> expressions_of(const KernelDescription& description,
                                              bool with_constraints) {
  std::vector<const Expression*> all;
  const auto add = [&](const std::vector<Expression>& list) {
    for (const Expression& one : list) all.push_back(&one);
  };
  if (with_constraints) add(description.constraints);
  add(description.program.global);
  add(description.program.local);
  for (const KernelArg& arg : description.args) {
    if (arg.local_count) all.push_back(&*arg.local_count);
    for (const KernelArg::Value& value : arg.values) {
      if (value.expression) all.push_back(&*value.expression);
    }
  }
  return all;
}

KernelDescription parse_kernel_description(const Json& item, const std::string& folder) {
  return CaseParser(item, folder).parse();
}

}  // namespace lwstune::internal
