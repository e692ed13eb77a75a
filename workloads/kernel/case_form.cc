#include "workloads/kernel/case_form.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline workloads {
namespace {

constexpr const char* kLineMacro = "__LINE__";

// The same if only comments, empty lines and the spaces around lines or between words differ.
std::string code_hash_of(const KernelProgram& program) {
  std::string code;
  for (const std::string& file : program.files) {
    const std::string text = without_comments(read_kernel_source(file));
    if (text.find(kLineMacro) != std::string::npos) return program.hash;
    for (const std::string_view line : split(text, "\n")) {
      const bool has_text = line.find_first_of("\"'") != std::string_view::npos;
      for (const std::string_view part : split(trimmed(line), has_text ? "" : " \t")) {
        if (!part.empty()) code.append(part) += ' ';
      }
      if (code.ends_with(' ')) code += '\n';
    }
    code += '\0';
  }
  return hash_text(code);
}

void take_tolerances(Json& value, std::string& taken) {
  if (!value.is_object()) return;
  taken += compact_json(member(value, "tolerance"));
  value.erase("tolerance");
  if (value.contains("returns")) take_tolerances(value["returns"], taken);
  for (const char* field : {"variants", "args", "fields"}) {
    if (!member(value, field).is_array()) continue;
    for (Json& part : value[field]) take_tolerances(part, taken);
  }
}

// The parameters' names stay.
void take_space(Json& variant, std::string& taken) {
  for (const char* field : {"params", "constraints", "default"})
    taken += compact_json(member(variant, field));
  variant.erase("constraints");
  variant.erase("default");
  if (!member(variant, "params").is_object()) return;
  for (Json& values : variant["params"]) values = nullptr;
}

}  // namespace

CaseForm form_of_case(Json work, const KernelDescription& description, const std::string& data) {
  std::string space;
  take_space(work, space);
  if (work.contains("variants")) {
    for (Json& variant : work["variants"]) take_space(variant, space);
  }
  std::string tolerances;
  take_tolerances(work, tolerances);
  std::string rest = compact_json(work) + data;
  // An option or a macro of the case may hold it.
  const bool counts_lines = rest.find(kLineMacro) != std::string::npos;
  const auto add = [&](const KernelProgram& program) {
    rest += counts_lines ? program.hash : code_hash_of(program);
  };
  for (const KernelVariant& variant : description.variants) add(variant.program);
  if (description.reference) add(description.reference->program);
  return {hash_text(rest), hash_text(space), hash_text(tolerances)};
}

}  // namespace lwstune::internal::inline workloads
