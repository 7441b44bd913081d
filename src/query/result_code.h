/* The machine code that a result holds, by the profile's modules. */
#pragma once

#include "code/instructions.h"
#include "profile/profile.h"
#include "profile/stored_code.h"

struct module_code *code_of_module(struct stored_code *store, const struct profile *profile,
                                   uint32_t module);

/* Fails, with the reason, for a module whose instructions cannot be read. */
[[nodiscard]] struct error *find_architecture(const struct module_code *code,
                                              const char *module_name,
                                              const struct architecture **architecture);

/* Whether a path of the stored code or names is that of the profile's file. */
bool is_path_of(const struct profile *profile, uint32_t file, const char *stored_path);

/* The location's function after so many inlined calls: with 0, the one whose code holds it. */
uint32_t function_at_depth(const struct profile *profile, uint32_t location, size_t depth);

/* The distinct pieces that hold the addresses, in order. It sorts the addresses. */
typedef VECTOR(const struct code_piece *) piece_list;
piece_list pieces_holding(const struct module_code *code, u64_vector *addresses);
