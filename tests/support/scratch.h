#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.h"

namespace lwstune::testing {

// A path in a folder of the running test's own.
inline std::string scratch(const std::string& name) {
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  const auto path =
      std::filesystem::path(::testing::TempDir()) / test.test_suite_name() / test.name() / name;
  std::filesystem::create_directories(path.parent_path());
  return path;
}

inline std::string written(const std::string& name, const std::string& contents) {
  std::string path = scratch(name);
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

inline std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

// The message with which `action` fails, or "no error".
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const internal::Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace lwstune::testing
