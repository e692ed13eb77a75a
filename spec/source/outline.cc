#include "spec/source/outline.h"

#include <utility>

#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {

Tokens take_attributes(TokenCursor& cursor) {
  Tokens all;
  while (cursor.take("__attribute__") || cursor.take("__attribute")) {
    const TokenSpan one = cursor.take_brackets();
    all.insert(all.end(), one.begin(), one.end());
  }
  return all;
}

Outline outline_of(const LiveCode& code) {
  Outline outline;
  const std::string* const end = code.tokens.data() + code.tokens.size();
  for (TokenCursor cursor(code.tokens); !cursor.is_done();) {
    const std::string* const begin = &cursor.peek();
    Outline::Function function;
    std::string name;
    int lists = 0;
    bool is_other = false;
    for (std::string last; !function.has_body && !cursor.is_done() && !cursor.take(";");) {
      if (!take_attributes(cursor).empty()) continue;
      if (cursor.peek() == "(") {
        function.parameters = cursor.take_brackets();
        name = std::exchange(last, ")");
        ++lists;
      } else if (cursor.peek() == "{") {
        function.body = cursor.take_brackets();
        function.has_body = last == ")" && !is_other;
        last = "}";
      } else {
        last = cursor.next();
        is_other = is_other || last == "=" || last == "typedef";
      }
    }
    function.whole = {begin, cursor.is_done() ? end : &cursor.peek()};
    if (lists == 1 && !is_other && is_identifier(name)) {
      outline.functions.emplace(name, function);
    } else {
      outline.others.push_back(function.whole);
    }
  }
  return outline;
}

std::multimap<std::string, TokenSpan> typedefs_in(const LiveCode& code) {
  std::multimap<std::string, TokenSpan> all;
  for (TokenCursor cursor(code.tokens); !cursor.is_done();) {
    if (cursor.next() != "typedef") continue;
    const TokenSpan definition = cursor.take_until(";");
    for (TokenCursor list(definition); !list.is_done(); list.take(",")) {
      std::string name;
      for (TokenCursor one(list.take_until(",")); take_attributes(one), !one.is_done();) {
        if (one.peek() == "{" || one.peek() == "[") {
          one.take_brackets();
        } else if (const std::string& word = one.next(); is_identifier(word)) {
          name = word;
        }
      }
      all.emplace(name, definition);
    }
  }
  return all;
}

}  // namespace lwstune::internal::inline spec
