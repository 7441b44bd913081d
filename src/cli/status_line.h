/* A live line at the foot of the terminal, which the program's own output scrolls above. */
#pragma once

#include "collect/request.h"

/* null removes it. */
void show_status_line(const struct collect_status *status);
