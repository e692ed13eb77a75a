#include "workloads/case.h"

#include <nlohmann/json.hpp>

#include "runtime/database/document.h"

namespace lwstune::internal::inline workloads {

Json FunctionBuild::to_json() const {
  return {family_hash, sizes, variant, indices, compute_units};
}

FunctionBuild FunctionBuild::from_json(const Json& value) {
  return {value.at(0), value.at(1), value.at(2), value.at(3), value.at(4)};
}

bool is_selector_for(const Case& one, Origin present, const Origin& origin,
                     const std::string& family) {
  present.case_hash = one.rules()->selector_hash(one.family_hash);
  return origin.matches(present) && family == family_key(one.rules()->family());
}

std::vector<std::vector<CasePtr>> deal_cases(const std::vector<CasePtr>& cases, size_t hands,
                                             const std::function<bool(const Case&)>& is_whole) {
  std::vector<std::vector<CasePtr>> dealt(std::min(hands, cases.size()));
  std::map<std::string, size_t> hand_of_family;
  size_t turn = 0;
  for (const CasePtr& one : cases) {
    size_t hand = turn;
    if (one->rules() != nullptr && is_whole && is_whole(*one))
      hand = hand_of_family.emplace(one->family_hash, turn).first->second;
    if (hand == turn) ++turn;
    dealt[hand % hands].push_back(one);
  }
  dealt.resize(std::min(hands, turn));
  return dealt;
}

}  // namespace lwstune::internal::inline workloads
