#pragma once
// Rows of cells, set in columns.

#include <initializer_list>
#include <span>

#include "cli/view/line.h"

namespace afresh {

// A row may lack its last cells.
using TableRow = std::vector<Line>;

TableRow row_of_texts(std::initializer_list<std::string_view> texts, Ink ink = Ink::plain);

// A line for each row. Where `columns` are too few, those of `expendable` go, in that order, and
// then the lines are cut.
Lines aligned(const std::vector<TableRow>& rows, std::size_t columns = unbounded,
              std::span<const std::size_t> expendable = {});

}  // namespace afresh
