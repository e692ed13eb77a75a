// A pipe can be read only once, but `bench` hands its database's name to other processes.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace lwstune::cli {

class PipedDatabases {
 public:
  // For a pipe, the name of a copy in memory that lasts as long as this object. Otherwise `path`.
  std::string rereadable(const std::string& path);

 private:
  std::vector<internal::Descriptor> copies_;
};

}  // namespace lwstune::cli
