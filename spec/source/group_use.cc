#include "spec/source/group_use.h"

#include <algorithm>
#include <array>
#include <set>

namespace lwstune::internal::inline spec {
namespace {

// A name that begins with one of these shows the groups, or the order in which work items run.
constexpr std::array<std::string_view, 36> kRevealingStarts{"get_local_",
                                                            "get_group_id",
                                                            "get_num_groups",
                                                            "get_enqueued_",
                                                            "get_sub_group_",
                                                            "get_num_sub_groups",
                                                            "get_max_sub_group_",
                                                            "work_group_",
                                                            "sub_group_",
                                                            "intel_sub_group_",
                                                            "intel_work_group_",
                                                            "qcom_sub_group_",
                                                            "async_work_group_",
                                                            "wait_group_events",
                                                            "reqd_work_group_size",
                                                            "atomic_",
                                                            "atom_",
                                                            "enqueue_kernel",
                                                            "read_pipe",
                                                            "write_pipe",
                                                            "reserve_read_pipe",
                                                            "reserve_write_pipe",
                                                            "arm_get_core_id",
                                                            "__builtin_",
                                                            "__sync_",
                                                            "__atomic_",
                                                            "__c11_atomic",
                                                            "__opencl_atomic",
                                                            "__spirv_",
                                                            "__nvvm_",
                                                            "__ockl_",
                                                            "__asm",
                                                            "_Z",
                                                            "_local_",
                                                            "_group_id",
                                                            "_num_groups"};
constexpr std::array<std::string_view, 13> kRevealingNames{"local",
                                                           "__local",
                                                           "barrier",
                                                           "mem_fence",
                                                           "read_mem_fence",
                                                           "write_mem_fence",
                                                           "to_local",
                                                           "printf",
                                                           "asm",
                                                           "alias",
                                                           "volatile",
                                                           "__volatile__",
                                                           "__reqd_work_group_size__"};

bool is_revealing(std::string_view name) {
  return name != "work_group_size_hint" && (std::ranges::count(kRevealingNames, name) > 0 ||
                                            std::ranges::any_of(kRevealingStarts, [&](auto start) {
                                              return name.starts_with(start);
                                            }));
}

bool takes_atomic_value(TokenSpan tokens, size_t at) {
  static const std::set<std::string> kBeforeStatement{";", "{", "}", ")", "else"};
  const std::string& name = tokens[at];
  if (!name.starts_with("atomic_") && !name.starts_with("atom_")) return false;
  const bool is_called = at + 1 < tokens.size() && tokens[at + 1] == "(";
  return name.find("xch") != name.npos ||
         (is_called && at > 0 && !kBeforeStatement.contains(tokens[at - 1]));
}

}  // namespace

GroupUse group_use_of(const std::vector<ReachedCode>& reached) {
  GroupUse use;
  for (const ReachedCode& code : reached) {
    for (size_t i = 0; i < code.tokens.size(); ++i) {
      const std::string& token = code.tokens[i];
      if (use.reason.empty() && is_revealing(token))
        use.reason = use_of(token == "local" || token == "__local" ? "local memory" : token, code);
      use.depends_on_order = use.depends_on_order || takes_atomic_value(code.tokens, i);
    }
  }
  return use;
}

}  // namespace lwstune::internal::inline spec
