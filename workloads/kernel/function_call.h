// The program that is built for a user's function: its source, and then a generated call, in which
// the compiler holds the suite's arguments against the signature.
#pragma once

#include "backends/program_source.h"
#include "base/error.h"
#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline workloads {

class FunctionCall {
 public:
  explicit FunctionCall(const KernelVariant& variant);

  // By place among the variant's: such as "argument 1 (y)".
  const std::vector<std::string>& argument_names() const { return names_; }
  // The places of what the program's kRepeatSymbol takes addresses of, in its order.
  const std::vector<size_t>& places() const { return places_; }

  // Compiled with LWSTUNE_ENTRY, it has only a C function of that name; see c_signature_of().
  ProgramSource program(const Params& indices) const;

  // A build's failure, with the argument in its path if the cause is a mismatch.
  Error explained(const Error& failure) const;

 private:
  const KernelVariant& variant_;
  std::vector<std::string> names_;
  std::vector<std::string> declarations_;  // where the source shows them
  std::vector<size_t> places_;
  std::string text_;
};

}  // namespace lwstune::internal::inline workloads
