#include "tests/support/golden.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nettle/sha2.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace lwstune::testing {

std::vector<GoldenCase> golden_cases() {
  std::vector<GoldenCase> cases;
  nlohmann::json file = nlohmann::json::parse(std::ifstream("tests/data/acl_golden.json"));
  for (nlohmann::json& item : file["cases"]) {
    GoldenCase& golden = cases.emplace_back();
    for (uint64_t i = 0; i < item["input_bytes"]; ++i) {
      golden.input.push_back(static_cast<std::byte>(i * 2654435761 >> 13));
    }
    item["output_dims"].get_to(golden.output_dims);
    golden.output_sha256 = item["output_sha256"];
    golden.config_id = item.value("config_id", "");
    for (const char* key : {"input_bytes", "output_dims", "output_sha256", "config_id"})
      item.erase(key);
    for (const auto& [name, value] : item.items()) {
      golden.fields[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return cases;
}

std::string sha256(std::span<const std::byte> bytes) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace lwstune::testing
