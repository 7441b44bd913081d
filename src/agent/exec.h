/* Carries the agent into the programs that this one starts, and keeps it from those it would hurt.
 */
#pragma once

/* Notes what a child will need. Gives the value of WIRE_VARIABLE, or NULL. */
const char *exec_prepare(void);
