/* dwell-collect, as dwell starts it over ssh. */
#pragma once

#include "remote/target.h"

/* Takes the arguments after SERVE_ARGUMENT, and gives the exit status. */
int serve(char **arguments);
