#pragma once

#include "spec/source/include_tracer.h"
#include "spec/source/source_text.h"
