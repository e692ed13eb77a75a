// A captured case's name is all that ties a database's entry to a program's launch:
//
//   KERNEL-KEY-SEAL          for a case whose local size is searched
//   KERNEL-KEY-SEAL-VALUES   the same, where some scalars decide where the kernel stores
//   KERNEL-KEY               for one that keeps its size
//
// KEY is LaunchShape::key(). SEAL is a hash of the case as it was captured, so that an entry that
// was tuned for an edited case, with other options or looser checks, is not applied. VALUES is
// digest_of_values() of those scalars.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lwstune::internal::inline capture {

struct CaseName {
  uint64_t key;
  std::string seal;
  uint32_t values = 0;
};

std::string name_of_case(const std::string& kernel, const CaseName& name);
// Empty for a case that was not captured.
std::optional<CaseName> case_name_in(const std::string& config_id);

std::string seal_of(uint64_t key, const std::string& source_hash, const std::string& case_hash);

}  // namespace lwstune::internal::inline capture
