// A C or C++ function in place of a kernel. To the search and the database it is a variant with one
// stage of one work item.
#pragma once

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

// "fir" for "dsp::fir<TAPS>". Fails for what is no function's name.
std::string plain_name(const std::string& function);

// Fills in the variant's last stage from the field `function`.
void read_function(const Json& item, KernelVariant& variant);
// Once its arguments are read: adds `returns`, and refuses what only a kernel can have.
void complete_function(const Json& item, const ParseContext& context, KernelVariant& variant);

bool is_written_in_c(const KernelProgram& program);

// Empty where C has none, as for f16.
std::string c_type_of(DataType type);

// The suite's arguments as C types, with which a program calls a build. What C cannot name goes by
// a pointer to void.
struct CSignature {
  std::string result;
  std::vector<std::string> parameters;
};
CSignature c_signature_of(const KernelVariant& variant);

// Whether it is passed as one number of a type that C has.
bool is_plain_number(const KernelArg& arg);

}  // namespace lwstune::internal::inline spec
