// A parser, and inputs that it accepts. Any input must end in a result or an Error.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  void (*read)(std::string_view input);
  Seeds (*seeds)();
};

// By the name of the file that added it.
const std::map<std::string, Target>& targets();
bool add_target(std::string_view file, Target target);

// The Error's message, or empty if the input was accepted. Any other exception passes through.
std::string refusal_of(const Target& target, std::string_view input);

// Its seeds, and the inputs in tests/fuzz/found/NAME, each of which once showed a fault.
Seeds starting_inputs(const std::string& name);

// For `seeds`.
std::string file_in_tree(const std::string& path);
std::string released_file(const std::string& path);

// For `read`, which runs in a private folder with copies of some kernels and their data.
std::string written(const std::string& name, std::string_view contents);
// With no path that leaves that folder.
std::string confined(std::string_view input);

// For a step whose Error must not end the input's run.
void attempt(const std::function<void()>& step);

inline void ignore_warning(const std::string& /*message*/) {}

}  // namespace lwstune::internal::fuzz
