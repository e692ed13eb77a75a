#include "capture/analysis/group_use.h"

#include <algorithm>
#include <deque>
#include <set>
#include <span>

#include "runtime/database/kernel_identity.h"

namespace lwstune::internal {
namespace {

using Span = std::span<const std::string>;
using Words = std::set<std::string, std::less<>>;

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

// Whether joining some of `pieces` gives `name`, or if `may_go_on`, a name that begins with it.
bool can_be_pasted(std::string_view name, const Words& pieces, bool may_go_on) {
  std::vector<bool> is_reached(name.size() + 1);
  is_reached[0] = true;
  for (size_t at = 0; at < name.size(); ++at) {
    if (!is_reached[at]) continue;
    const auto longer = pieces.lower_bound(name.substr(at));
    if (may_go_on && at > 0 && longer != pieces.end() && longer->starts_with(name.substr(at)))
      return true;
    for (size_t end = at + 1; end <= name.size(); ++end)
      is_reached[end] = is_reached[end] || pieces.contains(name.substr(at, end - at));
  }
  return is_reached.back();
}

bool takes_atomic_value(Span tokens, size_t at) {
  static const Words kBeforeStatement{";", "{", "}", ")", "else"};
  const std::string& name = tokens[at];
  if (!name.starts_with("atomic_") && !name.starts_with("atom_")) return false;
  const bool is_called = at + 1 < tokens.size() && tokens[at + 1] == "(";
  return name.find("xch") != name.npos ||
         (is_called && at > 0 && !kBeforeStatement.contains(tokens[at - 1]));
}

// A definition or a declaration at the top of the source.
struct Declaration {
  Span tokens;
  Tokens functions{};  // empty unless it is plainly just these functions
};

class GroupUseFinder {
 public:
  explicit GroupUseFinder(const LiveCode& code) : code_(code) {}

  GroupUse find(const std::string& kernel) {
    const std::vector<Declaration> declarations = split_source();
    for (const Declaration& one : declarations) {
      for (const std::string& name : one.functions) definitions_.emplace(name, one.tokens);
    }
    for (const auto& [name, body] : code_.macros) definitions_.emplace(name, body);
    reach(kernel, "");
    follow();
    // What a macro declares, or a type, may be part of any kernel.
    for (const Declaration& one : declarations) {
      if (one.functions.empty()) unread_.emplace_back(one.tokens, "");
    }
    follow();
    while (words_.contains("##") && reach_pasted_names()) follow();
    if (use_.reason.empty()) use_.reason = code_.doubt;
    return use_;
  }

 private:
  static bool is_balanced(Span tokens) {
    int braces = 0;
    int parentheses = 0;
    for (const std::string& token : tokens) {
      braces += token == "{" ? 1 : token == "}" ? -1 : 0;
      parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
      if (braces < 0 || parentheses < 0) return false;
    }
    return braces == 0 && parentheses == 0;
  }

  // Whether a macro could stand for more than a type, an attribute or a qualifier.
  bool may_declare(const std::string& name, Words& seen) const {
    if (!seen.insert(name).second) return false;
    const auto [first, last] = code_.macros.equal_range(name);
    return std::any_of(first, last, [&](const auto& macro) {
      return std::ranges::any_of(macro.second, [&](const std::string& token) {
        return token == "{" || token == ";" || token == "," || may_declare(token, seen);
      });
    });
  }

  // Empty unless each list in parentheses before the body follows a name that is no macro.
  Tokens functions_in(Span tokens) const {
    Tokens names;
    Words seen;
    int depth = 0;
    for (size_t i = 0; i < tokens.size() && (depth > 0 || tokens[i] != "{"); ++i) {
      const std::string& token = tokens[i];
      if (depth == 0 && (token == "=" || token == "typedef" || may_declare(token, seen))) return {};
      if (depth == 0 && token == "(") {
        if (i == 0 || !is_identifier(tokens[i - 1]) || code_.macros.contains(tokens[i - 1]))
          return {};
        if (!tokens[i - 1].starts_with("__attribute")) names.push_back(tokens[i - 1]);
      }
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    }
    return names;
  }

  std::vector<Declaration> split_source() const {
    const Span all = code_.tokens;
    if (!code_.has_sure_brackets || !is_balanced(all) ||
        !std::ranges::all_of(code_.macros, [](auto& macro) { return is_balanced(macro.second); })) {
      return {{all}};
    }
    std::vector<Declaration> declarations;
    int depth = 0;
    for (size_t begin = 0, i = 0; i < all.size(); ++i) {
      depth += all[i] == "{" || all[i] == "(" ? 1 : all[i] == "}" || all[i] == ")" ? -1 : 0;
      if (i + 1 < all.size() && (depth > 0 || (all[i] != "}" && all[i] != ";"))) continue;
      const Span tokens = all.subspan(begin, i + 1 - begin);
      declarations.push_back({tokens, functions_in(tokens)});
      begin = i + 1;
    }
    return declarations;
  }

  void reach(const std::string& name, const std::string& through) {
    if (!words_.insert(name).second) return;
    const auto [first, last] = definitions_.equal_range(name);
    // The kernel's own name is no step on the way.
    const std::string step = words_.size() == 1 ? "" : through.empty() ? name : through;
    for (auto one = first; one != last; ++one) unread_.emplace_back(one->second, step);
  }

  void note(const std::string& reason) {
    if (use_.reason.empty()) use_.reason = reason;
  }

  void follow() {
    for (; !unread_.empty(); unread_.pop_front()) {
      const auto [tokens, through] = unread_.front();
      for (size_t i = 0; i < tokens.size(); ++i) {
        const std::string& token = tokens[i];
        if (is_revealing(token)) {
          note("it uses " + (token == "local" || token == "__local" ? "local memory" : token) +
               (through.empty() ? "" : ", through " + through));
        }
        use_.depends_on_order = use_.depends_on_order || takes_atomic_value(tokens, i);
        reach(token, through);
      }
    }
  }

  bool reach_pasted_names() {
    const auto note_pasted = [&](const auto& names, bool may_go_on) {
      for (const std::string_view name : names) {
        if (can_be_pasted(name, words_, may_go_on))
          note("its macros could put " + std::string(name) + " together with ##");
      }
    };
    note_pasted(kRevealingStarts, true);
    note_pasted(kRevealingNames, false);
    for (const auto& [name, tokens] : definitions_) {
      if (!words_.contains(name) && can_be_pasted(name, words_, false)) reach(name, "");
    }
    return !unread_.empty();
  }

  const LiveCode& code_;
  std::multimap<std::string, Span> definitions_;
  Words words_;  // every token that has been reached
  std::deque<std::pair<Span, std::string>> unread_;
  GroupUse use_;
};

}  // namespace

GroupUse group_use_of(const LiveCode& code, const std::string& kernel) {
  return GroupUseFinder(code).find(kernel);
}

}  // namespace lwstune::internal
