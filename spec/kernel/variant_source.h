#pragma once

#include "spec/kernel/kernel_variant.h"
#include "spec/source/preprocessor.h"

namespace lwstune::internal::inline spec {

// A variant's files, with what holds for every setting and every driver.
SourceSet source_set_of(const KernelVariant& variant);

}  // namespace lwstune::internal::inline spec
