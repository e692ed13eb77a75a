// The list of ops, and the two ways to describe a case of one.
#pragma once

#include <map>
#include <span>

#include "kernels/op/op_def.h"

namespace lwstune::internal {

std::span<const OpDef* const> all_ops();
const OpDef& op_named(std::string_view name);

// From the library's descriptions. `output` may be empty.
Problem make_problem(const Op& op, const TensorInfo& input, const TensorInfo& output);

// What configure() puts in an empty output: dense, with the input's outer dimensions unfolded.
TensorInfo inferred_output(const Problem& problem, const TensorInfo& input);

// From text, as suites and `run` give it. A failure names the field.
using CaseFields = std::map<std::string, std::string>;
Problem parse_problem(const CaseFields& fields);

// The fields that every op has, beside "op".
const std::vector<Field>& common_fields();

// The pointers are to the buffers. Writes only the output's elements, using every core.
void run_reference(const Problem& problem, const std::byte* in, std::byte* out);

std::string source_hash(const OpDef& def, std::string_view backend);

}  // namespace lwstune::internal
