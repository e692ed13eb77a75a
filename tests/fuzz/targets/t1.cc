#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/json.h"
#include "formats/suite/suite.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

// A problem may ask for a gigabyte of values, which rightly takes minutes.
bool generates_much(const Json& value) {
  const auto is_small = [](const Json& size) { return size.is_number() && size <= 1024; };
  const Json& size = member(value, "Size");
  if (!size.is_null() && !is_small(size) && member(value, "FillType") == "Generator") return true;
  return value.is_structured() && std::any_of(value.begin(), value.end(), generates_much);
}

void fuzz_t1(std::string_view input) {
  const std::string text = confined(input);
  if (!generates_much(parse_json(text, "t1.json"))) suite_from_t1(text, "t1.json", ignore_warning);
}

Seeds t1_seeds() {
  return {released_file("suites/own/t1.json"), R"({
"General": {"OutputFile": "a"},
"ConfigurationSpace": {"TuningParameters": [
{"Name": "G", "Type": "int", "Values": "[4, 8]", "Default": 8},
{"Name": "B", "Type": "bool", "Values": "[True, False]"}]},
"KernelSpecification": {"Language": "OpenCL", "KernelName": "saxpy", "KernelFile": "saxpy.cl",
"CompilerOptions": ["-DVEC=1"], "ProblemSize": [16], "GridDivX": ["G"], "GlobalSizeType": "CUDA",
"GlobalSize": {"X": "ProblemSize[0] // G"}, "LocalSize": {"X": "G", "Y": "1"},
"Arguments": [{"Name": "x", "Type": "float", "MemoryType": "Vector",
"AccessType": "ReadOnly", "Size": "ProblemSize[0]",
"FillType": "Random", "FillValue": 2},
{"Name": "y", "Type": "float", "MemoryType": "Vector",
"AccessType": "ReadWrite", "Size": 16,
"FillType": "BinaryRaw", "DataSource": "x_16.bin"},
{"Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 1.5},
{"Name": "t", "Type": "int32", "MemoryType": "Local", "Size": "G"}],
"ReferenceArguments": [{"Name": "r", "TargetName": "y", "FillType": "Constant", "FillValue": 1,
"ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.1}]}})"};
}

const bool kHasT1 = add_target(__FILE__, {fuzz_t1, t1_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
