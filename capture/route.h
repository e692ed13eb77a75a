// How lwstune's library gets between a program and its driver.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/subprocess.h"

namespace lwstune::internal::inline capture {

// kAuto is the layer, and the stand-in as well if the system's library cannot load layers.
enum class Via { kAuto, kLayer, kStandIn, kPreload };

class Route {
 public:
  // Fails if the library is not installed, or cannot be loaded on this system.
  Route(Via via, const Warn& warn);

  // To set for the program.
  const std::map<std::string, std::string>& variables() const { return variables_; }
  // Why a program might not have loaded the library, and what else to try.
  std::string advice() const;

 private:
  void add_layer();
  void add_stand_in(const std::string& real, const std::vector<std::string>& names, bool preload);
  std::string link_to(const std::string& file, const std::string& name);

  std::optional<TemporaryFolder> links_;
  std::map<std::string, std::string> variables_;
};

}  // namespace lwstune::internal::inline capture
