/* Turns libdw's reading of call frame information into a rule. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* Returns false if the table does not cover the address. */
bool cfi_draft_rule(Dwarf_CFI *table, uint64_t address, struct rule_draft *draft);
