/* Writes the manual pages and the shells' completion from the table of options, during the build.
 */
#pragma once

#include "base/buffer.h"
#include "cli/options.h"

/* What an action's first word may be. */
struct operand {
    const char *name, *description;
};
typedef VECTOR(struct operand) operand_list;
/* Empty if it takes a path, or nothing. */
operand_list operands_of(enum action_id action);

#define for_each_option(option, action)                                                            \
    for (const struct option *option = options; option < options + FIRST_OPTION_OF_VTUNE;          \
         option++)                                                                                 \
        if (option->actions >> (action) & 1)

/* What goes between the dashes and the name. */
static inline const char *negation_of(const struct option *option)
{
    return option->is_on_by_default ? "no-" : "";
}

/* The words that the text allows, joined by spaces; null unless it starts as "a|b" does. */
char *choices_in(const char *text);

void write_overview_page(struct buffer *out);
void write_action_page(struct buffer *out, enum action_id action);
void write_bash_completion(struct buffer *out);
void write_zsh_completion(struct buffer *out);
