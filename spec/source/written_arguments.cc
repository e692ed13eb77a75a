#include "spec/source/written_arguments.h"

#include <algorithm>

#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

bool changes_its_operand(std::string_view token) {
  return token == "++" || token == "--" ||
         (token.ends_with('=') && token != "==" && token != "!=" && token != "<=" && token != ">=");
}

// Whether the pointer at `at` is only the last argument of a vload.
bool is_in_vload(TokenSpan body, size_t at) {
  for (int depth = 0; at-- > 0;) {
    depth += bracket_step(body[at]);
    if (depth > 0) return at > 0 && body[at - 1].starts_with("vload");
  }
  return false;
}

bool ends_a_value(const std::string& token) {
  return token == "]" ||
         (token != "return" && std::isalnum(static_cast<unsigned char>(token[0])) != 0);
}

// Whether it is an element's value that is taken there, as in `x[i]`. A struct's member may be an
// array, and so give a pointer.
bool is_only_read(TokenSpan body, size_t at, bool has_structs) {
  TokenCursor after(body.subspan(at + 1));
  if (after.peek() != "[") return is_in_vload(body, at);
  for (bool goes_on = true; goes_on;) {
    if (after.peek() == "[") {
      after.take_brackets();
    } else if (after.take(".")) {
      after.next();
      if (has_structs) return false;
    } else {
      // Macros put brackets round their arguments.
      goes_on = at > 1 && body[at - 1] == "(" && !ends_a_value(body[at - 2]) && after.take(")");
      at -= goes_on ? 1 : 0;
    }
  }
  const std::string_view before = at > 0 ? std::string_view(body[at - 1]) : "";
  const bool has_address_taken = before == "&" && !(at > 1 && ends_a_value(body[at - 2]));
  return !has_address_taken && before != "++" && before != "--" &&
         !changes_its_operand(after.peek());
}

bool is_built_in_type(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("0123456789") + 1);
  if (word.starts_with('u')) word.remove_prefix(1);
  return word == "char" || word == "short" || word == "int" || word == "long" || word == "half" ||
         word == "float" || word == "double";
}

// Whether a cast to a pointer that is not const ends just before `at`.
bool follows_writable_cast(TokenSpan body, size_t at) {
  if (at < 2 || body[at - 1] != ")" || body[at - 2] != "*") return false;
  at -= 2;
  while (at > 0 && body[at] != "(" && body[at] != "const") --at;
  return body[at] != "const";
}

bool loses_const(TokenSpan body, size_t at) {
  while (at > 0 && (body[at - 1] == "(" || body[at - 1] == "&")) --at;
  return follows_writable_cast(body, at);
}

bool has_word(TokenSpan tokens, const std::string& word) {
  return std::ranges::count(tokens, word) + std::ranges::count(tokens, "__" + word) > 0;
}

bool may_be_written(TokenSpan declaration, const std::string& name, TokenSpan body,
                    const std::set<std::string>& pointer_types, bool helpers_cast) {
  const TokenSpan pointee(declaration.begin(), std::ranges::find(declaration, "*"));
  if (has_word(pointee, "write_only") || has_word(pointee, "read_write")) return true;
  if (has_word(pointee, "constant") || has_word(pointee, "local")) return false;
  const bool has_star = pointee.size() < declaration.size() || has_word(pointee, "[");
  if (!has_star &&
      std::ranges::none_of(pointee, [&](auto& word) { return pointer_types.contains(word); }))
    return false;
  const bool is_const = has_star && has_word(pointee, "const");
  for (size_t at = 0; at < body.size(); ++at) {
    if (body[at] != name || (at > 0 && (body[at - 1] == "." || body[at - 1] == "->"))) continue;
    if (is_const && !helpers_cast
            ? loses_const(body, at)
            : !is_only_read(body, at, std::ranges::none_of(pointee, is_built_in_type)))
      return true;
  }
  return false;
}

}  // namespace

std::set<std::string> written_arguments(const LiveCode& code, const Outline::Function& kernel) {
  std::set<std::string> pointer_types;
  for (const auto& [name, tokens] : typedefs_in(code)) {
    if (has_word(tokens, "global")) pointer_types.insert(name);
  }
  // Such a function could write through any pointer that it is given.
  bool helpers_cast = false;
  for (const auto& [name, function] : outline_of(code).functions) {
    for (size_t at = 0; at < function.body.size() && !has_word(function.whole, "kernel"); ++at)
      helpers_cast = helpers_cast || follows_writable_cast(function.body, at);
  }
  std::set<std::string> written;
  for (TokenCursor list(kernel.parameters); !list.is_done(); list.take(",")) {
    const TokenSpan declaration = list.take_until(",");
    std::string name;
    for (TokenCursor one(declaration); take_attributes(one), !one.is_done();) {
      if (one.peek() == "[") break;
      if (const std::string& token = one.next(); is_identifier(token)) name = token;
    }
    if (may_be_written(declaration, name, kernel.body, pointer_types, helpers_cast))
      written.insert(name);
  }
  return written;
}

}  // namespace lwstune::internal::inline spec
