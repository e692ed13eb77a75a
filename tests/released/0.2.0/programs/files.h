// Files for the C++ programs, whose one argument is the release's folder.
#pragma once

#include <lwstune/launch_config.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include "check.h"

inline std::string scratch(const std::string& name) {
  const char* folder = std::getenv("TEST_TMPDIR");
  CHECK(folder != nullptr);
  return folder + ("/" + name);
}

inline std::string contents(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

// `entries` are the members of a JSON object. Returns the file's path.
inline std::string database_for(const lwstune::DeviceId& device, const std::string& entries) {
  std::string path = scratch("written.json");
  std::ofstream(path) << R"({"format": "lwstune-db", "version": 1, "devices": [{"backend": ")"
                      << device.backend << R"(", "name": ")" << device.name << R"(", "vendor": ")"
                      << device.vendor << R"(", "driver": ")" << device.driver
                      << R"(", "compute_units": )" << device.compute_units << R"(, "entries": {)"
                      << entries << "}}]}";
  return path;
}
