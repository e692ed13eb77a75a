#include "formats/t1/t1.h"

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "formats/t1/translation.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline formats {
namespace t1 {
namespace {

void check_language(const Field& kernel) {
  const std::string language = kernel["Language"].text();
  if (lowercase(language) != "opencl")
    kernel["Language"].refuse("the kernel is in {}, and lwstune tunes only OpenCL kernels",
                              language);
}

// KTT looks beside the problem. Kernel Tuner also looks in the folder above, and the working one.
std::string find_source(const Field& field, const std::filesystem::path& folder) {
  const std::filesystem::path name = field.text();
  if (name.empty()) field.refuse("it is empty");
  for (const std::filesystem::path& place : {name, ".." / name, std::filesystem::absolute(name)}) {
    if (std::error_code error; std::filesystem::is_regular_file(folder / place, error))
      return place;
  }
  field.refuse("there is no file {}", (folder / name).string());
}

void translate_name(const Field& problem, Translation& translation) {
  const Field kernel = problem["KernelSpecification"]["KernelName"];
  if (!is_identifier(kernel.text())) kernel.refuse("'{}' is not a kernel's name", kernel.text());
  translation.item["kernel"] = kernel.text();
  const Field given = problem["General"]["BenchmarkName"];
  // With only what a config_id may hold.
  std::string name;
  for (const char c : given ? given.text() : "") {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += c == '-' || c == '.' ? c : '_';
    }
  }
  if (!name.empty()) translation.item["name"] = name;
}

void translate_options(const Field& kernel, Translation& translation) {
  for (const Field& field : kernel["CompilerOptions"].items()) {
    const std::string option = field.text();
    // Kernel Tuner passes none on, so its files have options that are left over from CUDA.
    if (option.starts_with("-std=")) {
      translation.warn(
          fmt::format("the compiler option {} is ignored, since OpenCL has none such", option));
    } else if (!option.empty()) {
      translation.item["options"].push_back(option);
    }
  }
}

// All that is not read is named, so that a misspelt field does not pass in silence.
void warn_of_ignored_fields(const Field& problem, const Translation& translation) {
  static const std::map<std::string, const char*> kInstead{{"Budget", "--budget"},
                                                           {"Search", "--mode"},
                                                           {"Device", "--device"},
                                                           {"OutputFile", "--t4"},
                                                           {"SimulationInput", "lwstune simulate"}};
  std::vector<std::string> ignored;
  const auto add_others = [&](const Field& section, const std::set<std::string>& read) {
    for (const auto& item : section.value().items()) {
      const Json& value = item.value();
      if (read.contains(item.key()) || value.empty() || value == 0 || value == false) continue;
      const auto instead = kInstead.find(item.key());
      ignored.push_back(section[item.key()].path());
      if (instead != kInstead.end()) ignored.back() += fmt::format(" (use {})", instead->second);
    }
  };
  add_others(problem, {"$schema", "General", "ConfigurationSpace", "KernelSpecification"});
  add_others(problem["General"],
             {"BenchmarkName", "FormatVersion", "LoggingLevel", "OutputFormat", "TimeUnit"});
  add_others(problem["ConfigurationSpace"], {"TuningParameters", "Conditions"});
  std::set<std::string> read{
      "Language",       "KernelName", "KernelFile", "CompilerOptions",    "GlobalSize",
      "GlobalSizeType", "LocalSize",  "Arguments",  "ReferenceArguments", "BenchmarkName"};
  if (translation.is_for_kernel_tuner)
    read.insert({"ProblemSize", "GridDivX", "GridDivY", "GridDivZ"});
  add_others(problem["KernelSpecification"], read);
  if (!ignored.empty()) translation.warn("these fields are ignored: " + join(ignored, ", "));
}

}  // namespace
}  // namespace t1

bool is_t1_problem(const Json& document) {
  return !document.contains("cases") &&
         (document.contains("KernelSpecification") || document.contains("ConfigurationSpace"));
}

Json case_from_t1(const Json& problem, const std::string& folder, const Warn& warn) {
  using namespace t1;
  const Field root(problem);
  const Field kernel = root["KernelSpecification"].required();
  check_language(kernel);
  const Field space = root["ConfigurationSpace"].required();
  if (kernel["Modifiers"])
    kernel["Modifiers"].refuse(
        "it is from before T1; write GlobalSize and LocalSize as expressions");

  Translation translation{folder, warn, static_cast<bool>(kernel["ProblemSize"])};
  translate_name(root, translation);
  translate_parameters(space, translation);
  const std::string source = find_source(kernel["KernelFile"], folder);
  translation.item["source"] = source;
  translate_launch(kernel, kernel["KernelFile"].within([&] {
    return read_kernel_source(std::filesystem::path(folder) / source);
  }),
                   translation);
  translate_conditions(space, translation);
  translate_arguments(kernel, translation);
  translate_options(kernel, translation);
  warn_of_ignored_fields(root, translation);
  return translation.item;
}

Diagnostic in_terms_of_t1(Diagnostic mistake) {
  static const std::map<std::string, std::string> kFields{
      {"source", "KernelSpecification.KernelFile"},
      {"kernel", "KernelSpecification.KernelName"},
      {"options", "KernelSpecification.CompilerOptions"},
      {"sizes", "KernelSpecification.ProblemSize"},
      {"global", "KernelSpecification.GlobalSize"},
      {"local", "KernelSpecification.LocalSize"},
      {"args", "KernelSpecification.Arguments"},
      {"params", "ConfigurationSpace.TuningParameters"},
      {"constraints", "ConfigurationSpace.Conditions"},
      {"name", "General.BenchmarkName"},
      {"default", "Default"},
      {"type", "Type"},
      {"count", "Size"},
      {"role", "AccessType"},
      {"value", "FillValue"},
      {"init", "FillType"},
      {"expected", "ReferenceArguments"}};
  for (PathStep& step : mistake.path) {
    if (step.kind == PathStep::Kind::kField && kFields.contains(step.name))
      step.name = kFields.at(step.name);
  }
  return mistake;
}

}  // namespace lwstune::internal::inline formats
