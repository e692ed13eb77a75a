#include "capture/analysis/value.h"

#include <bit>

#include "capture/journal/archive.h"
#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {

bool Sources::add(const Sources& other) {
  const auto size = [&] {
    return (is_loaded ? 1 : 0) + (varies ? 1 : 0) + scalars.size() + buffers.size() +
           variables.size();
  };
  const size_t before = size();
  is_loaded = is_loaded || other.is_loaded;
  varies = varies || other.varies;
  scalars.insert(other.scalars.begin(), other.scalars.end());
  buffers.insert(other.buffers.begin(), other.buffers.end());
  variables.insert(other.variables.begin(), other.variables.end());
  return size() > before;
}

bool Ids::tell_apart(unsigned axes) const {
  return ((whole | (quotient & remainder)) & axes) == axes && std::popcount(unscaled & axes) <= 1;
}

Ids Ids::operator|(const Ids& other) const {
  return {whole | other.whole, quotient | other.quotient, remainder | other.remainder,
          unscaled | other.unscaled};
}

Ids Ids::operator&(const Ids& other) const {
  return {whole & other.whole, quotient & other.quotient, remainder & other.remainder,
          unscaled | other.unscaled};
}

uint64_t form_of(uint64_t first, uint64_t second) { return digest(to_bytes(first, second)); }

uint64_t form_of(std::string_view word) { return digest(word); }

AbstractValue combine(std::string_view op, const AbstractValue& a, const AbstractValue& b) {
  static const std::set<std::string_view> kTests{"<", ">", "<=", ">=", "==", "!=", "&&", "||", "!"};
  AbstractValue result{a.sources, {}, form_of(form_of(op), form_of(a.form, b.form))};
  result.sources.add(b.sources);
  if (kTests.contains(op)) result.sources = result.sources.without_pointers();
  const Ids both = a.ids | b.ids;
  if (op == "+" || op == "-" || op == "^" || op == "|") result.ids = both;
  if (op == "*" || op == "<<" || op == ",")
    result.ids = {both.whole, both.quotient, both.remainder};
  if (op == "/" || op == ">>") result.ids.quotient = a.ids.whole | a.ids.quotient;
  if (op == "%" || op == "&") result.ids.remainder = a.ids.whole | a.ids.remainder;
  return result;
}

}  // namespace lwstune::internal::inline capture
