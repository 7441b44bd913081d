/* parse() burns 0.1 s under load() and 0.3 s under step(), times the argument. */
#include <stdlib.h>

#include "spin.h"

KEEP void parse(double seconds)
{
    SPIN(seconds);
}

KEEP void load(double scale)
{
    parse(0.1 * scale);
    NOT_A_TAIL_CALL();
}

KEEP void step(double scale)
{
    parse(0.3 * scale);
    NOT_A_TAIL_CALL();
}

int main(int count, char **arguments)
{
    double scale = count > 1 ? strtod(arguments[1], NULL) : 1;
    load(scale);
    step(scale);
    return 0;
}
