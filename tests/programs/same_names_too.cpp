#include "spin.h"

static KEEP void helper()
{
    SPIN(0.12);
}

void other_file()
{
    helper();
}
