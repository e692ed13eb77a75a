#include "tuner/workload/case.h"

#include <nlohmann/json.hpp>

#include "kernels/core/text.h"
#include "tuner/io/files.h"
#include "tuner/user/kernel_case.h"

namespace lwstune::internal {

bool Case::is_worth_borrowing(const LaunchConfig& config) const {
  return op != nullptr &&
         op->is_worth_borrowing(parse_problem(Json::parse(spec).get<CaseFields>()), config);
}

Case op_case(const CaseFields& fields, std::string origin) {
  const Problem problem = parse_problem(fields);
  return {problem.config_id, std::move(origin), compact_json(fields), problem.def};
}

Case kernel_case(const Json& item, const std::string& folder, std::string origin) {
  const KernelCase parsed = parse_kernel_case(item, folder);
  Json work = item;
  // Where the source lies is no part of the work, and its text has a hash of its own.
  work.erase("source");
  work.erase("include");
  std::string rest = compact_json(work);
  std::vector<std::string> files = parsed.program.files;
  if (parsed.reference) {
    rest += parsed.reference->hash;
    files.insert(files.end(), parsed.reference->files.begin(), parsed.reference->files.end());
  }
  for (const KernelArg& arg : parsed.args) {
    for (const std::string& file : {arg.init.file, arg.expected}) {
      if (!file.empty()) rest += hash_text(read_file(files.emplace_back(file), arg.bytes));
    }
  }
  return {parsed.config_id,
          std::move(origin),
          compact_json({{"folder", folder}, {"kernel_case", item}}),
          nullptr,
          parsed.program.hash,
          hash_text(rest),
          files};
}

}  // namespace lwstune::internal
