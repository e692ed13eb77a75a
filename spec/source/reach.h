// The words that a kernel's code is made of, with those of each function that it could call.
#pragma once

#include "spec/source/outline.h"

namespace lwstune::internal::inline spec {

struct ReachedCode {
  TokenSpan tokens;
  std::string through;  // the function that the kernel calls to get there, if any
};

// The kernel comes first. Types and variables are taken to be part of every kernel.
std::vector<ReachedCode> code_reached_from(const Outline& outline, const std::string& kernel);

// Such as "it uses get_local_id, through load_tile".
std::string use_of(const std::string& what, const ReachedCode& where);

}  // namespace lwstune::internal::inline spec
