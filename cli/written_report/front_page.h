#pragma once
// What a written report says before its sections, and after them.

#include "cli/written_report/document.h"
#include "cli/written_report/material.h"

namespace afresh {

// A document with no section yet. The run's reason is cut to `text_bytes`.
document::Document front_page(const Material& material, std::size_t text_bytes);

}  // namespace afresh
