// A selector in a loaded database, with what lookups give for each of its choices.
#pragma once

#include <bitset>

#include "lwstune/lookup.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/database/selector.h"

namespace lwstune::internal::inline runtime {

struct UntunedSizes {
  std::string_view name;
  std::span<const lwstune_value> sizes;  // in any order
};

class StoredSelector {
 public:
  // Fails if `family` does not describe its choices.
  StoredSelector(const Selector& selector, const Json& family, bool is_of_other_source);

  const std::string& name() const { return name_; }
  const LoadedSelector& loaded() const { return selector_; }
  const Json& family() const { return family_; }
  const Origin& origin() const { return origin_; }
  size_t version_hash() const { return version_hash_; }
  // A caller that gives no hash is taken to have the source that was tuned last.
  bool is_for(std::string_view source_hash) const {
    return source_hash.empty() ? !is_of_other_source_ : source_hash == origin_.source_hash;
  }

  using Sizes = std::array<int64_t, kMaxCoveredSizes>;
  // False unless it is an id of this family.
  bool read_sizes(std::string_view config_id, Sizes& sizes) const;
  // Also false, and now and then by chance, for sizes that note_tuned() was given.
  bool read_sizes(const UntunedSizes& asked, Sizes& sizes) const;
  void note_tuned(std::string_view config_id);

  struct LoadedChoice {
    LoadedChoice(const LaunchFormula& formula, LaunchConfig given, bool is_whole,
                 const Json* family, const std::string& source_hash)
        : formula(formula),
          config(std::move(given)),
          is_whole(is_whole),
          kernel(config, formula.outline(), family, source_hash) {}

    const LaunchFormula& formula;
    // As Database::find() gives it, if `is_whole`: it is then the same at every size.
    LaunchConfig config;
    bool is_whole;
    LoadedKernel kernel;
  };
  // Null for a miss.
  const LoadedChoice* choose(const Sizes& sizes, KernelLaunch& launch) const;

 private:
  static constexpr int kFilterBits = 13;
  size_t filter_place(const Sizes& sizes) const;

  std::string name_;
  const Json& family_;
  Origin origin_;
  size_t version_hash_;
  bool is_of_other_source_;
  LoadedSelector selector_;
  std::vector<std::unique_ptr<LoadedChoice>> choices_;
  std::bitset<1 << kFilterBits> may_be_tuned_;
};

// Those of a device's record that still hold. `families` is the database's.
std::vector<std::unique_ptr<StoredSelector>> load_selectors(const Json& record,
                                                            const Json& families);

}  // namespace lwstune::internal::inline runtime
