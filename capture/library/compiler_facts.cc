#include "capture/library/compiler_facts.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "capture/library/plain_files.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr std::string_view kBlanks = " \t";

std::string options_from_environment() {
  std::string options;
  for (const char* name :
       {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
        "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS", "IGC_ExtraOCLOptions",
        "OCLGRIND_BUILD_OPTIONS"}) {
    if (const char* value = std::getenv(name)) options.append(" ").append(value);
  }
  return options;
}

void add_names(std::string_view line, std::set<std::string>& names) {
  const auto is_part = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  for (const char* at = line.begin(); (at = std::find_if(at, line.end(), is_part)) != line.end();) {
    const std::string name(at, std::find_if_not(at, line.end(), is_part));
    if (name[0] > '9' && name != "defined") names.insert(name);
    at += name.size();
  }
}

// A name that this misses is taken to be perhaps defined.
std::set<std::string> names_in_conditions(const ProgramText& program) {
  std::set<std::string> names;
  for (const SourceFile& file : program.files) {
    const std::string_view text = file.text;
    for (size_t at = text.find('#'); at != text.npos; at = text.find('#', at + 1)) {
      std::string_view rest = text.substr(at + 1);
      rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(kBlanks)));
      if (!rest.starts_with("if") && !rest.starts_with("elif")) continue;
      size_t end = rest.find('\n');
      while (end != rest.npos && rest[rest.find_last_not_of('\r', end - 1)] == '\\')
        end = rest.find('\n', end + 1);
      rest = rest.substr(0, end);
      add_names(rest.substr(std::min(rest.size(), rest.find_first_of(" \t(!"))), names);
    }
  }
  return names;
}

// With a semicolon on both sides of each. Empty if the build fails.
std::string kernels_of(const std::string& source, const std::string& options,
                       cl_command_queue queue, cl_device_id device) {
  const cl_icd_dispatch& cl = driver();
  const char* text = source.c_str();
  cl_program program = cl.clCreateProgramWithSource(
      ask<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), 1, &text, nullptr,
      nullptr);
  if (program == nullptr) return "";
  std::string names;
  if (cl.clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
    names = ask<std::string>(cl.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  return cl.clReleaseProgram(program) != CL_SUCCESS || names.empty() ? "" : ";" + names + ";";
}

}  // namespace

CompilerFacts compiler_facts(const ProgramText& text, cl_command_queue queue) {
  CompilerFacts facts{options_from_environment()};
  const std::set<std::string> names = names_in_conditions(text);
  if (names.empty()) return facts;
  // The probe has a kernel for each name that is defined, and one to show that it was built.
  std::string probe = "__kernel void lwstune_probe(void) {}\n";
  for (const std::string& name : names)
    probe.append("#ifdef " + name).append("\n__kernel void has_" + name + "(void) {}\n#endif\n");

  const auto query = driver().clGetDeviceInfo;
  auto* const device = ask<cl_device_id>(driver().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  std::string identity = to_bytes(probe, text.options, facts.added_options);
  for (const cl_device_info what :
       {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS})
    identity += ask<std::string>(query, device, what);
  const std::string& folder = orders().macros_folder;
  const std::string file = folder + "/" + hexadecimal(digest(identity));
  std::string kernels = folder.empty() ? "" : read_checked_file(file).value_or("");
  if (kernels.empty()) {
    // Some drivers print their warnings.
    kernels = kernels_of(probe, text.options + " -w", queue, device);
    if (kernels.find(";lwstune_probe;") == kernels.npos) return facts;
    if (!folder.empty()) write_checked_file(file, kernels);
  }
  for (const std::string& name : names) {
    const bool is_defined = kernels.find(";has_" + name + ";") != kernels.npos;
    (is_defined ? facts.defined : facts.undefined).push_back(name);
  }
  return facts;
}

}  // namespace lwstune::internal::inline capture
